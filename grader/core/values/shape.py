"""A value's type and size, which can be told to a student without giving the value away."""

from numbers import Number
from typing import Any, Self

from msgspec import Struct

from grader.core.values.compare import Comparison, kind_of
from grader.core.values.data import Array, Table
from grader.core.values.text import plural


class Shape(Struct, frozen=True):
    family: str
    """The same for all types that may count as equal, such as a list and a tuple."""
    kind: str
    """The type, in a beginner's words."""
    size: tuple[int, ...] = ()

    @classmethod
    def of(cls, value: Any) -> Self:
        kind = kind_of(value)
        if isinstance(value, Table):
            columns = () if value.is_series else (len(value.columns),)
            return cls(kind, kind, (len(value.index), *columns))
        if isinstance(value, Array):
            return cls("sequence", "an array", value.shape)
        if isinstance(value, list | tuple):
            return cls("sequence", kind, (len(value),))
        if isinstance(value, set | frozenset):
            return cls("set", "a set", (len(value),))
        if isinstance(value, dict):
            return cls(kind, kind, (len(value),))
        if isinstance(value, Number):
            return cls("number", kind if isinstance(value, int | float) else "a number")
        return cls(kind, kind)

    def __str__(self) -> str:
        if not self.size:
            return self.kind
        if self.kind == "a DataFrame":
            rows, columns = self.size
            return f"{self.kind} with {plural(rows, 'row')} and {plural(columns, 'column')}"
        if self.size[1:]:
            return f"{self.kind} of shape {self.size}"
        return f"{self.kind} of {plural(self.size[0], 'item')}"

    def fits(self, value: Any, comparison: Comparison) -> bool:
        """Returns False only for a value that cannot match any value of this shape."""
        other = self.of(value)
        families = {self.family, other.family}
        if len(families) > 1 and not (comparison.any_order and families == {"sequence", "set"}):
            return False
        if self.kind == other.kind:
            return self.size == other.size
        # Nested lists may stand for an array, and have only a length of their own.
        return self.size[:1] == other.size[:1]
