"""Plain data as type-tagged JSON. Both ends of the pipe use it, so it needs only the stdlib.

None, booleans, strings, lists and ordinary numbers stand for themselves. Anything else is an
object with one key, its tag: `{"tuple": [1, 2]}`. Decoding builds only the standard library's
types and the stand-ins of `data.py`, so nothing that a worker sends can run in the trusted process.
"""

import math
import sys
from collections import UserList, deque
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from itertools import islice
from typing import Any, NoReturn, TypeAlias

from grader.core.values import data
from grader.core.values.describe import describe, numpy_items
from grader.core.values.times import time_from_parts, time_parts

Wire: TypeAlias = Any

VARIABLE = "="
"""A call with this keyword, which no function can take, reads the variable of that name."""

MAX_DEPTH = 100
MAX_ITEMS = 1_000_000
MAX_INT_BITS = 400_000
GENERATOR_ITEMS = 10_000
_JSON_INT = 2**63
_BUILT_IN = frozenset({float, list, tuple, dict, set})
_DESCRIPTION = 100
"""Room for an array's dtype and shape, which do not count among its items."""


class WireError(ValueError):
    """A value is too large, too deep or not in the wire format."""


class Opaque:
    """An object that stayed in the worker. It equals nothing, whatever its own `__eq__` says."""

    def __init__(self, text: str, number: int = -1) -> None:
        self.text, self.number = text, number

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return False

    def __hash__(self) -> int:
        return id(self)


class Unlisted(list[Any]):
    """The items of something that Python never takes to equal a list."""

    tag: str
    name: str
    """What a beginner would call it."""


class Range(Unlisted):
    tag, name = "range", "a `range`"


class Deque(Unlisted):
    tag, name = "deque", "a `deque`"


class Keys(Unlisted):
    tag, name = "keys", "a dictionary's `keys()`"


class Values(Unlisted):
    tag, name = "values", "a dictionary's `values()`"


class Items(Unlisted):
    tag, name = "items", "a dictionary's `items()`"


_SEQUENCES: dict[type, type[Unlisted]] = {
    range: Range,
    deque: Deque,
    KeysView: Keys,
    ValuesView: Values,
    ItemsView: Items,
}
SEQUENCE_TAGS = frozenset(kind.tag for kind in _SEQUENCES.values())


class Generated(Unlisted):
    """The first items of a generator, or of another iterator such as `map`."""

    tag, name = "generator", "a generator"

    def __next__(self) -> Any:
        if not self:
            raise StopIteration
        return self.pop(0)


class Stream(Generated):
    """The first items of a lazy list, which Scala does take to equal a list."""


class Record(tuple[Any, ...]):
    """A named tuple: its items are here, and its fields are read from the worker's object."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(vars(self)["original"], name)


def is_generator(value: object) -> bool:
    """Returns True for one of Python's own iterators, and not for an object with a `__next__`."""
    return type(value).__module__ in ("builtins", "itertools") and isinstance(value, Iterator)


def _not_plain(value: object) -> NoReturn:
    raise WireError(f"a value of type {type(value).__name__} is not plain data")


def _always(value: object) -> bool:
    return True


def encode(
    value: object,
    other: Callable[[Any], Wire] = _not_plain,
    take: int = GENERATOR_ITEMS,
    as_data: Callable[[Any], bool] = _always,
    typed: bool = False,
) -> Wire:
    """Encodes a value. `other` takes whatever is not plain data; `take` caps each generator.

    An array, table, date, dataclass or enum that `as_data` refuses goes as a list or a number if
    it can, and otherwise to `other`. A range, deque or dictionary view goes as a list unless
    `typed` is set, as it is for answers.
    """
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if kind is int and -_JSON_INT < value < _JSON_INT:  # type: ignore[operator]
        return value
    if kind in (tuple, list) and _few_small_ints(value):
        return {"tuple": list(value)} if kind is tuple else list(value)  # type: ignore[call-overload]
    return Encoder(other, take, as_data, typed).encode(value, 0)


def _few_small_ints(values: Any) -> bool:
    """Returns True for the commonest kind of answer, whose short cut saves about a tenth."""
    if len(values) > 100:
        return False
    for item in values:  # noqa: SIM110 (a generator would cost more than it saves)
        if type(item) is not int or not -_JSON_INT < item < _JSON_INT:
            return False
    return True


class Encoder:
    """Encodes one message's values, within one allowance of items."""

    def __init__(
        self,
        other: Callable[[Any], Wire],
        take: int,
        as_data: Callable[[Any], bool] = _always,
        typed: bool = False,
    ) -> None:
        self.typed = typed
        self.other, self.take, self.as_data, self.room = other, take, as_data, MAX_ITEMS

    def encode(self, value: Any, depth: int) -> Wire:
        kind = type(value)
        if kind is int and -_JSON_INT < value < _JSON_INT:
            return value
        if kind is str or kind is bool or value is None:
            return value
        if kind not in _BUILT_IN and self.as_data(value) and (tagged := self.data(value, depth)):
            return tagged
        if isinstance(value, tuple):
            return {"tuple": self.items(value, depth)}
        if isinstance(value, Generated) or (self.typed and isinstance(value, Unlisted)):
            return {value.tag: self.items(value, depth)}
        if isinstance(value, list | UserList):
            return self.items(value, depth)
        if isinstance(value, int | float | complex | str | bytes | bytearray):
            return _encode_scalar(value)
        if isinstance(value, Mapping):
            return {"dict": self.items([[key, item] for key, item in value.items()], depth)}
        if isinstance(value, set | frozenset):
            # Sorted, so that frozen cases do not depend on the hash seed.
            tag = "set" if isinstance(value, set) else "frozenset"
            return {tag: sorted(self.items(value, depth), key=repr)}
        for real, stand_in in _SEQUENCES.items():
            if isinstance(value, real):
                items = self.items(value, depth)
                return {stand_in.tag: items} if self.typed else items
        if is_generator(value):
            return {"generator": self.items(list(islice(value, self.take)), depth)}
        return self.library_value(value, depth)

    def data(self, value: Any, depth: int) -> Wire:
        """Encodes an array, table, date, dataclass or enum. Returns None for anything else."""
        if parts := time_parts(value):
            return {"time": parts}
        described = describe(value, self.require_room)
        if described is None:
            return None
        # A plain encoder, so that a subclass never takes the parts for the value's own lists.
        inner = Encoder(self.other, self.take, self.as_data, self.typed)
        inner.room = self.room + _DESCRIPTION
        tagged = {described.tag: inner.items(described.parts(), depth)}
        self.room = min(self.room, inner.room)
        return tagged

    def library_value(self, value: Any, depth: int) -> Wire:
        # Looked up rather than imported: a module that was never loaded has no instances.
        if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray | numpy.generic):
            self.require_room(value.size)
            _check_depth(depth)
            return self.encode(numpy_items(value), depth + 1)
        if (fractions := sys.modules.get("fractions")) and isinstance(value, fractions.Fraction):
            return {"fraction": self.items(value.as_integer_ratio(), depth)}
        if (decimal := sys.modules.get("decimal")) and isinstance(value, decimal.Decimal):
            return {"decimal": str(value)}
        return self.other(value)

    def items(self, values: Any, depth: int) -> list[Wire]:
        self.reserve(len(values), depth)
        return [
            item
            if type(item) is int and -_JSON_INT < item < _JSON_INT
            else self.encode(item, depth + 1)
            for item in values
        ]

    def reserve(self, count: int, depth: int) -> None:
        self.require_room(count)
        self.room -= count
        _check_depth(depth)

    def require_room(self, count: int) -> None:
        if count > self.room:
            raise WireError(f"it holds more than {MAX_ITEMS:,} items")


def _encode_scalar(value: int | float | complex | str | bytes | bytearray) -> Wire:
    if isinstance(value, int):
        number = _checked_int(int.__int__(value))
        return number if -_JSON_INT < number < _JSON_INT else {"int": hex(number)}
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else {"float": repr(float(value))}
    if isinstance(value, complex):
        return {"complex": repr(complex(value))}
    return str.__str__(value) if isinstance(value, str) else {"bytes": value.hex()}


def _checked_int(number: int) -> int:
    if number.bit_length() > MAX_INT_BITS:
        raise WireError(f"it holds a number of more than {MAX_INT_BITS:,} bits")
    return number


def _check_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        raise WireError(f"it contains itself or is nested more than {MAX_DEPTH} deep")


def _opaque(tag: str, content: Wire) -> Opaque:
    if tag != "object":
        raise WireError(f"unknown tag {tag[:20]!r}")
    number, text = content
    return Opaque(str(text), int(number))


Finish = Callable[[data.Data], Any]


def decode(
    wire: Wire, other: Callable[[str, Wire], Any] = _opaque, finish: Finish = data.simplified
) -> Any:
    """Decodes a value. `other(tag, content)` takes the tags that are not plain data.

    `finish` is given each stand-in from `data.py`, and may make the real thing of it.
    """
    try:
        return _decode(wire, other, finish, 0)
    except WireError:
        raise
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError) as error:
        raise WireError(f"it is malformed ({type(error).__name__})") from error


def _decode(wire: Wire, other: Callable[[str, Wire], Any], finish: Finish, depth: int) -> Any:
    kind = type(wire)
    if kind is list:
        _check_depth(depth)
        return [
            item if type(item) is int else _decode(item, other, finish, depth + 1) for item in wire
        ]
    if kind is not dict:
        return wire
    ((tag, content),) = wire.items()
    if tag in _COLLECTIONS and type(content) is list:
        return _COLLECTIONS[tag](_decode(content, other, finish, depth))
    if tag in data.FROM_PARTS and type(content) is list:
        return finish(data.FROM_PARTS[tag](*_decode(content, other, finish, depth)))
    if tag in _SCALARS and type(content) is str:
        return _SCALARS[tag](content)
    return other(tag, content)


def tags_in(wire: Wire) -> set[str]:
    """Lists the tags of every part of a value."""
    tags: set[str] = set()
    pending = [wire]
    while pending:
        part = pending.pop()
        if type(part) is dict:
            tags.update(part)
            pending += part.values()
        elif type(part) is list:
            pending += [item for item in part if type(item) in (list, dict)]
    return tags


def modules_behind(wire: Wire) -> set[str]:
    """Lists the modules that the real types of a value's parts come from."""
    modules: set[str] = set()

    def note(part: data.Data) -> data.Data:
        if isinstance(part, data.Instance | data.Member):
            modules.add(part.module)
        else:
            modules.add("numpy" if isinstance(part, data.Array) else "pandas")
        return part

    if not tags_in(wire).isdisjoint(data.FROM_PARTS):
        decode(wire, finish=note)
    return modules


def _hashable(keys: list[Any]) -> list[Any]:
    # Keys chosen to collide would take quadratic time outside the sandbox's limits.
    if len(keys) > 1000 and len({hash(key) for key in keys}) * 20 < len(keys):
        raise WireError("too many of its keys have the same hash")
    return keys


def _dict(pairs: list[Any]) -> dict[Any, Any]:
    _hashable([key for key, _ in pairs])
    return dict(pairs)


def _record(parts: list[Any]) -> Record:
    record = Record(parts[1:])
    vars(record)["original"] = parts[0]
    return record


def _fraction(parts: list[Any]) -> object:
    from fractions import Fraction

    numerator, denominator = parts
    return Fraction(numerator, denominator)


def _decimal(text: str) -> object:
    from decimal import Decimal

    number = Decimal(text)
    if number.is_snan() or abs(number.adjusted()) + len(text) > MAX_INT_BITS // 4:
        raise WireError("it holds a decimal number that is out of range")
    return number


_COLLECTIONS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "record": _record,
    "generator": Generated,
    "stream": Stream,
    **{kind.tag: kind for kind in _SEQUENCES.values()},
    "set": lambda items: set(_hashable(items)),
    "frozenset": lambda items: frozenset(_hashable(items)),
    "dict": _dict,
    "fraction": _fraction,
    "time": time_from_parts,
}
_SCALARS: dict[str, Callable[[str], Any]] = {
    "int": lambda text: _checked_int(int(text, 16)),
    "float": float,
    "complex": complex,
    "bytes": bytes.fromhex,
    "decimal": _decimal,
}
