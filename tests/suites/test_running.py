"""A course's own tests give the verdicts that plain pytest and unittest give."""

import pytest

from grader.errors import InputError

RIGHT = "def double(x):\n    return 2 * x\n"
WRONG = "def double(x):\n    return x + 2\n"
CHECK = "- {id: old, marks: 4, partial: true, suite: test_lab.py}"
UNITTEST = """
    import unittest
    from lab import double

    class Double(unittest.TestCase):
        def test_two(self):
            self.assertEqual(double(2), 4)

        def test_three(self):
            self.assertEqual(double(3), 6)
"""
PYTEST = """
    from lab import double

    def test_three():
        assert double(3) == 6

    def test_two():
        assert double(2) == 4
"""


@pytest.mark.parametrize(("tests", "runner"), [(UNITTEST, "unittest"), (PYTEST, "pytest")])
def test_each_test_is_reported(course, tests, runner):
    lab = course(RIGHT, CHECK, files={"test_lab.py": tests})
    assert lab.plan.checks[0].suite.runner == runner
    assert lab.check(RIGHT).score == 4
    check = lab.check(WRONG)
    three, two = check.tests
    assert (check.score, check.flags, two.failure) == (2, (), None)
    assert three.failure.compared == ("5", "6")
    assert "double(3)" in three.failure.test_code
    assert [place.function for place in three.failure.places] == ["double"]


def test_doctests_are_the_references(course):
    documented = 'def double(x):\n    """\n    >>> double(3)\n    6\n    """\n    return 2 * x\n'
    lab = course(documented, "- {id: docs, marks: 1, doctests: [double]}")
    assert lab.check(RIGHT).score == 1
    failure = lab.check(documented.replace("6", "5").replace("2 * x", "x + 2")).failure
    assert (failure.call, failure.expected, failure.returned) == ("double(3)", "6", "5")
    with pytest.raises(InputError, match="no docstring"):
        course(documented, "- {id: docs, marks: 1, doctests: [triple]}")
