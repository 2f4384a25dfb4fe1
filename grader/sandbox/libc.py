"""The few Linux system calls that Python does not wrap."""

import ctypes
import os

# Looked up once in the template, and not again in every worker.
_LIBRARY = ctypes.CDLL(None, use_errno=True)
_FUNCTIONS = {name: getattr(_LIBRARY, name) for name in ("syscall", "prctl", "capset")}


def call(function: str, *args: object) -> int:
    """Calls a C function, and raises `OSError` if it fails."""
    # Variadic functions read whole registers, so a plain int would pass stray upper bits.
    widened = (ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args)
    result: int = _FUNCTIONS[function](*widened)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function}: {os.strerror(number)}")
    return result


def prctl(option: int, second: object = 0, third: object = 0) -> None:
    call("prctl", option, second, third, 0, 0)
