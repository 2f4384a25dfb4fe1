"""The few Linux system calls that Python does not wrap."""

import ctypes
import os
from collections.abc import Callable
from functools import partial
from typing import Any

O_PATH = 0o10000000
"""Pythons that were built against an old C library, as conda's are, lack `os.O_PATH`."""
_LIBRARY = ctypes.PyDLL(None, use_errno=True)


def _checked(result: Any, function: Any, _: object) -> Any:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function.__name__}: {os.strerror(number)}")
    return result


def prepared(name: str, *args: object) -> Callable[[], int]:
    """Prepares a call of a C function, which raises `OSError` if it fails."""
    function = getattr(_LIBRARY, name)
    function.errcheck = _checked
    # Variadic functions read whole registers, so a plain int would pass stray upper bits.
    return partial(function, *(ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args))


def prctl(option: int, second: object = 0, third: object = 0) -> Callable[[], int]:
    return prepared("prctl", option, second, third, 0, 0)


def function(name: str, *argument_types: Any) -> Callable[..., int]:
    """Returns a C function that takes these types, and raises `OSError` if it fails."""
    found = _LIBRARY[name]
    found.argtypes, found.errcheck = argument_types, _checked
    return found


# `os.fork` goes on to mend the state of other threads, to run hooks and to reseed `random`. A
# worker must find everything as its parent had it.
fork = prepared("fork")
