"""Hashes for the student's objects that owe nothing to addresses, so sets keep one order."""

import itertools
import weakref

_serials = itertools.count()
_hashes: dict[int, tuple[int, object]] = {}


def stabilise(value: object, module: str) -> None:
    """Gives the hash to a class of this module that would otherwise be hashed by address."""
    if not isinstance(value, type) or value.__module__ != module:
        return
    inherited: object = value.__hash__
    if inherited is object.__hash__ and value.__weakrefoffset__:
        type.__setattr__(value, "__hash__", _hash)


def _hash(self: object) -> int:
    address = id(self)
    if address not in _hashes:
        forget = weakref.ref(self, lambda _: _hashes.pop(address, None))
        # Scrambled, or else a set would keep its objects in order and hide a reliance on that.
        _hashes[address] = hash((next(_serials), 0)), forget
    return _hashes[address][0]
