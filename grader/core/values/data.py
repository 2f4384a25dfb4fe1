"""Arrays, tables, dataclasses and enums, held without the libraries and classes that made them.

The trusted process compares and shows these, so marking a pandas lab does not import pandas there.
Each is sent as its `parts`, and `from_parts` checks whatever a worker sent. `describe.py` makes one
from the real thing, and `rebuild.py` does the reverse.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeAlias

_ITEMS_SHOWN = 1000


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("its parts do not fit together")


def _require_text(*parts: object) -> None:
    _require(all(type(part) is str for part in parts))


def _listed(items: Sequence[Any]) -> str:
    def shown(item: Any) -> str:
        is_finite = not isinstance(item, float) or item - item == 0
        return repr(item) if is_finite else f"float('{item}')"

    more = ", ..." if len(items) > _ITEMS_SHOWN else ""
    return f"[{', '.join(map(shown, items[:_ITEMS_SHOWN]))}{more}]"


class Array(list[Any]):
    """A NumPy array, as nested lists. It equals the list of the same items."""

    tag = "array"

    def __init__(self, dtype: str, shape: Sequence[int], items: Iterable[Any]) -> None:
        super().__init__(items)
        self.dtype, self.shape = dtype, tuple(shape)

    def parts(self) -> list[Any]:
        return [self.dtype, list(self.shape), list(self)]

    @classmethod
    def from_parts(cls, dtype: str, shape: list[int], items: list[Any]) -> Self:
        _require_text(dtype)
        _require(type(items) is list and 0 < len(shape) <= 32)
        level = [items]
        for length in shape:
            _require(type(length) is int and length >= 0)
            _require(all(type(row) is list and len(row) == length for row in level))
            level = [item for row in level for item in row]
        return cls(dtype, shape, items)


class Column(list[Any]):
    """The values of one column of a table, or a pandas array on its own."""

    tag = "column"

    def __init__(
        self,
        dtype: str,
        items: Iterable[Any],
        categories: "Column | None" = None,
        ordered: bool = False,
    ) -> None:
        super().__init__(items)
        self.dtype, self.categories, self.ordered = dtype, categories, ordered

    def parts(self) -> list[Any]:
        if self.categories is None:
            return [self.dtype, list(self)]
        return [self.dtype, list(self), self.categories.parts(), self.ordered]

    @classmethod
    def from_parts(
        cls, dtype: str, items: list[Any], categories: Any = None, ordered: bool = False
    ) -> Self:
        _require_text(dtype)
        _require(type(items) is list)
        return cls(dtype, items, categories and cls.from_parts(*categories), bool(ordered))

    def taken(self, places: Iterable[int]) -> "Column":
        """Returns the values at these places, which need no longer make a range."""
        dtype = "int64" if self.dtype == Labels.RANGE else self.dtype
        return Column(dtype, [self[place] for place in places], self.categories, self.ordered)


class Labels(list[Any]):
    """A pandas index. With several levels, each label is a tuple."""

    tag = "labels"
    RANGE = "range"
    """The dtype of a `RangeIndex`."""

    def __init__(self, names: list[Any], levels: list[Column], frequency: str = "") -> None:
        super().__init__(levels[0] if len(levels) == 1 else zip(*levels, strict=True))
        self.names, self.levels, self.frequency = names, levels, frequency

    def parts(self) -> list[Any]:
        return [self.names, [level.parts() for level in self.levels], self.frequency]

    @classmethod
    def from_parts(cls, names: list[Any], levels: list[Any], frequency: str) -> Self:
        _require_text(frequency)
        _require(type(names) is list and len(names) == len(levels) > 0)
        return cls(names, [Column.from_parts(*level) for level in levels], frequency)

    @classmethod
    def numbered(cls, count: int) -> Self:
        return cls([None], [Column(cls.RANGE, range(count))])

    def taken(self, places: Sequence[int]) -> "Labels":
        return Labels(self.names, [level.taken(places) for level in self.levels])

    @property
    def are_numbers(self) -> bool:
        """Returns True if the labels are unnamed whole numbers, as pandas gives rows unasked."""
        return self.names == [None] and all(type(label) is int for label in self)

    @property
    def are_positions(self) -> bool:
        return self.are_numbers and self == list(range(len(self)))


class Table:
    """A pandas DataFrame, or a Series: one column, whose label is its name."""

    tag = "table"

    def __init__(
        self, is_series: bool, index: Labels, headings: Labels, columns: list[Column]
    ) -> None:
        self.is_series, self.index = is_series, index
        self.headings, self.columns = headings, columns

    def parts(self) -> list[Any]:
        columns = [column.parts() for column in self.columns]
        return [self.is_series, self.index.parts(), self.headings.parts(), columns]

    @classmethod
    def from_parts(cls, is_series: bool, index: Any, headings: Any, columns: list[Any]) -> Self:
        labels = Labels.from_parts(*index), Labels.from_parts(*headings)
        table = cls(bool(is_series), *labels, [Column.from_parts(*column) for column in columns])
        _require(len(table.headings) == len(columns) and (len(columns) == 1 or not is_series))
        _require(all(len(column) == len(table.index) for column in table.columns))
        return table

    def __repr__(self) -> str:
        index = "" if self.index.are_positions else f", index={_listed(self.index)}"
        if self.is_series:
            return f"pd.Series({_listed(self.columns[0])}{index})"
        pairs = zip(self.headings[:_ITEMS_SHOWN], self.columns, strict=False)
        columns = ", ".join(f"{heading!r}: {_listed(column)}" for heading, column in pairs)
        return f"pd.DataFrame({{{columns}}}{index})"


class _Named:
    """A value that is known by its class's name, since each submission has a class of its own."""

    def parts(self) -> list[Any]:
        raise NotImplementedError

    def identity(self) -> tuple[Any, ...]:
        """Returns all that makes it equal to another."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.identity() == other.identity()

    def __hash__(self) -> int:
        return hash(self.identity())


class Instance(_Named):
    """An instance of a dataclass."""

    tag = "dataclass"

    def __init__(self, module: str, kind: str, fields: dict[str, Any], ignored: list[str]) -> None:
        """`ignored` are the fields that are declared with `compare=False`."""
        self.module, self.kind, self.fields, self.ignored = module, kind, fields, ignored

    def parts(self) -> list[Any]:
        return [self.module, self.kind, list(self.fields), self.ignored, *self.fields.values()]

    @classmethod
    def from_parts(
        cls, module: str, kind: str, names: list[str], ignored: list[str], *values: Any
    ) -> Self:
        _require_text(module, kind, *names, *ignored)
        _require(all(name.isidentifier() and not name.startswith("__") for name in names))
        return cls(module, kind, dict(zip(names, values, strict=True)), list(ignored))

    @property
    def compared(self) -> dict[str, Any]:
        return {name: value for name, value in self.fields.items() if name not in self.ignored}

    def identity(self) -> tuple[Any, ...]:
        return self.kind, self.compared

    def __hash__(self) -> int:
        # With `eq=False` it may be a key although it holds a list.
        simple = (field for field in self.compared.values() if isinstance(field, int | float | str))
        return hash((self.kind, frozenset(simple)))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.fields.items())
        return f"{self.kind}({fields})"


class Member(_Named):
    """A member of an enum. One that `is_plain`, as an `IntEnum`'s is, also equals its value."""

    tag = "enum"

    def __init__(self, module: str, kind: str, name: str, is_plain: bool, value: Any) -> None:
        self.module, self.kind, self.name = module, kind, name
        self.is_plain, self.value = is_plain, value

    def parts(self) -> list[Any]:
        return [self.module, self.kind, self.name, self.is_plain, self.value]

    @classmethod
    def from_parts(cls, module: str, kind: str, name: str, is_plain: bool, value: Any) -> Self:
        _require_text(module, kind, name)
        return cls(module, kind, name, bool(is_plain), value)

    def identity(self) -> tuple[Any, ...]:
        # A combination of flags is named in the order that they were defined in.
        return self.kind, frozenset(self.name.split("|"))

    def __repr__(self) -> str:
        if not self.name:
            return f"{self.kind}({self.value!r})"
        return " | ".join(f"{self.kind}.{name}" for name in self.name.split("|"))


class Scalar(_Named):
    """One of pandas's own single values, as its name there and the arguments that make it."""

    tag = "pandas"
    MISSING = ("NA", "NaT")
    TIMES = ("Timestamp", "Timedelta")

    def __init__(self, kind: str, *args: Any) -> None:
        self.kind, self.args = kind, args

    def parts(self) -> list[Any]:
        return [self.kind, *self.args]

    @classmethod
    def from_parts(cls, kind: str, *args: Any) -> Self:
        _require(kind in (*cls.MISSING, *cls.TIMES, "Interval", "Period"))
        return cls(kind, *args)

    def identity(self) -> tuple[Any, ...]:
        return self.kind, *self.args

    def __repr__(self) -> str:
        if self.kind in self.MISSING:
            return f"pd.{self.kind}"
        return f"pd.{self.kind}({', '.join(map(repr, self.args))})"


Data: TypeAlias = Array | Column | Labels | Table | Instance | Member | Scalar
KINDS = (Array, Column, Labels, Table, Instance, Member, Scalar)
FROM_PARTS: dict[str, Callable[..., Data]] = {kind.tag: kind.from_parts for kind in KINDS}


def simplified(value: Data) -> Any:
    """Returns the built-in value that it equals, if there is one, and otherwise itself."""
    if isinstance(value, Member) and value.is_plain:
        return value.value
    if isinstance(value, Scalar) and value.kind in Scalar.TIMES:
        return value.args[0]
    return value


def is_missing(cell: Any) -> bool:
    """Tells whether a cell is empty, in any of the ways that pandas has to say so."""
    if isinstance(cell, Scalar):
        return cell.kind in Scalar.MISSING
    return cell is None or (isinstance(cell, float) and cell != cell)
