"""Counts the lines that a program runs, and stops it at a count: the same one on any machine."""

import signal
import sys
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

_STEPS_BEFORE_LOOKING, _STEPS_BETWEEN_LOOKS = 24, 8
_LARGE = 4000
_BACKSTOP_SECONDS = 2
"""For one line that never ends, such as `sum(count())`, which no count of lines can stop."""
_STEPS_IN_BACKSTOP = 500_000


class OutOfSteps(BaseException):
    pass


class Counter:
    """A context that counts the lines run in some files, and raises when there are too many."""

    def __init__(self, files: Mapping[str, int]) -> None:
        """`files` gives a number to each name that the program's code is compiled under."""
        self._files = files
        self.allowed = self.used = 0
        self.elsewhere = 0
        """The work done for it by libraries, in calls. It does not count against `allowed`."""
        self.on_event: Callable[[FrameType, str, Any], None] | None = None
        self._largest = 0
        if sys.platform != "win32":
            signal.signal(signal.SIGVTALRM, self._on_backstop)

    def __enter__(self) -> None:
        self.used = self._largest = 0
        sys.settrace(self._on_call)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename not in self._files:
            self.elsewhere += 1
            return None
        return self._on_step(frame, event, argument)

    def _on_step(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.used = used = self.used + 1
        if used > self.allowed:
            raise OutOfSteps
        if self.on_event:
            self.on_event(frame, event, argument)
        if used > _STEPS_BEFORE_LOOKING and not used % _STEPS_BETWEEN_LOOKS:
            self._stop_explosion(frame)
        return self._on_step

    def _on_backstop(self, *_: object) -> None:
        if sys.gettrace():
            self.elsewhere += _STEPS_IN_BACKSTOP
            raise OutOfSteps

    def _stop_explosion(self, frame: FrameType) -> None:
        """Stops a value that doubles at each pass, which would fill the memory in a few steps."""
        before, largest = self._largest, 0
        for value in frame.f_locals.values():
            kind = type(value)
            if kind is list or kind is str or kind is tuple:
                largest = max(largest, len(value))
            elif kind is int and value.bit_length() > largest:
                largest = value.bit_length()
        self._largest = max(before, largest)
        if before > _LARGE and largest > 1.5 * before:
            raise OutOfSteps


def renew_backstop() -> None:
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_VIRTUAL, _BACKSTOP_SECONDS, _BACKSTOP_SECONDS)
