"""Values, calls and exceptions as a Scala student writes them."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from grader.core.values.show import Entry, Notation, in_order, show
from grader.core.values.wire import Generated
from grader.languages.signatures import ANY, Shape

_COLLECTIONS = ("List", "Vector", "Array", "Set", "Iterator")
_WORDS = {
    "ValueError": "IllegalArgumentException",
    "IndexError": "IndexOutOfBoundsException",
    "KeyError": "NoSuchElementException",
    "LookupError": "NoSuchElementException",
    "ZeroDivisionError": "ArithmeticException",
    "ArithmeticError": "ArithmeticException",
    "TypeError": "ClassCastException",
    "RuntimeError": "RuntimeException",
    "RecursionError": "StackOverflowError",
    "NotImplementedError": "???",
    "SystemExit": "sys.exit",
    "True or False": "a Boolean",
    "a float": "a Double",
    "a dictionary": "a Map",
    "a generator": "an Iterator",
    "a tuple": "a tuple or list",
    "None": "nothing",
    "print": "println",
}


class ScalaNotation(Notation):
    quote = '"'

    def __init__(self, shape: Shape = ANY, name: str = "", lists: Sequence[int] = ()) -> None:
        """For a function, `name` is the student's, and `lists` are its parameter lists' sizes."""
        self._shape, self._name, self._lists = shape, name, lists

    def _part(self, index: int) -> "ScalaNotation":
        parts = self._shape.parts
        return ScalaNotation(parts[index] if 0 <= index < len(parts) else ANY)

    def _is_tuple(self, value: Any) -> bool:
        if self._shape.kind == "Any":
            return isinstance(value, tuple) and 2 <= len(value) <= 22
        return self._shape.kind == "Tuple" and len(value) == len(self._shape.parts)

    def wrapping(self, value: Any) -> tuple[str, str, Notation]:
        if self._shape.kind == "Option" and value is not None:
            return "Some(", ")", self._part(0)
        return "", "", self

    def brackets(self, value: Any) -> tuple[str, str] | None:
        if isinstance(value, dict):
            return "Map(", ")"
        if isinstance(value, set | frozenset):
            return "Set(", ")"
        if not isinstance(value, list | tuple):
            return None
        if self._is_tuple(value):
            return "(", ")"
        natural = "Iterator" if isinstance(value, Generated) else "List"
        return f"{self._shape.kind if self._shape.kind in _COLLECTIONS else natural}(", ")"

    def entries(self, collection: Any) -> Iterator[Entry]:
        if isinstance(collection, dict):
            for key, item in collection.items():
                yield Entry(f"{show(key, notation=self._part(0))} -> ", item, self._part(1))
            return
        for index, item in enumerate(in_order(collection)):
            yield Entry("", item, self._part(index if self._shape.kind == "Tuple" else 0))

    def scalar(self, value: Any) -> str:
        kind = self._shape.kind
        if value is None:
            return "None" if kind in ("Option", "Any") else "()"
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, str):
            return repr(value) if kind == "Char" else json.dumps(value, ensure_ascii=False)
        if isinstance(value, float) and math.isnan(value):
            return "Double.NaN"
        if isinstance(value, float) and math.isinf(value):
            return "Double.PositiveInfinity" if value > 0 else "Double.NegativeInfinity"
        if isinstance(value, Decimal):
            return f'BigDecimal("{value}")'
        if isinstance(value, int) and value.bit_length() >= 32:
            digits = super().scalar(value)
            return f"{digits}L" if value.bit_length() < 64 else f'BigInt("{digits}")'
        return super().scalar(value)

    def of_argument(self, position: int) -> Notation:
        is_known = self._shape.kind == "Function" and position < len(self._shape.parts) - 1
        return self._part(position if is_known else -1)

    def of_result(self) -> Notation:
        return self._part(len(self._shape.parts) - 1)

    def call(self, function: str, positional: Sequence[str], named: Mapping[str, str]) -> str:
        rest = [*positional, *(f"{name} = {text}" for name, text in named.items())]
        text = self._name or function
        for size in self._lists[:-1]:
            text, rest = f"{text}({', '.join(rest[:size])})", rest[size:]
        return f"{text}({', '.join(rest)})"

    def word(self, python: str) -> str:
        return _WORDS.get(python, python)

    @property
    def none_is_an_answer(self) -> bool:
        return self._shape.kind == "Option"
