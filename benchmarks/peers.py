"""The same checks under other harnesses, one process for each submission as their users run them.

Each function gives whether every submission was found to be right, so that none can win by
skipping the work. The cases and answers are worked out beforehand, at no cost to the peers.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_SHARED = """
import json, os, sys
sys.path.insert(0, os.getcwd())
from mastermind import score

with open(os.path.join(os.path.dirname(__file__), "cases.json")) as file:
    EXAMPLES, PAIRS = json.load(file)

def check(cases):
    for secret, guess, answer in cases:
        assert list(score(secret, guess)) == answer, (secret, guess)
"""
_GRADESCOPE = """
import unittest
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

class Score(unittest.TestCase):
    @weight(2)
    def test_examples(self):
        check(EXAMPLES)

    @weight(4)
    def test_any(self):
        check(PAIRS)

JSONTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Score))
"""
_PYTEST = """
def test_examples():
    check(EXAMPLES)

def test_any():
    check(PAIRS)
"""


def run_each(
    command: list[str], folders: list[Path], jobs: int
) -> dict[str, subprocess.CompletedProcess[bytes]]:
    # pytest would otherwise load the plugins that this project's own tests need.
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def run(folder: Path) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(command, cwd=folder, capture_output=True, env=environment)

    with ThreadPoolExecutor(jobs) as pool:
        return dict(zip([work.name for work in folders], pool.map(run, folders), strict=True))


def gradescope_utils(cases: Path, folders: list[Path], jobs: int) -> dict[str, bool]:
    script = cases.with_name("run_tests.py")
    script.write_text(_SHARED + _GRADESCOPE)
    done = run_each([sys.executable, "-B", str(script)], folders, jobs)
    return {name: json.loads(run.stdout)["score"] == 6 for name, run in done.items()}


def pytest_with_timeout(cases: Path, folders: list[Path], jobs: int) -> dict[str, bool]:
    script = cases.with_name("test_score.py")
    script.write_text(_SHARED + _PYTEST)
    options = ["-q", "-p", "pytest_timeout", "--timeout=5", "-p", "no:cacheprovider"]
    done = run_each([sys.executable, "-B", "-m", "pytest", *options, str(script)], folders, jobs)
    return {name: run.returncode == 0 for name, run in done.items()}


def floor(cases: Path, folders: list[Path], jobs: int) -> dict[str, bool]:
    """The calls alone, in this one process, with no isolation and no reports."""
    calls = [case for check in json.loads(cases.read_text()) for case in check]
    right = {}
    for folder in folders:
        namespace = {}
        exec((folder / "mastermind.py").read_text(), namespace)
        answers = [list(namespace["score"](secret[:], guess[:])) for secret, guess, _ in calls]
        right[folder.name] = answers == [answer for _, _, answer in calls]
    return right
