"""`check SCHEME` keeps the reference's answers, until something that they depend on changes."""

import pytest

from grader.checks import generate
from grader.checks.calls.judge import Judge
from grader.commands.check_one import open_checker
from grader.marking.locating import pointing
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


@pytest.mark.slow
def test_a_search_for_a_smaller_call_is_not_made_twice(tmp_path, monkeypatch):
    support = "from hypothesis import strategies as st\ninputs = st.tuples(st.integers())"
    checks = "- {id: a, marks: 1, compare: f, inputs: inputs}"
    scheme = write_scheme(tmp_path, "def f(n): return n", checks, files={"support.py": support})
    work = write(tmp_path / "work", {"lab.py": "def f(n): return min(n, 776)"})

    def failing_call():
        with open_checker(scheme) as checker:
            return checker.check(checker.finder.read(work)).result.checks[0].failure.call

    assert failing_call() == "f(777)"
    monkeypatch.delattr(generate, "search")
    write(work, {"lab.py": "def f(n): return n * (n < 777)"})
    assert failing_call() == "f(777)"


@pytest.fixture
def pointed(tmp_path, monkeypatch):
    """Gives a function that checks some source, and says whether a fix was searched for."""
    checks = "- {id: a, marks: 1, examples: [f(1), f(3)]}"
    scheme = write_scheme(tmp_path / "staff", "def f(n): return 2 * n", checks, "locate: true")
    monkeypatch.setattr(user_cache, "plans_folder", lambda: tmp_path / "cache/plans")
    searches, real = [], pointing.with_pointers
    monkeypatch.setattr(pointing, "with_pointers", lambda *it: searches.append(1) or real(*it))

    def check(source):
        searches.clear()
        work = write(tmp_path / "work", {"lab.py": source})
        with open_checker(scheme) as checker:
            return checker.check(checker.finder.read(work)).result, bool(searches)

    return check


def test_the_same_work_is_explained_once(pointed, tmp_path):
    wrong = "def f(n):\n    return 3 * n\n"
    first, _ = pointed(wrong)
    assert list(first.checks[0].fix.lines) == [2]
    assert pointed(wrong) == (first, False)
    moved, searched = pointed(f"# Mine.\n{wrong}")
    assert (list(moved.checks[0].fix.lines), searched) == ([3], True)
    write(tmp_path / "staff", {"model.py": "def f(n): return 3 * n"})
    assert pointed(f"# Mine.\n{wrong}")[0].score == 1


def test_a_kept_explanation_never_stands_in_for_a_mark(pointed, monkeypatch):
    right = "def f(n): return 2 * n"
    with monkeypatch.context() as for_once:
        for_once.setattr(Judge, "is_right", lambda *_: False)
        assert pointed(right)[0].score == 0
    assert pointed(right)[0].score == 1
