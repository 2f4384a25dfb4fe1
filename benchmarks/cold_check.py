"""How long a student waits for Mastermind's `score` checks, from a new process each time.

python benchmarks/cold_check.py
"""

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
    only = ["--only", "score-examples", "--only", "score-any"]
    commands: dict[str, list[str | Path]] = {
        "python check.py": launcher,
        "grader check BUNDLE": [*GRADER, "check", bundle],
        "grader check SCHEME --only ...": [*GRADER, "check", SCHEME, *only],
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
