"""`check SCHEME` keeps the reference's answers, until something that they depend on changes."""

import pytest

from grader.commands.check_one import open_checker
from grader.marking.regrade import user_cache
from grader.planning import make_plan
from helpers import write, write_scheme

SUPPORT = """
from pathlib import Path
def inputs(): return [(int(Path(__file__).with_name("n").read_text()),)]
"""


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Gives a function that checks an answer, and says whether the reference was run for it."""
    checks = "- {id: a, marks: 1, compare: f, inputs: inputs}"
    files = {"support.py": SUPPORT, "n": "2"}
    scheme = write_scheme(tmp_path / "staff", "def f(n): return 2 * n", checks, files=files)
    work = write(tmp_path / "work", {"lab.py": "def f(n): return n * n"})
    monkeypatch.setattr(user_cache, "plans_folder", lambda: tmp_path / "cache/plans")
    runs, real = [], make_plan.make_plan
    monkeypatch.setattr(make_plan, "make_plan", lambda *given: runs.append(1) or real(*given))

    def check():
        runs.clear()
        with open_checker(scheme) as checker:
            return checker.check(checker.finder.read(work)).result.score, bool(runs)

    return check


@pytest.mark.parametrize("edit", [{"model.py": "def f(n): return 3 * n"}, {"n": "3"}])
def test_the_reference_runs_again_only_after_a_change(lab, tmp_path, edit):
    assert [lab(), lab()] == [(1, True), (1, False)]
    write(tmp_path / "staff", edit)
    assert [lab(), lab()] == [(0, True), (0, False)]


def test_a_cache_that_cannot_be_written_is_passed_over(lab, tmp_path):
    write(tmp_path, {"cache": "A file, where the folder would go."})
    assert [lab(), lab()] == [(1, True), (1, True)]
