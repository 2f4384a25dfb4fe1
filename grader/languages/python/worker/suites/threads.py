"""Fails a test when one of its own assertions fails in another thread.

Both runners would only print it. Any other exception in a thread is left to their settings.
"""

import threading
import traceback
from collections.abc import Collection

_ASSERTIONS = ("AssertionError", "Failed")


class ThreadAssertions:
    def __init__(self, own: Collection[str], course: Collection[str]) -> None:
        """`own` and `course` are the paths of the student's modules, and of the course's."""
        self._own, self._course = own, course
        self._runners_hook = threading.excepthook
        self._failures: list[BaseException] = []

    def start(self) -> None:
        if threading.excepthook != self._on_exception:
            self._runners_hook, threading.excepthook = threading.excepthook, self._on_exception

    def take(self) -> BaseException | None:
        """Returns the first assertion that has failed since the last call."""
        failures, self._failures = self._failures, []
        return failures[0] if failures else None

    def _on_exception(self, arguments: threading.ExceptHookArgs) -> None:
        files = [
            frame.f_code.co_filename for frame, _ in traceback.walk_tb(arguments.exc_traceback)
        ]
        known = [file for file in files if file in self._own or file in self._course]
        is_assertion = any(base.__name__ in _ASSERTIONS for base in arguments.exc_type.__mro__)
        if arguments.exc_value and is_assertion and known and known[-1] in self._course:
            self._failures.append(arguments.exc_value)
        self._runners_hook(arguments)
