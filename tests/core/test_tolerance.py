"""When a number is near enough."""

from decimal import Decimal
from fractions import Fraction
from math import inf, nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.values.compare import Comparison


@pytest.mark.parametrize(
    ("margins", "expected", "near", "far"),
    [
        ({}, 6.6e-34, 6.6000000001e-34, 0.0),
        ({}, 1.6e-19, 1.6e-19, -3.2e-13),
        ({}, 0.0, 0.1 + 0.2 - 0.3, 1e-11),
        ({}, 0j, 1e-16j, 1e-6j),
        ({}, 1e308, 1.0000000001e308, -1e308),
        ({}, inf, inf, 1e308),
        ({"relative": 0.1}, 4.0, 4.4, 4.44),
        ({"relative": 0.1}, -4.0, -3.6, -3.59),
        ({"relative": 0.5}, 100.0, 150, 199.0),
        ({"relative": 2}, 1.0, -1.0, inf),
        ({"relative": 0.1}, 0.0, 0, 1e-300),
        ({"relative": 0.1}, 10**40, 11 * 10**39, 11 * 10**39 + 1),
        ({"absolute": 0.1}, 1.0, 1.1, 1.1000000000000003),
        ({"absolute": 0.01}, 0.3, 0.31, nan),
        ({"absolute": 0.5}, 10**20, Fraction(2 * 10**20 + 1, 2), 10**20 + 1),
        ({"absolute": 1}, 10**400, 10**400 - 1, 10**400 + 2),
        ({"absolute": 0}, 0.3, 0.3, 0.1 + 0.2),
        ({"absolute": 5}, 0j, 3 + 4j, 3 + 4.001j),
        ({"absolute": 1}, True, True, False),
        ({"absolute": 1}, nan, nan, 0.0),
        ({"absolute": 0.01}, Decimal("2.50"), Decimal("2.51"), Decimal("1E+9999")),
        ({"absolute": 1, "relative": 0.1}, 100, 110, 111),
    ],
)
def test_the_edge(margins, expected, near, far):
    assert Comparison(**margins).matches(expected, near)
    assert not Comparison(**margins).matches(expected, far)


@given(st.integers(-(10**9), 10**9), st.integers(1, 10**4), st.integers(-30, 30))
def test_a_decimal_edge_is_included_and_no_more(digits, margin, exponent):
    def number(whole):
        return float(f"{whole}e{exponent}")

    matches = Comparison(absolute=number(margin)).matches
    for sign in 1, -1:
        assert matches(number(digits), number(digits + sign * margin))
        assert not matches(number(digits), number(digits + sign * (margin + 1)))


def test_staff_are_told_when_only_rounding_noise_lost_a_mark(course):
    lab = course(
        "import math\ndef f(): return math.sin(math.pi)", "- {id: a, marks: 1, examples: [f()]}"
    )
    zero, one = lab.mark("def f(): return 0.0"), lab.mark("def f(): return 1.0")
    assert (zero.score, one.score, one.flags) == (0, 0, ())
    assert "give the check a `tolerance`" in zero.flags[0]


def test_false_is_not_nearly_a_number():
    assert not Comparison(absolute=0.1).matches(0.05, False)


def test_points_in_any_order_are_paired_if_any_pairing_will_do():
    near, expected = Comparison(any_order=True, absolute=0.1), [(1.0, 1.0), (1.05, 1.2)]
    assert near.matches(expected, [(1.0, 1.1), (1.05, 0.95)])
    assert not near.matches(expected, [(1.0, 1.05), (1.05, 0.95)])


def test_strict_types_apply_to_keys():
    strict = Comparison(strict_types=True)
    assert [strict.matches({1: 0}, {key: 0}) for key in (1, 1.0, True)] == [True, False, False]
