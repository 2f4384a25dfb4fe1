"""The steps that are shown for a failing test are those of the call in which it failed."""

import pytest

pytestmark = pytest.mark.slow

TEST = """
    def test_games(submission):
        for secret in 1, 5:
            def ask(guess):
                assert guess < 3, "Too many guesses."
                return guess == secret % 3
            assert submission.solve(ask) == secret % 3
"""
RIGHT = "def solve(ask):\n    for n in range(3):\n        if ask(n): return n\n"
WRONG = "def solve(ask):\n    for n in 1, 7, 8:\n        if ask(n):\n            return n\n"


def test_a_call_that_the_test_cuts_short_is_not_told_as_an_earlier_one(course, monkeypatch):
    monkeypatch.setattr("grader.marking.locating.mending.Mender.fixes", lambda *_: {})
    checks = "- {id: a, marks: 1, pytest: checks.py}"
    trace = course(RIGHT, checks, "locate: true", {"checks.py": TEST}).check(WRONG).trace
    assert trace.place is None
    assert ("n", "7") in [change for step in trace.steps for change in step.changed]


def test_a_program_that_prints_for_ever_gets_its_line(course, monkeypatch):
    monkeypatch.setattr("grader.marking.locating.mending.Mender.fixes", lambda *_: {})
    checks = "- {id: a, marks: 1, stdin: ['3'], limits: {output_mb: 0.1}}"
    lab = course("print(input())", checks, "locate: true")
    assert lab.check("n = input()\nwhile True:\n    m = n * 9\n    print(m)\n").place.line == 4
