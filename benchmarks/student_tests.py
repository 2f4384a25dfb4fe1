"""Marks a class's own tests against 20 bugs, beside a pytest process for each pair.

python benchmarks/student_tests.py --students 200 --sample 5
"""

import argparse
import base64
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUGS = 20
MODEL = """
def median(numbers):
    ordered = sorted(numbers)
    middle = len(ordered) // 2
    if len(ordered) % 2 == 1:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2


def search(items, wanted):
    low, high = 0, len(items) - 1
    while low <= high:
        middle = (low + high) // 2
        if items[middle] == wanted:
            return middle
        if items[middle] < wanted:
            low = middle + 1
        else:
            high = middle - 1
    return -1


def runs(text):
    found = []
    for letter in text:
        if found and found[-1][0] == letter:
            found[-1][1] += 1
        else:
            found.append([letter, 1])
    return found


def is_leap(year):
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
"""


def calls(chance: random.Random, count: int) -> list[str]:
    def numbers() -> list[int]:
        return chance.sample(range(12), chance.randint(1, 6))

    makers = [
        lambda: f"median({numbers()})",
        lambda: f"search({sorted(numbers())}, {chance.randrange(12)})",
        lambda: f"runs({''.join(chance.choices('ab', k=chance.randrange(5)))!r})",
        lambda: f"is_leap({chance.choice([1900, 2000, 2023, 2024, 2100, 1996])})",
    ]
    return [chance.choice(makers)() for _ in range(count)]


def tests_of(student: int) -> str:
    """Writes 6 to 18 tests, of which one in twenty expects a wrong answer."""
    chance, model = random.Random(student), {}
    exec(MODEL, model)
    lines = ["from lab import *"]
    for number, call in enumerate(calls(chance, chance.randint(6, 18))):
        answer = "wrong" if chance.random() < 0.05 else eval(call, model)
        lines.append(f"def test_{number}():\n    assert {call} == {answer!r}")
    return "\n\n".join(lines) + "\n"


def grade(folder: Path, students: int) -> dict[str, int]:
    """Returns how many bugs each student exposes. Planning and the pages are part of the run."""
    checks = [
        {"id": "code", "marks": 0, "examples": sorted(set(calls(random.Random(-1), 60)))},
        {"id": "tests", "marks": BUGS, "student_tests": "test_lab.py", "bugs": BUGS},
    ]
    scheme = {"format": 1, "title": "Tests", "file": "lab.py", "reference": "model.py"}
    (folder / "scheme.yaml").write_text(json.dumps(scheme | {"checks": checks}))
    (folder / "model.py").write_text(MODEL)
    for student in range(students):
        (home := folder / f"class/{student}").mkdir(parents=True)
        (home / "lab.py").write_text(MODEL)
        (home / "test_lab.py").write_text(tests_of(student))
    command = [sys.executable, "-m", "grader", "grade", "scheme.yaml", "class", "--out", "marks"]
    subprocess.run([*command, "--jobs", "1"], cwd=folder, check=True, capture_output=True)
    results = json.loads((folder / "marks/results.json").read_text())
    return {result["id"]: result["score"] for result in results["submissions"]}


def plain_pytest(folder: Path, student: int, bugs: list[bytes], plugins: bool) -> int:
    """Counts the bugs exposed. A process gets 1 s of CPU, the least that the kernel can be told."""
    (folder / "test_lab.py").write_text(tests_of(student))
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "" if plugins else "1"}

    def run(version: bytes, *options: str) -> subprocess.CompletedProcess[str]:
        (folder / "lab.py").write_bytes(version)
        return subprocess.run(
            [sys.executable, "-B", "-m", "pytest", "-q", "--tb=no", *options],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (1, 1)),
        )

    lines = run(MODEL.encode()).stdout.splitlines()
    unsound = [line.split()[1].partition("::")[2] for line in lines if line.startswith("FAILED")]
    chosen = [f"test_lab.py::{name}" for name in _names(student) if name not in unsound]
    return sum(run(bug, "-x", *chosen).returncode != 0 for bug in bugs)


def _names(student: int) -> list[str]:
    return [f"test_{number}" for number in range(tests_of(student).count("def test_"))]


def clocks() -> tuple[float, float]:
    """Returns the time on the wall, and the CPU time of the processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic(), usage.ru_utime + usage.ru_stime


def since(started: tuple[float, float], scale: float = 1) -> list[float]:
    return [(now - then) * scale for now, then in zip(clocks(), started, strict=True)]


def compare(students: int, sample: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, started = Path(name), clocks()
        exposed = grade(folder, students)
        ours = since(started)
        print(f"grader: {ours[0]:.0f} s, and {ours[1]:.0f} s of CPU, for {students} students")
        stored = json.loads((folder / "scheme.bugs.json").read_text())["checks"]["tests"]["bugs"]
        bugs = [base64.b64decode(bug["source"]) for bug in stored]
        (folder / "plain").mkdir()
        for plugins in True, False:
            started = clocks()
            counts = [plain_pytest(folder / "plain", n, bugs, plugins) for n in range(sample)]
            theirs = since(started, students / sample)
            agree = sum(count == exposed[str(n)] for n, count in enumerate(counts))
            print(
                f"pytest {'with' if plugins else 'without'} its plugins: {theirs[0]:.0f} s "
                f"({theirs[0] / ours[0]:.1f} times), and {theirs[1]:.0f} s of CPU "
                f"({theirs[1] / ours[1]:.1f} times), scaled from {sample} students; {agree} agree"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--sample", type=int, default=5)
    options = parser.parse_args()
    compare(options.students, options.sample)
