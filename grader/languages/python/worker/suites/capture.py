"""Captured output that the work can treat as it would the real `sys.stdout`.

To print UTF-8 on Windows, students write `sys.stdout = io.TextIOWrapper(sys.stdout.buffer, ...)`.
That wrapper holds text back, and closes the buffer when the test runner drops it.
"""

import io
import os
import sys
from contextlib import suppress

_SPARE_DESCRIPTOR = 200


def flush_streams() -> None:
    for stream in sys.stdout, sys.stderr:
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()


class _CapturedBytes(io.BytesIO):
    def close(self) -> None:
        """Stays open, for later tests."""

    def getvalue(self) -> bytes:
        flush_streams()
        return super().getvalue()


class Capture(io.TextIOWrapper):
    """Takes the place of unittest's `StringIO`, and lends its methods to pytest's `CaptureIO`."""

    def __init__(self) -> None:
        buffer = _CapturedBytes()
        io.TextIOWrapper.__init__(self, buffer, "UTF-8", "backslashreplace", "", write_through=True)

    def detach(self) -> io.BytesIO:
        return self.buffer  # type: ignore[return-value]

    def getvalue(self) -> str:
        return self.detach().getvalue().decode(errors="replace")


def give_descriptor(*captures: object) -> None:
    """Gives each capture a real descriptor, as pytest's usual one has.

    A capture that tests read must have none, since what is written there would pass it by.
    """
    for capture in captures:
        # A copy, which the work may close at no cost to the runner.
        vars(capture)["fileno"] = lambda: os.dup2(1, _SPARE_DESCRIPTOR)


class DoctestCapture(Capture):
    """Takes the place of doctest's `_SpoofOut`."""

    def getvalue(self) -> str:
        text = super().getvalue()
        return text and text.removesuffix("\n") + "\n"

    def truncate(self, size: int | None = None) -> int:
        flush_streams()
        self.seek(size or 0)
        return super().truncate()
