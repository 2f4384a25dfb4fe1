"""Reads a real array, table, dataclass or enum into its stand-in from `data.py`.

Libraries are looked up and never imported: one that was never loaded has no instances.
"""

import sys
from collections.abc import Callable
from typing import Any

from grader.core.values.data import (
    KINDS,
    Array,
    Column,
    Data,
    Instance,
    Labels,
    Member,
    Scalar,
    Table,
)


def describe(value: Any, require_room: Callable[[int], None]) -> Data | None:
    """Returns None for any other value. `require_room` is told the size before it is copied."""
    kind = type(value)
    if kind in KINDS:
        return value  # type: ignore[no-any-return]
    if is_member(value):
        is_plain = isinstance(value, int | float | str)
        return Member(kind.__module__, kind.__name__, value.name or "", is_plain, value.value)
    if is_instance(value):
        return _instance(value)
    if is_array(value):
        require_room(value.size)
        return _array(value)
    if is_table(value) or kind.__module__.partition(".")[0] == "pandas":
        return _from_pandas(value, sys.modules["pandas"], require_room)
    return None


def is_member(value: object) -> bool:
    enum = sys.modules.get("enum")
    return isinstance(type(value), getattr(enum, "EnumType", ()))


def is_instance(value: object) -> bool:
    """Returns True for an instance of a dataclass that is not also a list or a dict."""
    kind = type(value)
    return hasattr(kind, "__dataclass_fields__") and not issubclass(kind, list | tuple | dict | set)


def is_array(value: Any) -> bool:
    """Returns True for an ordinary array. Masked arrays, matrices and records go as lists."""
    ndarray = getattr(sys.modules.get("numpy"), "ndarray", None)
    return type(value) is ndarray and value.ndim > 0 and value.dtype.kind in "biufcUSOMmT"


def is_table(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    kinds = getattr(pandas, "DataFrame", ()), getattr(pandas, "Series", ())
    return issubclass(type(value), kinds)


def numpy_items(value: Any) -> Any:
    """Does as `tolist`, which would give times in nanoseconds as whole numbers."""
    if value.dtype.name in ("datetime64[ns]", "timedelta64[ns]"):
        value = value.astype(value.dtype.name.replace("[ns]", "[us]"))
    elif value.dtype.char in ("g", "G"):  # Python has no long double.
        value = value.astype(float if value.dtype.char == "g" else complex)
    return value.tolist()


def _array(value: Any) -> Array:
    dtype = {"U": "str", "T": "str", "S": "bytes"}.get(value.dtype.kind, value.dtype.name)
    return Array(dtype, value.shape, numpy_items(value))


def _instance(value: Any) -> Instance:
    from dataclasses import fields

    kind = type(value)
    declared = [field for field in fields(value) if hasattr(value, field.name)]
    values = {field.name: getattr(value, field.name) for field in declared}
    ignored = [field.name for field in declared if not field.compare]
    return Instance(kind.__module__, kind.__name__, values, ignored)


def _from_pandas(value: Any, pandas: Any, require_room: Callable[[int], None]) -> Data | None:
    if is_table(value):
        require_room(value.size + len(value))
        if isinstance(value, pandas.Series):
            name = Labels([None], [Column("object", [value.name])])
            return Table(True, _labels(value.index), name, [_column(value)])
        columns = [_column(column) for _, column in value.items()]
        return Table(False, _labels(value.index), _labels(value.columns), columns)
    if isinstance(value, pandas.Index):
        require_room(len(value))
        return _labels(value)
    if isinstance(value, pandas.api.extensions.ExtensionArray):
        require_room(len(value))
        return _column(value)
    return _scalar(value, pandas)


def _scalar(value: Any, pandas: Any) -> Scalar | None:
    if value is pandas.NA:
        return Scalar("NA")
    if value is pandas.NaT:
        return Scalar("NaT")
    if isinstance(value, pandas.Timestamp):
        return Scalar("Timestamp", value.to_pydatetime(warn=False))
    if isinstance(value, pandas.Timedelta):
        return Scalar("Timedelta", value.to_pytimedelta())
    if isinstance(value, pandas.Interval):
        return Scalar("Interval", value.left, value.right, value.closed)
    if isinstance(value, pandas.Period):
        return Scalar("Period", str(value), value.freqstr)
    return None


def _column(values: Any) -> Column:
    dtype = values.dtype
    if dtype.name == "category":
        return Column("category", values.tolist(), _column(dtype.categories), bool(dtype.ordered))
    return Column(str(dtype), values.tolist())


def _labels(index: Any) -> Labels:
    if isinstance(index, sys.modules["pandas"].RangeIndex):
        return Labels([index.name], [Column(Labels.RANGE, index.tolist())])
    levels = [_column(index.get_level_values(level)) for level in range(index.nlevels)]
    return Labels(list(index.names), levels, getattr(index, "freqstr", None) or "")
