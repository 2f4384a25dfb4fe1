"""Starts a process at the same addresses every time, since Python hashes some values by address."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

_ADDR_NO_RANDOMIZE = 0x0040000
_ONLY_ASK = 0xFFFFFFFF


@contextmanager
def fixed_addresses() -> Iterator[None]:
    """Applies to the programs that this thread starts. A container may refuse it."""
    personality = ctypes.CDLL(None).personality
    personality.argtypes = [ctypes.c_ulong]
    before = personality(_ONLY_ASK)
    is_set = before != -1 and personality(before | _ADDR_NO_RANDOMIZE) != -1
    try:
        yield
    finally:
        if is_set:
            personality(before)
