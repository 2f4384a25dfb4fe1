"""A variable's value is the answer, so a student is told only how theirs differs."""

import pytest

from grader.core.errors import InputError
from grader.core.results.storage import to_json
from grader.core.results.student_view import for_student

pytestmark = pytest.mark.slow

PANDAS = "import pandas as pd\n"


@pytest.mark.parametrize(
    ("right", "wrong", "summary"),
    [
        ("70001", "1", "does not have the right value."),
        ("70001", "'1'", "is a string, not a whole number."),
        ("[1, 70001]", "[1]", "is a list of 1 item, not a list of 2 items."),
        ("[1, 70001]", "(1, 2)", "is first wrong at index 1."),
        ("{'k70001': 1}", "{'a': 1}", "should not have the key 'a'."),
        ("{'a': 70001}", "{'a': 1}", "has the wrong value for the key 'a'."),
        ("pd.Series({'k70001': 1})", "pd.Series({'a': 1})", "wrong label in its index at row 'a'."),
        ("pd.DataFrame({'n': [70001]})", "pd.DataFrame({'n': [1]})", "at row 0, column 'n'."),
    ],
)
def test_staff_see_the_right_value_and_the_student_does_not(course, right, wrong, summary):
    head = PANDAS if "pd." in right else ""
    lab = course(f"{head}x = {right}", "- {id: x, marks: 1, examples: [x]}")
    result = lab.mark(f"{head}x = {wrong}")
    shown = for_student(result)
    assert shown.checks[0].failure.summary.endswith(summary)
    assert b"70001" in to_json(result)
    assert b"70001" not in to_json(shown)


def test_a_check_of_the_shape_never_holds_the_value(course):
    reference = "import numpy as np\nx = np.full((2, 3), 70001)\ny = 70001"
    lab = course(reference, "- {id: a, marks: 1, examples: [x, y], shape_only: true}")
    assert "70001" not in repr(lab.plan.checks)
    assert lab.check("x = [[0, 0, 0], [0, 0, 0]]\ny = 0.5").score == 1
    failed = lab.check("import numpy as np\nx = np.zeros((2, 2))\ny = 0").failure
    assert failed.summary == "`x` is an array of shape (2, 2), not an array of shape (2, 3)."
    assert (failed.expected, failed.difference) == ("", None)


@pytest.mark.parametrize("example", ["x == 1", "f(1)"])
def test_a_check_of_the_shape_is_for_bare_variables(course, example):
    check = f"- {{id: a, marks: 1, examples: [{example}], shape_only: true}}"
    with pytest.raises(InputError, match="`shape_only` is for variables alone"):
        course("x = 1\ndef f(n): return n", check)
