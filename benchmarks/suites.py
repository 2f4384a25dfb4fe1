"""Times a `suite` check against the runners that a course would otherwise use on the same file."""

import argparse
import compileall
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import peers
import workload
from run import JOBS, grade, report

TESTS, ROUNDS = 14, 5
_UNITTEST = """\
import unittest
from gradescope_utils.autograder_utils.decorators import weight
from mastermind import score

class Score(unittest.TestCase):
"""
_METHOD = """
    @weight(1)
    def test_{0}(self):
        self.assertEqual(tuple(score({1}, {2})), {3})
"""
_PYTEST = "from mastermind import score\n"
_FUNCTION = """
def test_{0}():
    assert tuple(score({1}, {2})) == {3}
"""
_GRADESCOPE = """
import os, sys, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

sys.path[:0] = [os.getcwd(), sys.argv[1]]
JSONTestRunner().run(unittest.defaultTestLoader.loadTestsFromName("test_score"))
"""


def write_course(folder: Path, head: str, template: str) -> Path:
    folder.mkdir()
    shutil.copy(workload.ROOT / "reference/mastermind.py", folder / "model.py")
    reference = {}
    exec(workload.RIGHT[0], reference)
    pairs = [([1, 1, 2, n % 6 + 1], [n // 3 + 1, 2, 1, 1 + n % 2]) for n in range(TESTS)]
    tests = [template.format(n, *pair, reference["score"](*pair)) for n, pair in enumerate(pairs)]
    (folder / "test_score.py").write_text(head + "".join(tests))
    check = {"id": "tests", "marks": TESTS, "partial": True, "suite": "test_score.py"}
    scheme = {"format": 1, "title": "Score", "file": "mastermind.py", "reference": "model.py"}
    (folder / "scheme.yaml").write_text(json.dumps(scheme | {"checks": [check]}))
    return folder / "scheme.yaml"


def by_gradescope_utils(course: Path, folders: list[Path]) -> dict[str, float]:
    done = peers.run_each([sys.executable, "-c", _GRADESCOPE, str(course)], folders, JOBS)
    return {name: json.loads(run.stdout)["score"] for name, run in done.items()}


def by_pytest(course: Path, folders: list[Path]) -> dict[str, float]:
    options = ["-q", "--tb=short", "-rp", "-pno:cacheprovider", str(course / "test_score.py")]
    done = peers.run_each([sys.executable, "-m", "pytest", *options], folders, JOBS)
    return {name: run.stdout.count(b"\nPASSED ") for name, run in done.items()}


def main() -> None:
    """Has the sides take turns: grader marks the whole class from cold, then the peer a share."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="submissions in the class")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    compileall.compile_dir(workload.ROOT / "grader", quiet=1)
    sides = [
        ("unittest", _UNITTEST, _METHOD, by_gradescope_utils, "gradescope-utils", 2),
        ("pytest", _PYTEST, _FUNCTION, by_pytest, "pytest", 3),
    ]
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        workload.write_class(top / "class", options.size)
        for name, head, template, peer, peer_name, target in sides:
            scheme = write_course(top / name, head, template)
            ours = theirs = 0.0
            for number in range(options.rounds):
                run = grade(scheme, top / "class", top / f"{name}-{number}")
                ours += run.seconds / options.rounds
                share = sorted((top / "class").iterdir())[number :: options.rounds]
                started = time.perf_counter()
                marks = peer(scheme.parent, share)
                theirs += time.perf_counter() - started
                if any(run.marks[student] != [mark] for student, mark in marks.items()):
                    sys.exit(f"grader and {peer_name} disagree on a mark")
            report(f"a {name} suite", f"{1000 * ours / options.size:.1f} ms each")
            figure = f"{1000 * theirs / options.size:.1f} ms each, {theirs / ours:.2f}× ours"
            report(f"  by {peer_name}", figure, f"at least {target}×", theirs / ours >= target)


if __name__ == "__main__":
    main()
