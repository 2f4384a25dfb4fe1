"""The few ptrace(2) requests that a keeper makes."""

import ctypes
import os
import sys
from typing import Any, NamedTuple

from grader.sandbox import libc

ALL_TASKS = 0x40000000
"""`__WALL`, with which a wait also reports threads."""
FORKED, VFORKED, CLONED, EXECUTED, FILTERED, STOPPED = 1, 2, 3, 4, 7, 128
"""The events for which a tracee stops."""
CALL_ENDED = 0x85
"""The signal of a stop at the end of a system call."""

_CONTINUE, _UNTIL_CALL_ENDS, _EVENT_MESSAGE = 7, 24, 0x4201
_GET_REGISTERS, _SET_REGISTERS, _SEIZE, _LISTEN = 0x4204, 0x4205, 0x4206, 0x4208
# TRACESYSGOOD, TRACEFORK, TRACEVFORK, TRACECLONE, TRACEEXEC, TRACESECCOMP and EXITKILL.
_OPTIONS = 0x1F | 0x80 | 0x100000
_GENERAL_REGISTERS, _ARM_CALL_NUMBER = 1, 0x404


class _Layout(NamedTuple):
    """Where a system call's parts are among the general registers."""

    size: int
    arguments: tuple[int, ...]
    result: int
    stack: int
    number: int | None


_LAYOUTS = {
    "x86_64": _Layout(27, (14, 13, 12, 7, 9), result=10, stack=19, number=15),
    "aarch64": _Layout(34, (0, 1, 2, 3, 4), result=0, stack=31, number=None),
}
_MACHINE = os.uname().machine
KNOWS_PROCESSOR = _MACHINE in _LAYOUTS and sys.maxsize > 2**32
_ptrace = libc.function("ptrace", ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)


def seize(pid: int) -> None:
    """Traces the process and all that it starts. The kernel kills them when the tracer ends."""
    _ptrace(_SEIZE, pid, 0, _OPTIONS)


def resume(task: int, signal: int = 0) -> None:
    _ptrace(_CONTINUE, task, 0, signal)


def resume_until_call_ends(task: int) -> None:
    _ptrace(_UNTIL_CALL_ENDS, task, 0, 0)


def leave_suspended(task: int) -> None:
    """Lets a task that has had SIGSTOP stay stopped until SIGCONT."""
    _ptrace(_LISTEN, task, 0, 0)


def event_message(task: int) -> int:
    """Returns the new task of a fork, the former id of an exec, or the filter's own number."""
    message = ctypes.c_ulong()
    _ptrace(_EVENT_MESSAGE, task, 0, ctypes.byref(message))
    return message.value


class Registers:
    """The system call of a stopped task."""

    def __init__(self, task: int) -> None:
        self._task, self._layout = task, _LAYOUTS[_MACHINE]
        self._words = (ctypes.c_int64 * self._layout.size)()
        self._transfer(_GET_REGISTERS, _GENERAL_REGISTERS, self._words)

    @property
    def arguments(self) -> list[int]:
        return [self._words[index] for index in self._layout.arguments]

    @property
    def stack(self) -> int:
        return int(self._words[self._layout.stack])

    def set_arguments(self, values: dict[int, int]) -> None:
        for position, value in values.items():
            self._words[self._layout.arguments[position]] = value
        self._transfer(_SET_REGISTERS, _GENERAL_REGISTERS, self._words)

    def skip_call(self, result: int) -> None:
        """Has the call return `result` without being made."""
        if self._layout.number is None:
            self._transfer(_SET_REGISTERS, _ARM_CALL_NUMBER, (ctypes.c_int32 * 1)(-1))
        else:
            self._words[self._layout.number] = -1
        self._words[self._layout.result] = result
        self._transfer(_SET_REGISTERS, _GENERAL_REGISTERS, self._words)

    def _transfer(self, request: int, which: int, words: "ctypes.Array[Any]") -> None:
        vector = (ctypes.c_size_t * 2)(ctypes.addressof(words), ctypes.sizeof(words))
        _ptrace(request, self._task, which, vector)
