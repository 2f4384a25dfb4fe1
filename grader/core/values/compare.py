"""Whether a returned value counts as the expected one."""

from collections.abc import Collection, Iterable
from datetime import date, datetime, timedelta
from fractions import Fraction
from math import nan
from numbers import Number
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace

from grader.core.values.data import Array, Column, Instance, Labels, Member, Table
from grader.core.values.pairing import can_pair
from grader.core.values.tables import Difference, aligned, first_difference
from grader.core.values.tolerance import is_within
from grader.core.values.wire import Generated, Stream, Unlisted

# Enough to forgive the order in which floats were added, and nothing else.
ROUNDING = 1e-9
NOISE = 1e-12
"""What may stand for a zero, of which no share can be taken."""
_SEQUENCES = (list, tuple)
_SETS = (set, frozenset)


class Comparison(Struct, frozen=True):
    strict_types: bool = False
    any_order: bool = False
    absolute: float | None = None
    relative: float | None = None
    ignore: tuple[str, ...] = ()
    """What does not count in a table."""
    items_only: bool = False
    """Takes a generator, range, deque or view for a list, and leaves out an empty array's shape."""

    def matches(self, expected: Any, returned: Any) -> bool:
        """Compares two values.

        `any_order` is for the outermost collection, or a table's rows: a tour's order matters.
        """
        if isinstance(expected, Table) and isinstance(returned, Table):
            return self.difference(*aligned(expected, returned, self.ignore)) is None
        if self.any_order and isinstance(expected, _SEQUENCES + _SETS):
            return (
                isinstance(returned, _SEQUENCES + _SETS)
                and self._types_agree(expected, returned)
                and self._paired(expected, returned)
            )
        return self._equal(expected, returned)

    def difference(self, expected: Table, returned: Table) -> Difference | None:
        """Finds where two tables first differ, once they are `aligned`."""
        paired = self._paired if self.any_order else None
        return first_difference(expected, returned, self._equal, paired, self.strict_types)

    def _types_agree(self, expected: Any, returned: Any) -> bool:
        if self.items_only:
            if isinstance(returned, Unlisted) and not isinstance(returned, Generated):
                returned = []
        elif is_no_list(expected, returned):
            return False
        elif isinstance(expected, Array) and isinstance(returned, Array):
            return expected.shape == returned.shape
        return not self.strict_types or _type_of(expected) is _type_of(returned)

    def _equal(self, expected: Any, returned: Any) -> bool:
        if type(expected) is int is type(returned) and not (self.absolute or self.relative):
            return expected == returned
        if not self._types_agree(expected, returned):
            return False
        if isinstance(expected, _SEQUENCES):
            return (
                isinstance(returned, _SEQUENCES)
                and len(expected) == len(returned)
                and all(map(self._equal, expected, returned))
            )
        if isinstance(expected, _SETS):
            return isinstance(returned, _SETS) and self._paired(expected, returned)
        if isinstance(expected, dict):
            return isinstance(returned, dict) and self._same_items(expected, returned)
        if isinstance(expected, Table) and isinstance(returned, Table):
            return replace(self, any_order=False).matches(expected, returned)
        if isinstance(expected, Instance) and isinstance(returned, Instance):
            return expected.kind == returned.kind and self._same_items(
                expected.compared, returned.compared
            )
        if self.strict_types and isinstance(expected, datetime) and expected == returned:
            return bool(expected.utcoffset() == returned.utcoffset())
        if expected == returned:
            return True
        both_numbers = isinstance(expected, Number) and isinstance(returned, Number)
        return both_numbers and self._close(expected, returned)

    def _same_items(self, expected: dict[Any, Any], returned: dict[Any, Any]) -> bool:
        if expected.keys() != returned.keys():
            expected, returned = _with_one_nan(expected), _with_one_nan(returned)
            if expected.keys() != returned.keys():
                return False
        # To a dictionary, `1`, `1.0` and `True` are one key.
        if self.strict_types and not self._paired(expected, returned):
            return False
        return all(self._equal(value, returned[key]) for key, value in expected.items())

    def _close(self, expected: Any, returned: Any) -> bool:
        if isinstance(expected, bool) or isinstance(returned, bool):
            return False  # No tolerance makes False nearly True.
        if self.absolute is not None or self.relative is not None:
            return is_within(expected, returned, self.absolute or 0, self.relative or 0)
        if isinstance(expected, float | complex):
            return is_within(expected, returned, 0 if expected else NOISE, ROUNDING)
        return False

    def _paired(self, expected: Collection[Any], returned: Collection[Any]) -> bool:
        if len(expected) != len(returned):
            return False
        # Sorting nearly always brings partners together.
        wanted, given = sorted(expected, key=_order), sorted(returned, key=_order)
        unequal = (pair for pair in zip(wanted, given, strict=True) if not self._equal(*pair))
        if (pair := next(unequal, None)) is None:
            return True
        # Most wrong answers lack an item, or have one that is not wanted at all.
        if not any(self._equal(pair[0], item) for item in given):
            return False
        if not any(self._equal(item, pair[1]) for item in wanted):
            return False
        absolute, relative = self.absolute or 0, self.relative or 0
        if self.absolute is None and self.relative is None:
            absolute, relative = NOISE, ROUNDING
        return can_pair(wanted, given, self._equal, absolute, relative)


def unlisted_in(expected: Any, returned: Any) -> Unlisted | None:
    """Finds a generator, range, deque or view that stands where a list or a tuple is expected."""
    if is_no_list(expected, returned):
        return cast(Unlisted, returned)
    if isinstance(expected, Instance) and isinstance(returned, Instance):
        expected, returned = expected.compared, returned.compared
    pairs: Iterable[tuple[Any, Any]] = ()
    if isinstance(expected, dict) and isinstance(returned, dict):
        pairs = ((value, returned.get(key)) for key, value in expected.items())
    elif isinstance(expected, _SEQUENCES) and isinstance(returned, _SEQUENCES):
        pairs = zip(expected, returned, strict=False)
    found = (unlisted_in(*pair) for pair in pairs)
    return next((part for part in found if part is not None), None)


def is_no_list(expected: Any, returned: Any) -> bool:
    """Returns True if a list or a tuple is expected, and `returned` only has items like one."""
    is_list = isinstance(expected, _SEQUENCES) and not isinstance(expected, Unlisted)
    return is_list and isinstance(returned, Unlisted) and not isinstance(returned, Stream)


def _with_one_nan(items: dict[Any, Any]) -> dict[Any, Any]:
    """Makes the same object of each `nan` among the keys, since only that finds it again."""

    def shared(key: Any) -> Any:
        if type(key) is tuple:
            return tuple(map(shared, key))
        return nan if isinstance(key, float) and key != key else key

    merged = {shared(key): value for key, value in items.items()}
    return merged if len(merged) == len(items) else items


def _type_of(value: object) -> type:
    """Returns a value's type. Even under `strict_types`, an array is a list."""
    if isinstance(value, Generated):
        return Generated
    return list if isinstance(value, Array | Column | Labels) else type(value)


def _order(value: Any) -> tuple[int, Any]:
    if isinstance(value, int | float | Fraction) and value == value:  # `nan` has no place.
        return 0, value
    if isinstance(value, _SEQUENCES):
        return 1, [_order(item) for item in value]
    if isinstance(value, _SETS):
        return 3, sorted(map(_order, value))
    if isinstance(value, dict):
        return 4, sorted(map(_order, value.items()))
    if isinstance(value, Instance):
        return 5, (value.kind, _order(value.compared))
    return 2, value if isinstance(value, str) else repr(value)


def kind_of(value: object) -> str:
    """Names a value's type in a beginner's words."""
    if isinstance(value, Table):
        return "a Series" if value.is_series else "a DataFrame"
    if isinstance(value, Instance | Member):
        return f"a `{value.kind}`"
    if isinstance(value, Unlisted):
        return value.name
    names = {
        date: "a date",
        datetime: "a datetime",
        timedelta: "a timedelta",
        bool: "True or False",
        int: "a whole number",
        float: "a float",
        str: "a string",
        list: "a list",
        tuple: "a tuple",
        dict: "a dictionary",
        set: "a set",
        type(None): "None",
    }
    return names.get(_type_of(value), "an object")
