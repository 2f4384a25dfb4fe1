"""What needs a window gets a sentence that says so."""

import pytest

from grader.core.errors import InputError

pytestmark = pytest.mark.slow

pytest.importorskip("tkinter")

DRAWS = "import turtle\ndef line(n):\n    turtle.forward(n)\n    return n\n"
CHECK = "- {id: a, marks: 1, examples: [line(10)]}"
SENTENCE = "opens a window with `{}` cannot be run, since marking has no screen"


@pytest.mark.parametrize(
    ("reference", "checks", "library"),
    [
        (DRAWS, CHECK, "turtle"),
        ("import turtle\npen = turtle.Turtle()\ndef line(n): pass", CHECK, "turtle"),
        ("import tkinter\ntkinter.Tk()", "- {id: a, marks: 1, runs: [{}]}", "tkinter"),
        (DRAWS, "- {id: a, marks: 1, suite: test_it.py}", "turtle"),
    ],
)
def test_a_reference_that_opens_a_window_is_refused(course, reference, checks, library):
    with pytest.raises(InputError) as refusal:
        course(reference, checks, files={"test_it.py": "import lab\ndef test(): lab.line(1)"})
    assert SENTENCE.format(library) in str(refusal.value) and "Tcl" not in str(refusal.value)


def test_a_game_loop_that_waits_for_events_is_explained(course):
    lab = course("print(1)", "- {id: a, marks: 1, runs: [{}], limits: {seconds: 0.2}}")
    check = lab.check({"lab.py": "import pygame\nwhile True: pass", "pygame.py": ""})
    assert SENTENCE.format("pygame") in check.message


def test_work_that_opens_a_window_is_told_so_and_flagged(course):
    lab = course("def line(n): return n", CHECK)
    check = lab.check(DRAWS)
    assert check.score == 0 and SENTENCE.format("turtle") in check.message
    assert "no screen" in check.flags[0] and "Tcl" not in check.message
    result = lab.mark("from turtle import *\ndef line(n): return n")
    assert result.score == 1 and not result.flags
