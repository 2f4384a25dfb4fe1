"""Makes a real array, table, dataclass or enum from its stand-in in `data.py`.

A stand-in may have come from a student's worker. So nothing in one is imported, called or opened by
name: a dtype must be one of those listed here, and the caller says where classes may be found.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from math import prod
from typing import Any

from grader.core.values.data import Array, Column, Data, Instance, Labels, Member, Scalar, Table

FindClass = Callable[[str, str], type | None]
"""Takes the name of a module and of a class."""

MADE_HERE = __name__
"""The module of a class that had to be made up, because no class of its name was found."""

_NUMPY_DTYPE = re.compile(
    r"bool|u?int\d\d?|(float|complex)\d+|str|bytes|(datetime|timedelta)64\[\w+\]"
)
_PANDAS_DTYPE = re.compile(
    _NUMPY_DTYPE.pattern + r"|U?Int\d\d?|Float\d\d|boolean|string|period\[[\w-]+\]"
    r"|datetime64\[\w+, (?!dateutil/)\w[\w/+:-]*\]|interval\[\w+, \w+\]"
)
_MAX_CHARACTERS = 50_000_000
"""In an array of strings, each takes the room of the longest."""


def rebuild(value: Data, find_class: FindClass) -> Any:
    """Rebuilds one value, whose own items have been rebuilt already."""
    if isinstance(value, Array):
        return _array(value)
    if isinstance(value, Instance):
        return _instance(value, find_class(value.module, value.kind))
    if isinstance(value, Member):
        return _member(value, find_class(value.module, value.kind))
    pandas = import_module("pandas")
    if isinstance(value, Table):
        return _table(value, pandas)
    if isinstance(value, Labels):
        return _index(value, pandas)
    if isinstance(value, Column):
        return _column(value, pandas).array
    made = getattr(pandas, value.kind)
    return made if value.kind in Scalar.MISSING else made(*value.args)


def _array(value: Array) -> Any:
    numpy = import_module("numpy")
    items: list[Any] = value
    for _ in value.shape[1:]:
        items = [item for row in items for item in row]
    if not _NUMPY_DTYPE.fullmatch(value.dtype):
        return numpy.fromiter(items, object, len(items)).reshape(value.shape)
    is_text = value.dtype in ("str", "bytes")
    if is_text and max(map(len, map(str, items)), default=0) * prod(value.shape) > _MAX_CHARACTERS:
        raise ValueError("its strings take too much room")
    return numpy.array(items, value.dtype).reshape(value.shape)


def _column(column: Column, pandas: Any) -> Any:
    """Returns a Series, which unlike an array keeps `object` from being inferred away."""
    if column.categories is not None:
        categories = pandas.Index(_column(column.categories, pandas))
        return pandas.Series(pandas.Categorical(list(column), categories, column.ordered))
    if _PANDAS_DTYPE.fullmatch(column.dtype) and column.dtype != "bytes":
        # A bundle may be run with a pandas that lacks this dtype.
        with suppress(TypeError, ValueError):
            return pandas.Series(list(column), dtype=_dtype_here(column.dtype, pandas))
    return pandas.Series(list(column), dtype=object)


def _dtype_here(dtype: str, pandas: Any) -> str:
    # Before pandas 3, `str` would turn each missing value into the word "nan".
    return "object" if dtype == "str" and int(pandas.__version__.split(".")[0]) < 3 else dtype


def _index(labels: Labels, pandas: Any) -> Any:
    if len(labels.levels) > 1:
        levels = [_column(level, pandas) for level in labels.levels]
        return pandas.MultiIndex.from_arrays(levels, names=labels.names)
    (level,), (name,) = labels.levels, labels.names
    if level.dtype == Labels.RANGE:
        start = level[0] if level else 0
        step = level[1] - start if len(level) > 1 else 1
        return pandas.RangeIndex(start, start + step * len(level), step, name=name)
    values = _column(level, pandas)
    index = pandas.Index(values, dtype=values.dtype, name=name)
    if labels.frequency and isinstance(index, pandas.DatetimeIndex | pandas.TimedeltaIndex):
        with suppress(ValueError):  # Such as custom business days, whose name leaves out holidays.
            index.freq = labels.frequency
    return index


def _table(table: Table, pandas: Any) -> Any:
    columns = [_column(column, pandas) for column in table.columns]
    if table.is_series:
        made = columns[0]
        made.name = table.headings[0]
    else:
        made = pandas.DataFrame(dict(enumerate(columns)), index=range(len(table.index)))
        made.columns = _index(table.headings, pandas)
    made.index = _index(table.index, pandas)
    return made


def _instance(value: Instance, kind: Any) -> Any:
    if not hasattr(kind, "__dataclass_fields__"):
        kind = made_dataclass(value.kind, tuple(value.fields), tuple(value.ignored))
    instance = object.__new__(kind)
    fill_in(instance, value.fields)
    return instance


def fill_in(instance: Any, fields: dict[str, Any]) -> None:
    """Sets a dataclass's fields, even if it is frozen."""
    for name, field in fields.items():
        with suppress(AttributeError):  # With `slots=True`, there is no room for a stranger.
            object.__setattr__(instance, name, field)


@lru_cache(maxsize=256)
def made_dataclass(kind: str, names: tuple[str, ...], ignored: tuple[str, ...] = ()) -> type:
    from dataclasses import field, make_dataclass

    fields = [(name, object, field(compare=name not in ignored)) for name in names]
    made = make_dataclass(kind, fields, unsafe_hash=True)
    made.__module__ = MADE_HERE
    return made


def _member(value: Member, kind: Any) -> Any:
    members = getattr(kind, "__members__", {})
    first, *others = value.name.split("|")
    if all(name in members for name in (first, *others)):
        member = members[first]
        for name in others:
            member |= members[name]
        return member
    if members and not value.name:
        return kind(value.value)  # No flag is set.
    made = _enum(value.kind, value.name or "NONE", repr(value.value))
    if not made:
        from enum import Enum

        mixed_in = type(value.value) if value.is_plain else None
        create: Any = Enum
        members = {value.name or "NONE": value.value}
        made += create(value.kind, members, type=mixed_in, module=MADE_HERE).__members__.values()
    return made[0]


@lru_cache(maxsize=1024)
def _enum(kind: str, name: str, value: str) -> list[Any]:
    """Holds the one member that is made for these, so that it `is` itself the next time."""
    return []
