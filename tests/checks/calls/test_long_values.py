"""Long values that start alike never read the same."""

from decimal import Decimal
from fractions import Fraction

import pytest

from grader.core.values.compare import Comparison
from grader.core.values.difference import difference_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "make",
    [
        lambda n: 10 ** (5000 + n),
        lambda n: [10 ** (400 + n)],
        lambda n: b"a" * 500 + bytes([n]),
        lambda n: Decimal(f"1.{'0' * 400}{n}"),
        lambda n: Fraction(10**400 + n, 7),
        lambda n: {"k" * 300 + str(n)},
        lambda n: {(*range(200), n)},
    ],
)
def test_the_point_at_which_they_differ_is_shown(make):
    point = difference_of(make(1), make(2), Comparison())
    assert point.first.marked != point.second.marked
    assert len(str(point.first)) < 100
