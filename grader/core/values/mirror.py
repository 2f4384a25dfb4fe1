"""Keeps the lists, dicts and sets that cross the pipe the same on both sides of it.

Each gets a number, and travels as `{"shared": number}`. Every message carries a row of
`[number, contents]` for each one that is new or has changed. The two sides take turns, so they
never change one at the same time. Both use this module, so it needs only the stdlib.
"""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import chain
from operator import is_
from typing import Any

from grader.core.values import wire
from grader.core.values.wire import Wire, WireError

_FAMILIES: dict[str, tuple[type, ...]] = {
    "list": (list, deque),
    "deque": (deque,),
    "dict": (dict,),
    "set": (set,),
}
_CONTAINERS = (list, deque, dict, set)


def items_of(container: Any) -> list[Any]:
    """Lists what a container holds: for a dict, its keys and then its values."""
    return list(chain(container, container.values()) if isinstance(container, dict) else container)


def refill(container: Any, contents: Any) -> None:
    container.clear()
    if isinstance(container, dict):
        for key, item in contents.items():  # A Counter's `update` would add.
            container[key] = item
    elif isinstance(container, set):
        container.update(contents)
    else:
        container.extend(contents)


def family_of(contents: Wire) -> str:
    """Tells from a row's contents whether it is a "list", a "deque", a "dict" or a "set"."""
    family = "list" if type(contents) is list else next(iter(contents))
    if family not in _FAMILIES:
        raise WireError("it is not a list, a dict or a set")
    return family


class Mirror:
    def __init__(
        self,
        handle: Callable[[Any], Wire],
        special: Callable[[Any], Wire],
        as_data: Callable[[Any], bool],
        typed: bool = False,
    ) -> None:
        """`special` may give any value a wire form, or None. For the others, see `wire.encode`."""
        self.handle, self.special, self.as_data = handle, special, as_data
        self.typed = typed
        """Whether a range, deque or dictionary view is sent as such, and not as a list."""
        self.containers: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._as_sent: dict[int, list[Any]] = {}
        self._unsent: list[int] = []
        self._next = 0

    def __contains__(self, container: object) -> bool:
        return id(container) in self._numbers

    def encode(self, value: Any) -> Wire:
        return _Encoder(self).encode(value, 0)

    def number(self, container: Any) -> int:
        if id(container) not in self._numbers:
            self._unsent.append(self._next)
            self.adopt(self._next, container)
        return self._numbers[id(container)]

    def adopt(self, number: int, container: Any) -> None:
        self.containers[number], self._numbers[id(container)] = container, number
        self._next = max(self._next, number + 1)

    def forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._numbers.pop(id(self.containers.pop(number, None)), None)
            self._as_sent.pop(number, None)
        if self._unsent:
            self._unsent = [number for number in self._unsent if number in self.containers]

    def rows(self) -> list[Wire]:
        """Returns a row for each container that the other side does not have as it now is."""
        for number, before in self._as_sent.items():
            now = items_of(self.containers[number])
            if len(now) != len(before) or not all(map(is_, now, before)):
                self._unsent.append(number)
        rows, encoder = [], _Encoder(self)
        while self._unsent:
            container = self.containers[number := self._unsent.pop()]
            self._as_sent[number] = items_of(container)
            rows.append([number, encoder.contents(container)])
        return rows

    def apply(self, rows: list[Wire], decode: Callable[[Wire], Any], new_list: type = list) -> None:
        """Brings this side's containers up to date with the other side's rows."""
        for number, contents in rows:
            if number not in self.containers:
                kinds = {"list": new_list, "deque": deque, "dict": dict, "set": set}
                self.adopt(number, kinds[family_of(contents)]())
        for number, contents in rows:
            container = self.containers[number]
            if not isinstance(container, _FAMILIES[family_of(contents)]):
                raise WireError("it has changed its type")
            refill(container, decode(contents))
            self._as_sent[number] = items_of(container)


class _Encoder(wire.Encoder):
    def __init__(self, mirror: Mirror) -> None:
        super().__init__(mirror.handle, wire.GENERATOR_ITEMS, mirror.as_data, mirror.typed)
        self._mirror = mirror

    def encode(self, value: Any, depth: int) -> Wire:
        if value is None or type(value) in (int, float, str, bool):
            return super().encode(value, depth)
        if special := self._mirror.special(value):
            if isinstance(value, tuple) and "record" in special:
                special["record"] += self.items(value, depth)
            return special
        if isinstance(value, _CONTAINERS) and not isinstance(value, wire.Generated):
            return {"shared": self._mirror.number(value)}
        return super().encode(value, depth)

    def contents(self, container: Any) -> Wire:
        if isinstance(container, dict):
            return {"dict": [self.items(pair, 0) for pair in container.items()]}
        return super().encode(container, 0)
