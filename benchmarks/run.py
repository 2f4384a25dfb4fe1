"""Times `grader grade` against its peers and its targets. Run it on an otherwise idle machine."""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import peers
import psutil
import workload

JOBS = 2
ROUNDS = 7
PARTS = ("peers", "pytest", "rerun", "small", "scale", "same", "check", "demo", "suites", "scala")
SCRIPTS = {"check": "cold_check.py", "demo": "demo.py", "suites": "suites.py", "scala": "scala.py"}


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    marks: dict[str, list[float]]


def grade(scheme: Path, submissions: Path, out: Path, jobs: int = JOBS, weigh: bool = False) -> Run:
    """The whole command. Watching its memory takes time, so that is done only to `weigh` it."""
    command = [sys.executable, "-m", "grader", "grade", scheme, submissions, "--out", out]
    started = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([*command, f"--jobs={jobs}"], stdout=log, stderr=log)
        peak = peak_memory(process) if weigh else 0
        process.wait()
        seconds = time.perf_counter() - started
        log.seek(0)
        if process.returncode:
            sys.exit(log.read().decode())
    entries = json.loads((out / "results.json").read_bytes())["submissions"]
    return Run(seconds, peak / 1e6, {e["id"]: [c["score"] for c in e["checks"]] for e in entries})


def peak_memory(process: subprocess.Popen[bytes]) -> int:
    """Of the resident sizes of all its processes, added."""
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    return peak


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    spin = "import time\nend = time.monotonic() + 900\nwhile time.monotonic() < end: pass"
    started = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(count)]
    try:
        yield
    finally:
        for process in started:
            process.kill()
            process.wait()


def report(what: str, figure: str, target: str = "", met: bool = True) -> None:
    verdict = f"{'met' if met else 'MISSED'}: {target}" if target else ""
    print(f"{what:<38}{figure:<44}{verdict}".rstrip(), flush=True)


class Benchmark:
    def __init__(self, folder: Path, size: int) -> None:
        self.folder, self.size, self.submissions = folder, size, folder / "class"
        self.right = workload.write_class(self.submissions, size)
        self.ours = self.checked("ours")
        report(f"grader, {size:,} submissions", self.timing(self.ours.seconds))

    def cold(self, name: str, submissions: Path, pytest: bool = False, **options: int) -> Run:
        scheme = workload.write_scheme(self.folder / name, pytest)
        return grade(scheme, submissions, self.folder / name / "out", **options)

    def checked(self, name: str) -> Run:
        run = self.cold(name, self.submissions)
        if {student: sum(marks) == 6 for student, marks in run.marks.items()} != self.right:
            sys.exit("grader gave a wrong mark")
        return run

    def timing(self, seconds: float) -> str:
        return f"{seconds:.2f} s, {1000 * seconds / self.size:.2f} ms each"

    def peers(self) -> None:
        """The sides take turns, because a shared machine's speed drifts from minute to minute.

        In each round grader marks the whole class from cold, and each peer a share of it.
        """
        cases = self.folder / "cases.json"
        count = workload.write_cases(self.folder / "ours/scheme.yaml", cases)
        report("calls for each submission", str(count))
        targets = {peers.floor: 0, peers.gradescope_utils: 5, peers.pytest_with_timeout: 15}
        ours, theirs = [], dict.fromkeys(targets, 0.0)
        for number in range(ROUNDS):
            ours.append(self.checked(f"round{number}").seconds)
            share = sorted(self.submissions.iterdir())[number::ROUNDS]
            for peer in targets:
                started = time.perf_counter()
                if peer(cases, share, JOBS) != {work.name: self.right[work.name] for work in share}:
                    sys.exit(f"{peer.__name__} gave a wrong mark")
                theirs[peer] += time.perf_counter() - started
        self.ours = replace(self.ours, seconds=statistics.mean(ours))
        spread = f"{self.timing(self.ours.seconds)} ({min(ours):.2f} to {max(ours):.2f} s)"
        report(f"grader, mean of {ROUNDS} rounds", spread)
        for peer, target in targets.items():
            ratio = theirs[peer] / self.ours.seconds
            figure = f"{self.timing(theirs[peer])}, {ratio:.2f}× ours"
            report(peer.__name__, figure, f"at least {target}×" if target else "", ratio >= target)

    def pytest(self) -> None:
        run = self.cold("pytest", self.submissions, pytest=True)
        added = 1000 * (run.seconds - self.ours.seconds) / self.size
        figure = f"{added:.1f} ms each, or {JOBS * added:.1f} ms of one core"
        report("a pytest check adds", figure, "at most 60 ms", added <= 60)

    def rerun(self) -> None:
        run = grade(self.folder / "ours/scheme.yaml", self.submissions, self.folder / "ours/out")
        met = run.seconds < 2 and run.marks == self.ours.marks
        report("a rerun with nothing changed", f"{run.seconds:.2f} s", "under 2 s", met)

    def small(self) -> None:
        workload.write_class(small := self.folder / "small class", 10)
        runs = [self.cold(f"small{number}", small).seconds for number in range(ROUNDS)]
        median = statistics.median(runs)
        report(f"a class of ten, median of {ROUNDS}", f"{median:.2f} s", "1 s", median <= 1)

    def scale(self) -> None:
        workload.write_class(self.folder / "large class", 10 * self.size)
        run = self.cold("large", self.folder / "large class", weigh=True)
        ratio = run.seconds / self.ours.seconds
        figure = f"{run.seconds:.1f} s, {ratio:.1f}× as long"
        report(f"{10 * self.size:,} submissions", figure, "at most 11×", ratio <= 11)
        report("  peak memory", f"{run.megabytes:.0f} MB", "under 500 MB", run.megabytes < 500)

    def same(self) -> None:
        runs = {f"--jobs {n}": self.cold(f"jobs{n}", self.submissions, jobs=n) for n in (1, 8)}
        with busy_processes(6):
            runs["beside six busy processes"] = self.cold("busy", self.submissions)
        for name, run in runs.items():
            report(name, self.timing(run.seconds), "the same marks", run.marks == self.ours.marks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="submissions in the class")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    # As installing it would, and as the peers' libraries are.
    compileall.compile_dir(workload.ROOT / "grader", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(Path(folder), options.size)
        for part in options.only:
            if part in SCRIPTS:
                subprocess.run([sys.executable, Path(__file__).with_name(SCRIPTS[part])])
            else:
                getattr(benchmark, part)()


if __name__ == "__main__":
    main()
