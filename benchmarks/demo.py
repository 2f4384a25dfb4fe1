"""How long `grader demo` takes, into an empty folder each time.

python benchmarks/demo.py [--against OLDER_CHECKOUT]
"""

import argparse
import compileall
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGET_SECONDS = 23


def timed(checkout: Path) -> float:
    """Wall seconds. `python -m` takes the package from the current folder."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "grader", "demo", "--out", out]
        started = time.perf_counter()
        done = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
        wall = time.perf_counter() - started
    # Without Scala the demo succeeds too, and sooner.
    if done.returncode or "Not graded:" in done.stdout:
        sys.exit(f"The demo did not mark everyone:\n{done.stdout}{done.stderr}")
    return wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="an older checkout to take turns with")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    checkouts = [ROOT, options.against.resolve()] if options.against else [ROOT]
    for checkout in checkouts:
        compileall.compile_dir(checkout / "grader", quiet=1)
    rounds = [[timed(checkout) for checkout in checkouts] for _ in range(options.runs)]
    now, *older = (statistics.median(runs) for runs in zip(*rounds, strict=True))
    verdict = "met" if now <= TARGET_SECONDS else "MISSED"
    print(f"grader demo, median of {options.runs}: {now:.1f} s ({verdict}: {TARGET_SECONDS} s)")
    for then in older:
        print(f"{options.against}: {then:.1f} s, so this takes {now / then:.2f}× as long")


if __name__ == "__main__":
    main()
