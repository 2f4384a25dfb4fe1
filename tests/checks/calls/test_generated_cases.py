"""Hypothesis mixes in constants from local modules, which one patch of ours stops."""

import subprocess
import sys

from helpers import write

SCRIPT = """
import sys
from hypothesis import strategies
from grader.checks.cases.generate import search, tame_hypothesis
from grader.scheme.checks import CompareCheck

__import__(sys.argv[1])
tame_hypothesis()
spec = CompareCheck(id="a", marks=1, compare="f", cases=300)
search(strategies.tuples(strategies.integers()), spec, lambda call: print(call.args))
"""


def test_generated_cases_owe_nothing_to_the_modules_that_are_loaded(tmp_path_factory):
    # Hypothesis passes over any module in a folder whose name looks like a test's.
    folder = tmp_path_factory.mktemp("course")
    write(
        folder, {"draw.py": SCRIPT, "one.py": "N = 123456, 234567", "other.py": "N = 987654, 5555"}
    )
    first, second = (
        subprocess.run(
            [sys.executable, "draw.py", name], cwd=folder, capture_output=True, check=True
        )
        for name in ("one", "other")
    )
    assert len(first.stdout.split()) >= 300
    assert first.stdout == second.stdout
