"""`any_order` with a tolerance, against trying every pairing."""

import random
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from grader.core.values.compare import Comparison
from grader.core.values.pairing import can_pair

NUMBERS = st.sampled_from(
    [0, 1, 1.0, True, 1.5, 2, -1, Fraction(3, 2), Decimal("2.5"), 1j, 10**400, float("nan")]
)
ITEMS = st.sampled_from(
    [
        NUMBERS,
        st.tuples(NUMBERS, NUMBERS),
        st.tuples(st.sampled_from("ab"), st.lists(NUMBERS, min_size=2, max_size=2)),
        st.fixed_dictionaries({-1: NUMBERS, -2: NUMBERS}),
        st.frozensets(NUMBERS, min_size=2, max_size=2),
    ]
)
TOLERANCES = st.sampled_from([(None, None), (0.5, 0), (1, 0), (0, 0.5), (0, 2)])


@settings(max_examples=150)
@given(ITEMS, TOLERANCES, st.data())
def test_it_agrees_with_trying_every_order(items, tolerance, data):
    expected = data.draw(st.lists(items, min_size=1, max_size=4))
    others = st.one_of(items, st.sampled_from(expected))
    returned = data.draw(st.lists(others, min_size=len(expected), max_size=len(expected)))
    in_order = Comparison(absolute=tolerance[0], relative=tolerance[1])
    some_order = any(in_order.matches(expected, list(order)) for order in permutations(returned))
    assert replace(in_order, any_order=True).matches(expected, returned) == some_order


def jittered(count, side):
    chooser = random.Random(0)
    points = [(chooser.uniform(0, side), chooser.uniform(0, side)) for _ in range(count)]
    moved = [(x + chooser.uniform(-1, 1), y + chooser.uniform(-1, 1)) for x, y in points]
    chooser.shuffle(moved)
    return points, moved


@pytest.mark.parametrize("side", [0.5, 10, 1000])
def test_crowded_points_are_paired_with_few_comparisons(side):
    expected, returned = jittered(1000, side)
    in_order, comparisons = Comparison(absolute=1), []

    def equal(first, second):
        comparisons.append(first)
        return in_order.matches(first, second)

    assert can_pair(expected, returned, equal, 1, 0)
    assert len(comparisons) < 15 * len(expected)


def test_two_items_cannot_share_one_partner():
    expected = [(float(n), 0.0) for n in range(500)] + [(0.001, 0.0)]
    returned = [(float(n), 0.0) for n in range(500)] + [(499.001, 0.0)]
    assert not Comparison(any_order=True, absolute=0.01).matches(expected, returned)


def test_a_long_chain_of_items_gives_way():
    # The last item can have only the first one's choice, so every item in between must move along.
    expected = [(float(n), 0.0) for n in range(1, 2000)] + [(0.0, 0.0)]
    returned = [(n + 0.5, 0.0) for n in range(2000)]
    assert can_pair(expected, returned, Comparison(absolute=0.5).matches, 0.5, 0)
