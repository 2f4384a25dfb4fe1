"""Work that fails for want of what it has at home is explained, and flagged."""

import os

import pytest

from helpers import unavailable

CHECK = "- {id: a, marks: 1, examples: [f()]}"
REFERENCE = "def f(): return 1"


def test_the_student_and_staff_are_told(course, sandbox):
    if not sandbox.isolation.guards_files:
        unavailable("this machine lacks Landlock or seccomp")
    statement, words = f"open({os.__file__!r}, 'a').close()", "outside its own folder"
    result = course(REFERENCE, CHECK).mark(f"def f():\n  {statement}\n  return 1")
    [flag] = result.flags
    assert (result.score, words in flag, words in result.checks[0].message) == (0, True, True)


@pytest.mark.parametrize("statement", ["raise PermissionError('No.')", "open('./absent.txt')"])
def test_an_error_of_the_works_own_is_not_flagged(course, statement):
    result = course(REFERENCE, CHECK).mark(f"def f(): {statement}")
    assert (result.score, result.flags) == (0, ())
