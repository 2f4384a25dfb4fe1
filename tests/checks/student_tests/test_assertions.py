"""What counts as an assertion in a student's Python test."""

import pytest

from grader.languages.python.student_tests.source import definitions

BODIES = {
    "with pytest.raises(ValueError): f()": True,
    "numpy.testing.assert_allclose(f(), 1)": True,
    "spy.assert_called_once()": True,
    "check.equal(f(), 1)": True,
    "same = self.assertEqual; same(f(), 1)": True,
    "from numpy.testing import assert_allclose as near; near(f(), 1)": True,
    "check_winner(board); expected_value(dice); failures()": False,
    "assert (f() == 1, 'why')": False,
    "f(); self.assertEqual(1, 1)": False,
}


@pytest.mark.parametrize("body", BODIES)
def test_only_what_could_fail_asserts(body):
    assert definitions(f"def test():\n    {body}".encode())[0].asserts is BODIES[body]
