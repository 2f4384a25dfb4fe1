"""Values and calls as the Python that a student would type."""

from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType, MethodType
from typing import Any

from grader.values.text import printable

WIDTH = 2000


def show(value: Any, width: int = WIDTH) -> str:
    """Writes a value as `repr` does, but with sets in a fixed order, and cut off at `width`."""
    text = ""
    for piece in _pieces(value):
        text += piece
        if len(text) > width:
            return printable(text[:width]) + " ..."
    return printable(text)


def show_call(function: str, args: Iterable[Any], kwargs: Mapping[str, Any]) -> str:
    parts = [*map(show, args), *(f"{name}={show(value)}" for name, value in kwargs.items())]
    return f"{function}({', '.join(parts)})"


def _pieces(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        yield from _joined("[", value, "]")
    elif isinstance(value, tuple):
        yield from _joined("(", value, ",)" if len(value) == 1 else ")")
    elif isinstance(value, set) and value:
        yield from _joined("{", sorted(value, key=show), "}")
    elif isinstance(value, frozenset) and value:
        yield from _joined("frozenset({", sorted(value, key=show), "})")
    elif isinstance(value, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield f"{', ' if index else ''}{show(key)}: "
            yield from _pieces(item)
        yield "}"
    elif isinstance(value, float) and value - value != 0:
        yield f"float('{value}')"
    else:
        yield _scalar(value)


def _scalar(value: Any) -> str:
    if isinstance(value, FunctionType | MethodType):
        return value.__name__
    try:
        return repr(value)
    except ValueError:
        return "<a number with thousands of digits>"


def _joined(opening: str, items: Iterable[Any], closing: str) -> Iterator[str]:
    yield opening
    for index, item in enumerate(items):
        if index:
            yield ", "
        yield from _pieces(item)
    yield closing
