"""Decodes what crosses the pipe: as plain data to compare, or as real objects for staff code."""

from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

from grader.core.values import wire
from grader.core.values.data import Array, Data, Member, simplified
from grader.core.values.rebuild import rebuild
from grader.core.values.wire import Wire
from grader.languages.protocol.worker import Call


def plain(value: Wire, finish: wire.Finish = simplified) -> Any:
    """Decodes a value. One that cannot be decoded equals nothing."""
    try:
        return wire.decode(value, finish=finish)
    except wire.WireError as error:
        return wire.Opaque(f"<a value that cannot be checked: {error}>")


def real(value: Wire, module: ModuleType | None, arrays: bool) -> Any:
    """Decodes a value for staff code: with real tables, and with the module's classes by name.

    Without `arrays`, an array is a list and an `IntEnum`'s member a number.
    """

    def find_class(_: str, name: str) -> type | None:
        found = getattr(module, name, None)
        return found if isinstance(found, type) else None

    def finish(part: Data) -> Any:
        if not arrays and isinstance(part, Array):
            return list(part)
        if not arrays and isinstance(part, Member) and part.is_plain:
            return part.value
        return rebuild(part, find_class)

    return plain(value, finish)


def arguments_of(call: Call) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Decodes a fresh copy of a call's arguments."""
    return tuple(plain(call.args)), {name: plain(value) for name, value in call.kwargs.items()}


def encoded_call(function: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
    encoded = {name: wire.encode(value) for name, value in kwargs.items()}
    return Call(function, wire.encode(list(args)), encoded)
