"""The few Linux system calls that Python does not wrap."""

import ctypes
import os
from functools import cache


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call(function: str, *args: object) -> int:
    """Calls a C function, and raises `OSError` if it fails."""
    # Variadic functions read whole registers, so a plain int would pass stray upper bits.
    widened = (ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args)
    result: int = getattr(_library(), function)(*widened)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function}: {os.strerror(number)}")
    return result


def prctl(option: int, second: object = 0, third: object = 0) -> None:
    call("prctl", option, second, third, 0, 0)
