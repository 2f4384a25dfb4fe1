"""`init` and `audit` name the tests and functions that go unnoticed when the work does nothing."""

import pytest

from grader.authoring.audit.audit import audit_scheme
from grader.authoring.audit.audit_text import audit_text
from grader.authoring.init.draft import write_draft
from grader.core.errors import InputError
from grader.planning.load import load_scheme
from helpers import Course, write, write_scheme

pytestmark = pytest.mark.slow

MODEL = """
def points(word):
    _log(word)
    return 3 * len(word)
def banner(word):
    print(word)
def _log(word):
    print(word)
"""
TESTS = """
import unittest
from lab import *
class Game(unittest.TestCase):
    def test_points(self):
        self.assertEqual(points("cat"), 9)
    def test_banner(self):
        banner("cat")
"""
PROXIED = """
def test_points(submission):
    assert submission.points("cat") == 9
def test_banner(submission):
    submission.banner("cat")
def test_names(submission):
    assert "banner" in submission
"""


@pytest.mark.parametrize(
    ("keys", "idle"),
    [
        ("suite: test_lab.py", "test_lab.py::Game::test_banner"),
        ("pytest: checks.py", "checks.py::test_banner"),
    ],
)
def test_audit_hollows_one_function_at_a_time(tmp_path, keys, idle):
    files = {"test_lab.py": TESTS, "checks.py": PROXIED}
    scheme = write_scheme(tmp_path, MODEL, f"- {{id: a, marks: 2, {keys}}}", files=files)
    audit = audit_scheme(load_scheme(scheme), 1, lambda items, *_: items)
    found = {entry.function.name: entry.is_marked for entry in audit.hollowing.unnoticed}
    assert found == {"banner": True, "_log": False}
    assert audit.hollowing.idle_tests == {"a": [idle]}
    assert audit.failed
    said = f"`banner` in lab.py can do nothing and lose no mark. It is called by {idle},"
    assert said in audit_text(audit)


def test_a_test_that_only_calls_a_method_is_named(tmp_path):
    model = """
        class Tally:
            count = 0
            def add(self): self.count += 1
            def reset(self): self.count = 0
    """
    tests = """
        import unittest
        from lab import Tally
        class T(unittest.TestCase):
            def test_add(self): tally = Tally(); tally.add(); assert tally.count == 1
            def test_reset(self): tally = Tally(); tally.reset(); assert tally.count == 0
            def test_start(self): assert Tally.count == 0
    """
    write(tmp_path, {"c/lab.py": model, "c/test_lab.py": tests})
    draft = write_draft(tmp_path / "c/lab.py", tmp_path / "draft", tmp_path / "c/test_lab.py")
    notes = "\n".join(draft.notes)
    assert "`Tally.reset` in lab.py can do nothing" in notes
    assert "It is called by test_lab.py::T::test_reset, and" in notes
    assert "`, test_lab.py::T::test_reset passes when" in notes


def test_init_says_which_check_will_stop_marking(tmp_path, sandbox):
    tests = TESTS.replace(
        "    def test_banner", "class Screen(unittest.TestCase):\n    def test_it"
    )
    write(tmp_path, {"course/lab.py": MODEL, "course/test_lab.py": tests})
    course, out = tmp_path / "course", tmp_path / "draft"
    notes = "\n".join(write_draft(course / "lab.py", out, course / "test_lab.py").notes)
    assert "Marking will stop at `screen-tests`" in notes
    assert "test_lab.py::Screen::test_it passes when the work does nothing" in notes
    assert "test_points passes" not in notes
    with pytest.raises(InputError, match="`screen-tests` passes a hollow copy"):
        Course(out / "scheme.yaml", sandbox)


def test_init_does_not_provide_what_the_model_answer_writes(tmp_path):
    model = """
        def _save(path, text):
            with open(path, "w") as file:
                file.write(text)
        def report(n: int) -> int:
            _save("report.txt", open("heading.txt").read())
            return 2 * n
    """
    write(tmp_path, {"m/lab.py": model, "m/report.txt": "Hi", "m/heading.txt": "Hi"})
    write_draft(tmp_path / "m/lab.py", tmp_path / "draft")
    assert load_scheme(tmp_path / "draft/scheme.yaml").scheme.provide == ("../m/heading.txt",)
