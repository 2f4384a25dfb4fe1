"""Values and calls as a student would type them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from grader.core.values.data import Array
from grader.core.values.text import printable
from grader.core.values.wire import VARIABLE

WIDTH = 2000


class Entry(NamedTuple):
    """One item of a collection."""

    label: str
    """What comes before it: a dictionary's key and colon."""
    value: Any
    notation: "Notation"


class Notation:
    """How Python writes things. Another language overrides what it writes otherwise."""

    quote = ""
    """What surrounds a string, where the language has no choice."""

    def brackets(self, value: Any) -> tuple[str, str] | None:
        """Returns what opens and closes a collection, or None for any other value."""
        if isinstance(value, Array):
            return "np.array([", "])"
        if isinstance(value, list):
            return "[", "]"
        if isinstance(value, tuple):
            return "(", ",)" if len(value) == 1 else ")"
        if isinstance(value, dict) or (isinstance(value, set) and value):
            return "{", "}"
        if isinstance(value, frozenset) and value:
            return "frozenset({", "})"
        return None

    def entries(self, collection: Any) -> Iterator[Entry]:
        if isinstance(collection, dict):
            return (Entry(f"{show(key)}: ", item, self) for key, item in collection.items())
        return (Entry("", item, self) for item in in_order(collection))

    def wrapping(self, value: Any) -> tuple[str, str, "Notation"]:
        """Returns what goes before and after the whole value, and the notation inside that."""
        return "", "", self

    def scalar(self, value: Any) -> str:
        if isinstance(value, FunctionType | MethodType):
            return value.__name__
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        try:
            return repr(value)
        except ValueError:
            return "<a number with thousands of digits>"

    def of_argument(self, position: int) -> "Notation":
        """Returns the notation of one argument, if this is a function's."""
        return self

    def of_result(self) -> "Notation":
        return self

    def call(self, function: str, positional: Sequence[str], named: Mapping[str, str]) -> str:
        arguments = [*positional, *(f"{name}={text}" for name, text in named.items())]
        return f"{function}({', '.join(arguments)})"

    def word(self, python: str) -> str:
        """Translates one of Python's terms: an exception's name, or a kind of value."""
        return python

    @property
    def none_is_an_answer(self) -> bool:
        """Tells whether None can only have been returned on purpose."""
        return False


PYTHON = Notation()


def show(value: Any, width: int = WIDTH, notation: Notation = PYTHON) -> str:
    """Writes a value as `repr` does, but with sets in a fixed order, and cut off at `width`."""
    text = ""
    for piece in _pieces(value, notation):
        text += piece
        if len(text) > width:
            return printable(text[:width]) + " ..."
    return printable(text)


def show_call(
    function: str, args: Iterable[Any], kwargs: Mapping[str, Any], notation: Notation = PYTHON
) -> str:
    if VARIABLE in kwargs:
        return function
    positional = [show(arg, WIDTH, notation.of_argument(i)) for i, arg in enumerate(args)]
    unknown = notation.of_argument(-1)
    named = {name: show(value, WIDTH, unknown) for name, value in kwargs.items()}
    return notation.call(function, positional, named)


def in_order(collection: Iterable[Any]) -> Iterable[Any]:
    """Returns the items in the order in which they are shown."""
    return sorted(collection, key=show) if isinstance(collection, set | frozenset) else collection


def _pieces(value: Any, notation: Notation) -> Iterator[str]:
    before, after, notation = notation.wrapping(value)
    if not (brackets := notation.brackets(value)):
        yield before + notation.scalar(value) + after
        return
    yield before + brackets[0]
    for index, entry in enumerate(notation.entries(value)):
        yield f", {entry.label}" if index else entry.label
        yield from _pieces(entry.value, entry.notation)
    yield brackets[1] + after
