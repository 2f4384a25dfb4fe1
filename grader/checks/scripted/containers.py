"""The lists, dicts and sets that a test shares with the student's code."""

import sys
from collections import deque
from collections.abc import Callable
from copy import copy
from typing import Any

from grader.core.values import wire
from grader.core.values.mirror import Mirror, refill
from grader.core.values.wire import Wire

# Every request looks through all that is shared, so old containers are kept only while small.
_RECENT_REQUESTS = 6
_ROOM, _ROOM_EACH = 2000, 10


class _ListEqualsTuple:
    """Unless `strict_types` is set, a list equals a tuple here as it does in other checks."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | tuple):
            return NotImplemented  # Such as `pytest.approx`, which then decides.
        return bool(list(self) == list(other))  # type: ignore[call-overload]

    def __ne__(self, other: object) -> bool:
        return not self == other


class _List(_ListEqualsTuple, list[Any]):
    __class__ = list  # type: ignore[assignment]


class _Tuple(_ListEqualsTuple, tuple[Any, ...]):
    __class__ = tuple  # type: ignore[assignment]
    __hash__ = tuple.__hash__


class _Record(_ListEqualsTuple, wire.Record):
    __hash__ = tuple.__hash__


def _range_of(items: list[Any]) -> object:
    """Rebuilds a range. Items that make none can only have been forged, and stay a list."""
    if all(type(item) is int for item in items):
        start = items[0] if items else 0
        step = (items[1] - start if len(items) > 1 else 1) or 1
        if list(rebuilt := range(start, start + step * len(items), step)) == items:
            return rebuilt
    return items


_REAL: dict[type, Callable[[list[Any]], object]] = {
    wire.Range: _range_of,
    wire.Deque: deque,
    wire.Keys: lambda keys: dict.fromkeys(keys).keys(),
    wire.Values: lambda values: dict(enumerate(values)).values(),
    wire.Items: lambda pairs: dict(pairs).items(),
}


def plain_type(value: object) -> type:
    """Returns a value's type, with `list` and `tuple` in place of our lenient ones."""
    return value.__class__ if type(value) in (_List, _Tuple) else type(value)


class Containers:
    """One test's shared containers. The next test starts with the staff's own as they were."""

    def __init__(self, mirror: Mirror, strict_types: bool) -> None:
        self.mirror = mirror
        self._strict = strict_types
        self._forget: list[int] = []
        self._requests = 0
        self._last_sent: dict[int, int] = {}
        self._own: set[int] = set()
        self._originals: dict[int, tuple[Any, Any]] = {}

    def request(self) -> dict[str, Any]:
        """Returns what the worker needs in order to catch up with the test."""
        self._requests += 1
        rows, forget, self._forget = self.mirror.rows(), self._forget, []
        self._own.update(number for number, _ in rows if number not in self._last_sent)
        self._last_sent.update((number, self._requests) for number, _ in rows)
        return {"rows": rows, "forget": forget}

    def apply(self, rows: list[Wire], decode: Callable[[Wire], Any]) -> None:
        known = [number for number, _ in rows if number in self.mirror.containers]
        for number in self._own.intersection(known):
            self._note_original(self.mirror.containers[number])
        self.mirror.apply(rows, decode, list if self._strict else _List)
        self._last_sent.update((number, self._requests) for number, _ in rows)
        require_bounded([self.mirror.containers[number] for number in known])

    def write_back(self, argument: Any, after: Any) -> None:
        """Changes an argument as a worker without a mirror did, such as to a Scala array."""
        # Anything but whole numbers may come back in another form without having been changed.
        if type(argument) is list and _whole_numbers([argument, after]) and after != argument:
            self._note_original(argument)
            refill(argument, after)

    def _note_original(self, container: Any) -> None:
        if id(container) not in self._originals:
            self._originals[id(container)] = container, copy(container)

    def drop_old(self) -> None:
        """Stops sharing what the test has let go of, and what is old and takes too much room."""
        containers = self.mirror.containers
        # Lists and dicts cannot be weakly referenced, so their references are counted.
        unheld = _references({0: []}, 0)
        for number in list(containers):
            if _references(containers, number) <= unheld:
                self._drop([number])
        room, old = _ROOM, []
        for number, container in reversed(self.mirror.containers.items()):
            room -= len(container) + _ROOM_EACH
            if room < 0 and self._requests - self._last_sent.get(number, 0) > _RECENT_REQUESTS:
                room += len(container) + _ROOM_EACH
                old.append(number)
        self._drop(old)

    def drop_all(self) -> None:
        self._drop(list(self.mirror.containers))

    def _drop(self, numbers: list[int]) -> None:
        self.mirror.forget(numbers)
        self._forget += numbers
        self._own.difference_update(numbers)
        for number in numbers:
            self._last_sent.pop(number, None)

    def end_test(self) -> None:
        """Undoes the student's changes, since a test file's constants serve many tests."""
        self.drop_all()
        for container, original in self._originals.values():
            refill(container, original)
        self._originals.clear()

    def as_seen(self, value: Any) -> Any:
        """Returns a decoded value as a test sees it."""
        kind = type(value)
        if kind in _REAL:
            return _REAL[kind]([self.as_seen(item) for item in value])
        if kind not in (list, tuple, dict, wire.Record) or value in self.mirror:
            return value
        if kind is dict:
            return {key: self.as_seen(item) for key, item in value.items()}
        if kind is wire.Record:
            record = (wire.Record if self._strict else _Record)(map(self.as_seen, value))
            vars(record).update(vars(value))
            return record
        lenient = _List if kind is list else _Tuple
        return (kind if self._strict else lenient)(map(self.as_seen, value))


def _references(containers: dict[int, Any], number: int) -> int:
    return sys.getrefcount(containers[number])


def require_bounded(value: Any) -> None:
    """Raises `WireError` for a value that shared containers have made circular or vast."""
    _Measure(lambda _: None, 0, lambda _: False).encode(value, 0)


class _Measure(wire.Encoder):
    def encode(self, value: Any, depth: int) -> Wire:
        # Nothing else is looked into, since it may be a proxy or the test's own generator.
        is_container = issubclass(type(value), list | tuple | dict | set | frozenset | deque)
        return super().encode(value, depth) if is_container else None


def _whole_numbers(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_whole_numbers, value))
    return isinstance(value, int)
