import json
import math
from collections import Counter, OrderedDict, deque, namedtuple
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.values import wire
from grader.core.values.compare import Comparison
from grader.core.values.decoding import decode_text
from grader.core.values.show import show
from grader.core.values.text import printable

scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False)
scalars |= st.text() | st.binary() | st.fractions() | st.integers(-(2**200), 2**200)
plain = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.dictionaries(scalars, inner)
        | st.sets(scalars)
        | st.frozensets(scalars)
    ),
    max_leaves=15,
)
tags = st.sampled_from("tuple set dict int float bytes object fraction decimal complex x".split())
any_json = st.recursive(
    st.none() | st.integers() | st.floats() | st.text() | st.sampled_from(["sNaN", "1e999999"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tags, inner, max_size=2),
)


def across(value):
    return wire.decode(json.loads(json.dumps(wire.encode(value), allow_nan=False)))


@given(plain)
def test_plain_data_crosses_unchanged(value):
    assert Comparison(strict_types=True).matches(value, across(value))
    assert across(value) == value


@given(any_json)
def test_any_message_is_decoded_or_refused(message):
    with suppress(wire.WireError):
        value = wire.decode(message)
        assert len(show(value)) < 20_000
        assert Comparison(any_order=True, absolute=0.1).matches([[object()]], value) is False


@pytest.mark.parametrize(
    ("value", "arrives"),
    [
        (namedtuple("Pair", "a b")(1, 2), (1, 2)),
        (Counter("aab"), {"a": 2, "b": 1}),
        (OrderedDict(a=1).items(), [("a", 1)]),
        (deque([1]), [1]),
        (range(2), [0, 1]),
        (numpy.ma.masked_array([1, 2], [0, 1]), [1, None]),
        (numpy.float64(0.5), 0.5),
        (numpy.bool_(True), True),
        (Decimal("0.1"), Decimal("0.1")),
        (math.inf, math.inf),
    ],
)
def test_subclasses_and_library_values_arrive_plain(value, arrives):
    assert across(value) == arrives
    assert type(across(value)) is type(arrives)


def test_an_endless_generator_is_capped():
    assert len(across(iter(int, 1))) == wire.GENERATOR_ITEMS


def test_oversized_values_are_refused():
    cycle = []
    cycle.append(cycle)
    doubling = [0]
    for _ in range(60):
        doubling = [doubling, doubling]
    for value in cycle, doubling, range(10**9), 1 << 10**6, numpy.zeros(2 * 10**6):
        with pytest.raises(wire.WireError):
            wire.encode(value)
    with pytest.raises(wire.WireError, match="same hash"):
        wire.decode({"set": [{"int": hex(n * (2**61 - 1))} for n in range(5000)]})


@pytest.mark.parametrize(
    ("options", "expected", "returned", "matches"),
    [
        ({}, (1, [2]), [1, (2,)], True),
        ({"strict_types": True}, (1, 2), [1, 2], False),
        ({"strict_types": True}, 1, True, False),
        ({}, 0.3, 0.1 + 0.2, True),
        ({}, 0.3, 0.3001, False),
        ({}, 10**20 + 1, 1e20, False),
        ({}, math.nan, math.nan, True),
        ({}, 0.5, Fraction(1, 2), True),
        ({}, 1.0, 10**400, False),
        ({}, [1], {1}, False),
        ({}, "1", 1, False),
        ({}, None, wire.Opaque("None"), False),
        ({"absolute": 0.01}, {"a": [1.0]}, {"a": [1.005]}, True),
        ({"absolute": 0.01}, [1.0], [1.02], False),
        ({"relative": 0.01}, 1000.0, 1005, True),
        ({"relative": 0.5}, 10, 11, True),
        ({"any_order": True}, [{1}, {2, 3}, {"a": 1}], [{"a": 1}, {3, 2}, {1}], True),
        ({"any_order": True}, [1, 2, 2], [2, 1, 2], True),
        ({"any_order": True}, [1, 2, 2], [2, 1, 1], False),
        ({"any_order": True}, [(1, 2)], [(2, 1)], False),
        ({"any_order": True}, [1, "a", None], {None, 1, "a"}, True),
        ({"any_order": True, "absolute": 0.1}, [1.0, 1.1], [1.05, 0.95], True),
    ],
)
def test_comparison(options, expected, returned, matches):
    assert Comparison(**options).matches(expected, returned) is matches


def test_values_are_shown_as_python():
    value = [(1,), {"b", "a"}, {1: math.inf}, set()]
    assert show(value) == "[(1,), {'a', 'b'}, {1: float('inf')}, set()]"
    assert show(list(range(10**5)), 10) == "[0, 1, 2,  ..."
    assert "thousands of digits" in show(10**5000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_is_read_in_any_common_encoding(encoding):
    assert decode_text("café = 1\r\nx\r".encode(encoding)) == "café = 1\nx\n"


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2J\0\u202e\ud800\n") == "a\\x1b[2J\\x00\\u202e\\ud800\n"
