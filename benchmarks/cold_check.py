"""How long a student waits for Mastermind's `score` checks, from a new process each time.

python benchmarks/cold_check.py [--against OLDER_CHECKOUT]
"""

import argparse
import compileall
import os
import platform
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SCHEME = ROOT / "specs/mastermind.yaml"
GRADER = [sys.executable, "-m", "grader"]
RUNS = 15
RIGHT = (ROOT / "reference/mastermind.py").read_text()
WRONG = (ROOT / "submissions_example/mastermind/cedar/mastermind.py").read_text()
WORK = {
    "right": ([RIGHT] * RUNS, 0),
    "wrong": ([WRONG] * RUNS, 1),
    "wrong, edited each time": ([f"{WRONG}# {number}\n" for number in range(RUNS)], 1),
}


SMALL_SCHEME = """\
format: 1
title: Small
file: mastermind.py
reference: model.py
checks:
  - id: score-examples
    marks: 1
    examples: ["score([1, 2, 4, 6], [1, 1, 5, 5])"]
  - id: score-any
    title: Scores any guess
    marks: 1
    examples: ["score([1, 1, 2, 2], [3, 3, 1, 1])"]
"""
"""With so little to plan, a cached plan saves next to nothing, and the time is all start-up."""
ONLY = ["--only", "score-examples", "--only", "score-any"]
TARGET_RATIO = 0.8


def timed(command: list[str | Path], folder: Path, status: int) -> tuple[float, float]:
    """Wall and CPU seconds."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != status or "Scores any guess" not in done.stdout:
        sys.exit(f"Unexpected result:\n{done.stdout}{done.stderr}")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(folder: Path) -> None:
    bundle = folder / "bundle"
    subprocess.run([*GRADER, "bundle", SCHEME, "--out", bundle], check=True, capture_output=True)
    venv.create(folder / "empty", symlinks=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    launcher: list[str | Path] = [folder / "empty/bin/python", "check.py"]
    commands: dict[str, list[str | Path]] = {
        "python check.py": launcher,
        "grader check BUNDLE": [*GRADER, "check", bundle],
        "grader check SCHEME --only ...": [*GRADER, "check", SCHEME, *ONLY],
    }
    print(
        f"Python {platform.python_version()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    )
    print(f"First run, which fetches the libraries: {timed(launcher, bundle, 1)[0]:.1f} s\n")
    print(f"| Command | Answer | Wall, median of {RUNS} | Slowest | CPU |\n|---|---|---|---|---|")
    for name, command in commands.items():
        for answer, (versions, status) in WORK.items():
            times = []
            for source in versions:
                (bundle / "mastermind.py").write_text(source)
                times.append(timed(command, bundle, status))
            walls, cpus = zip(*times, strict=True)
            figures = statistics.median(walls), max(walls), statistics.median(cpus)
            print(f"| `{name}` | {answer} | " + " | ".join(f"{s:.2f} s" for s in figures) + " |")


def compare(older: Path, folder: Path) -> None:
    """Times a repeated check here and in an older checkout, each with its own scheme and bundle."""
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    scheme, work = SCHEME.relative_to(ROOT), folder / "mastermind.py"
    work.write_text(RIGHT)
    bundles = {ROOT: folder / "now", older: folder / "then"}
    for checkout, bundle in bundles.items():
        compileall.compile_dir(checkout / "grader", quiet=1)
        # `python -m` takes the package from the current folder.
        command: list[str | Path] = [*GRADER, "bundle", scheme, "--out", bundle]
        subprocess.run(command, cwd=checkout, check=True, capture_output=True)
    print(f"Medians of {RUNS}, against {older}. The target is at most {TARGET_RATIO}×.")
    (small := folder / "staff/small.yaml").parent.mkdir()
    small.write_text(SMALL_SCHEME)
    small.with_name("model.py").write_text(RIGHT)
    take_turns("grader check SMALL_SCHEME", dict.fromkeys(bundles, small), work)
    take_turns("grader check SCHEME", dict.fromkeys(bundles, scheme), work)
    take_turns("grader check BUNDLE", bundles, work)


def take_turns(name: str, targets: dict[Path, Path], work: Path) -> None:
    """Alternates the checkouts, because a shared machine's speed drifts from minute to minute."""
    times: dict[Path, list[tuple[float, float]]] = {checkout: [] for checkout in targets}
    for _ in range(1 + RUNS):
        for checkout, target in targets.items():
            times[checkout].append(timed([*GRADER, "check", target, work, *ONLY], checkout, 0))
    for column, clock in enumerate(("wall", "CPU")):
        # The first run fills the cache.
        now, then = (statistics.median(run[column] for run in runs[1:]) for runs in times.values())
        verdict = "met" if now <= TARGET_RATIO * then else "MISSED"
        print(f"{name}, {clock}: {now:.3f} s against {then:.3f} s, {now / then:.2f}×, {verdict}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="an older checkout to compare with")
    against = parser.parse_args().against
    with tempfile.TemporaryDirectory() as temporary:
        if against:
            compare(against.resolve(), Path(temporary))
        else:
            main(Path(temporary))
