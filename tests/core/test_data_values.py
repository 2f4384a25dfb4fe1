"""Data crosses the pipe as what it is, and compares as pandas would compare it."""

import json
import random
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag, IntEnum, auto
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from grader.core.values import wire
from grader.core.values.compare import Comparison
from grader.core.values.rebuild import rebuild
from grader.core.values.show import show
from grader.core.values.table_view import tables_of

pytestmark = pytest.mark.slow


class Suit(Enum):
    HEARTS = "h"
    SPADES = "s"


class Level(IntEnum):
    LOW = 1


class Mode(Flag):
    READ = auto()
    WRITE = auto()


@dataclass(frozen=True, slots=True)
class Card:
    suit: Suit
    worth: float
    note: str = field(default="", compare=False)


def sent(value):
    return json.loads(json.dumps(wire.encode(value), allow_nan=False))


def real(message):
    return wire.decode(message, finish=lambda part: rebuild(part, lambda _, n: globals().get(n)))


def plain(value):
    return wire.decode(sent(value))


TRIPS = pd.DataFrame(
    {
        "town": ["Ayr", "Bath", None, "Ayr"],
        "km": [1.5, np.nan, 3.0, np.inf],
        "seats": pd.array([1, None, 3, 4], dtype="Int64"),
        "on": pd.to_datetime(["2024-01-31", None, "2024-03-01", "2024-03-02"]),
        "size": pd.Categorical(list("slls"), list("sml"), ordered=True),
        "mixed": [1, "a", Decimal("0.1"), (1, 2)],
        "small": np.array([1, 2, 3, 4], "uint8"),
        "late": [True, False, True, True],
    }
)
HOURS = pd.date_range("2024-10-27", periods=4, freq="h", tz="Europe/London")
TABLES = [
    TRIPS,
    TRIPS.iloc[::-2],
    TRIPS.iloc[:0],
    TRIPS[[]],
    TRIPS[["km", "km"]],
    TRIPS[["small"]].describe(),
    TRIPS.groupby(["town", "size"], observed=True).agg({"km": ["min", "max"]}),
    TRIPS.town.value_counts(dropna=False),
    TRIPS.on - TRIPS.on.min(),
    TRIPS.on.dt.to_period("M"),
    TRIPS.on.dt.date,
    pd.cut(TRIPS.small, 2).value_counts(),
    pd.Series(HOURS, HOURS),
    pd.Series(["a"], dtype=object),
    pd.DataFrame(),
]


@pytest.mark.parametrize("table", TABLES, ids=range(len(TABLES)))
def test_a_table_comes_back_as_it_was(table):
    same = pd.testing.assert_series_equal if table.ndim == 1 else pd.testing.assert_frame_equal
    same(real(sent(table)), table, check_exact=True)
    assert Comparison(strict_types=True).matches(plain(table), plain(table.copy()))


@pytest.mark.parametrize(
    "array",
    [
        np.arange(12, dtype="int16").reshape(2, 3, 2),
        np.array([0.1, np.nan], "float32"),
        np.zeros((0, 3)),
        np.array([1j]),
        np.array(["a", "bcd"]),
        np.array(["2024-02-29", "NaT"], "datetime64[D]"),
        np.array(["2024-02-29T01:02"], "datetime64[ns]"),
        np.array([[1], [2, 3]], object),
    ],
    ids=str,
)
def test_an_array_comes_back_as_it_was(array):
    np.testing.assert_array_equal(real(sent(array)), array, strict=True)


@pytest.mark.parametrize(
    "value",
    [
        date(2024, 2, 29),
        time(1, 2, 3, 4),
        timedelta(-1, 2, 3),
        datetime(2024, 1, 1, tzinfo=UTC),
        datetime(2024, 10, 27, 1, 30, tzinfo=ZoneInfo("Europe/London"), fold=1),
        Decimal("1.10"),
        Fraction(1, 3),
        Level.LOW,
        Mode.READ | Mode.WRITE,
        Mode(0),
        {Card(Suit.HEARTS, 1.5, "worn"): [Suit.SPADES]},
        pd.Timestamp("2024-01-01 12:00"),
        pd.NA,
        pd.Index(["a"], name="n"),
    ],
    ids=repr,
)
def test_a_value_comes_back_as_it_was(value):
    assert repr(real(sent(value))) == repr(value)


def test_a_class_that_is_not_at_hand_is_made_up():
    card = wire.decode(sent(Card(Suit.HEARTS, 2)), finish=lambda p: rebuild(p, lambda *_: None))
    assert (card.suit.name, card.suit.value, card.worth) == ("HEARTS", "h", 2)


FRAME = pd.DataFrame({"a": [1, 2, 2], "b": [0.5, np.nan, 1.5]})
SHUFFLED = FRAME.iloc[[2, 0, 1]]
COUNTS = pd.Series([7, 7, 9]).value_counts()
YEARS = pd.DataFrame({2020: [1.0], 2021: [2.0]})
QUARTILES = pd.Series([1.0, 2.0], [0.25, 0.75])
SIZES = TRIPS["size"]


@pytest.mark.parametrize(
    ("options", "expected", "returned", "matches"),
    [
        ({}, FRAME, FRAME.astype("Float64"), True),
        ({"strict_types": True}, FRAME, FRAME.astype(float), False),
        ({}, FRAME, type("Own", (pd.DataFrame,), {})(FRAME), True),
        ({}, FRAME, FRAME.fillna(0), False),
        ({}, FRAME, FRAME[["b", "a"]], False),
        ({}, FRAME, FRAME[:2], False),
        ({}, FRAME, FRAME.to_numpy(), False),
        ({}, FRAME[["a"]], FRAME.a, False),
        ({}, FRAME, FRAME + 0.001, False),
        ({"absolute": 0.01}, FRAME, FRAME + 0.001, True),
        ({"absolute": 1}, FRAME, FRAME.set_axis([1, 2, 3]), False),
        ({"absolute": 1}, YEARS, YEARS.set_axis([2021, 2022], axis=1), False),
        ({"absolute": 1}, YEARS.stack(), YEARS.set_axis([1]).stack(), False),
        ({"absolute": 0.1, "any_order": True}, QUARTILES, QUARTILES.set_axis([0.3, 0.8]), False),
        ({}, QUARTILES.set_axis([0.3, 1]), QUARTILES.set_axis([0.1 + 0.2, 1]), True),
        ({}, pd.Series(HOURS), pd.Series(HOURS.tz_convert("UTC")), False),
        ({}, pd.Series(1, HOURS), pd.Series(1, HOURS.tz_convert("UTC")), False),
        ({}, HOURS[0], HOURS[0].tz_convert("UTC"), True),
        ({"strict_types": True}, HOURS[0], HOURS[0].tz_convert("UTC"), False),
        ({}, SIZES, SIZES.astype(str), True),
        ({"strict_types": True}, SIZES, SIZES.cat.as_unordered(), False),
        ({"strict_types": True}, SIZES, SIZES.cat.reorder_categories(list("lms")), False),
        ({}, {"a": 2, np.nan: 1}, {np.nan: 1, "a": 2}, True),
        ({}, {("a", np.nan): 1}, {("a", np.nan): 2}, False),
        ({}, FRAME, SHUFFLED, False),
        ({"any_order": True}, FRAME, SHUFFLED, True),
        ({"any_order": True}, SHUFFLED, FRAME, True),
        (
            {"any_order": True, "absolute": 0.01},
            FRAME,
            SHUFFLED.reset_index(drop=True) + 1e-3,
            True,
        ),
        ({"any_order": True}, FRAME, FRAME.iloc[[0, 1, 1]], False),
        ({"any_order": True}, FRAME, FRAME.assign(a=[2, 2, 1]), False),
        ({"any_order": True}, [FRAME], [SHUFFLED], False),
        ({"any_order": True}, COUNTS, COUNTS[::-1].rename("n"), True),
        ({"any_order": True}, COUNTS, COUNTS.set_axis([9, 7]), False),
        ({"strict_types": True}, np.array([[1, 2]]), [[1, 2]], True),
        ({"strict_types": True}, [1.0], np.array([1]), False),
        ({}, np.array([1, 2]), np.array([[1], [2]]), False),
        ({}, date(2024, 1, 1), "2024-01-01", False),
        ({}, datetime(2024, 1, 1), pd.Timestamp("2024-01-01"), True),
        ({}, Level.LOW, 1, True),
        ({}, Suit.HEARTS, "h", False),
        ({}, Suit.HEARTS, Suit.SPADES, False),
        ({}, Card(Suit.HEARTS, 0.3, "a"), Card(Suit.HEARTS, 0.1 + 0.2, "b"), True),
        ({}, Card(Suit.HEARTS, 1), Card(Suit.SPADES, 1), False),
        ({}, Card(Suit.HEARTS, 1), (Suit.HEARTS, 1, ""), False),
    ],
)
def test_comparison(options, expected, returned, matches):
    comparison, pair = Comparison(**options), (plain(expected), plain(returned))
    assert comparison.matches(*pair) is matches
    assert not (matches and tables_of(*pair, comparison))


def test_tables_are_equal_just_when_pandas_says_so():
    chance = random.Random(0)

    def frame():
        rows = [[chance.choice([1.0, np.nan]), chance.choice("ab")] for _ in range(2)]
        return pd.DataFrame(rows)

    for _ in range(40):
        one, other = frame(), frame()
        in_order = [each.sort_values([0, 1], ignore_index=True) for each in (one, other)]
        for any_order, same in (False, one.equals(other)), (True, in_order[0].equals(in_order[1])):
            comparison = Comparison(any_order=any_order)
            assert comparison.matches(plain(one), plain(other)) is same
            assert (tables_of(plain(one), plain(other), comparison) is None) is same


def test_the_first_differing_cell_is_marked_however_deep_it_lies():
    wide = pd.DataFrame(np.zeros((500, 12)), columns=list("abcdefghijkl"))
    wrong = wide.copy()
    wrong.loc[[321, 400], "h"] = 1e-7
    tables = tables_of(plain((0, wide)), plain((0, wrong)), Comparison())
    row, column = tables.returned.marked
    rows = tables.returned.rows
    assert (rows[row][0], rows[0][column], rows[row][column]) == ("321", "h", "1e-07")
    assert (len(rows), len(rows[0])) == (8, 8)
    assert tables.note == "This is the item at index 1. They first differ in row `321`, column `h`."


@pytest.mark.parametrize(
    ("returned", "note"),
    [
        (FRAME.rename(columns={"b": "B"}), "lacks the column `b`. Yours also has the column `B`"),
        (FRAME[["b", "a"]], "columns are right, but in another order"),
        (SHUFFLED, "rows are right, but in another order"),
        (FRAME.set_axis(list("xyz")), "look at the index"),
        (FRAME[:1], "Yours has 1 row, not 3"),
        (FRAME[1:], "The marked row is missing"),
        (FRAME[[]], "lacks the column `a`, `b`"),
        (FRAME.a, "a Series"),
    ],
)
def test_the_note_says_what_is_wrong(returned, note):
    assert note in tables_of(plain(FRAME), plain(returned), Comparison()).note


def test_a_damaged_message_is_decoded_or_refused():
    chance = random.Random(0)
    junk = [None, -1, 10**12, "", "__class__", "U999999999", [], [[]], {"tuple": []}, 1.5, True]
    sound = [TRIPS[:2], TABLES[6], np.eye(2), Card(Suit.HEARTS, 1), HOURS[0], Mode.READ]

    def damage(part):
        places = list(part) if isinstance(part, dict) else range(len(part))
        place = chance.choice(places)
        if isinstance(part[place], list | dict) and part[place] and chance.random() < 0.8:
            damage(part[place])
        else:
            part[place] = chance.choice(junk)

    for _ in range(300):
        message = sent(value := chance.choice(sound))
        damage(message)
        with suppress(wire.WireError):
            decoded = wire.decode(message)
            show(decoded)
            for comparison in Comparison(), Comparison(True, True, 0.1):
                tables_of(plain(value), decoded, comparison)
            real(message)


def test_a_vast_table_is_refused_before_it_is_copied():
    with pytest.raises(wire.WireError, match="more than 1,000,000 items"):
        wire.encode(pd.DataFrame(np.zeros((600_000, 2))))


def test_a_long_double_is_a_float():
    assert plain([np.longdouble(1.5), np.array([2j], np.clongdouble)]) == [1.5, [2j]]
