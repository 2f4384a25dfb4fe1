"""A variable in `examples` is a `val`, and an array is any sequence."""

import pytest

pytestmark = pytest.mark.slow


def test_a_val_is_a_variable_and_an_array_is_a_list(lab):
    checks = """
        - {id: right, marks: 1, examples: [total, "f(np.array([1, 2]))"]}
        - {id: wrong, marks: 2, examples: [count]}
    """
    course = lab("total, count = 6, 1\ndef f(xs): return int(sum(xs))", checks)
    work = "val total = 6\nval count = 2\ndef f(xs: List[Int]): Int = xs.sum"
    result = course.mark({"lab.scala": work})
    assert result.score == 1
    assert result.checks[1].failure.returned == "2"
