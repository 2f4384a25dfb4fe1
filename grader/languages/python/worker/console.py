"""The standard streams as student code sees them."""

import builtins
import io
import os
import sys
from collections.abc import Callable
from typing import Any

KEPT_FROM_CALLS = 2000
KEPT_FROM_PROGRAMS = 2_000_000
PROMPT_START, PROMPT_END = "\ue000", "\ue001"
"""Private-use characters that mark the prompts in a program's output."""


class _Recorder(io.RawIOBase):
    """Keeps the start of the output, and passes all of it on to be counted from outside."""

    def __init__(self) -> None:
        self.kept, self.room = bytearray(), KEPT_FROM_CALLS

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        written = os.write(1, data)
        self.kept += data[: max(0, min(written, self.room - len(self.kept)))]
        return written


class _Stream(io.TextIOWrapper):
    def close(self) -> None:
        """Closing it would lose the output of the calls that follow."""


class _Keyboard(io.RawIOBase):
    def __init__(self, read: Callable[[], None]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: object) -> int:
        self._read()
        return 0


class Console:
    def __init__(self) -> None:
        self._recorder = _Recorder()
        self._stdout = _Stream(io.BufferedWriter(self._recorder), "utf-8", "replace", "\n")
        self._mark_prompts = False
        sys.stdout = sys.__stdout__ = self._stdout  # type: ignore[misc]
        self.on_read: Callable[[], None] = lambda: None
        sys.stdin = _Stream(io.BufferedReader(_Keyboard(lambda: self.on_read())), "utf-8")
        builtins.input = self._input

    def _input(self, prompt: object = "", /) -> str:
        marked = self._mark_prompts and sys.stdout is self._stdout
        sys.stdout.write(f"{PROMPT_START}{prompt}{PROMPT_END}" if marked else str(prompt))
        line = sys.stdin.readline()
        if not line:
            raise EOFError("EOF when reading a line")
        return str(line).removesuffix("\n")

    def for_program(self, typed: str) -> None:
        sys.stdin = _Stream(io.BytesIO(typed.encode(errors="replace")), "utf-8")
        self._recorder.room, self._mark_prompts = KEPT_FROM_PROGRAMS, True

    def collect(self) -> str:
        """What was printed since the last time."""
        sys.stdout = self._stdout
        self._stdout.flush()
        if not (kept := self._recorder.kept):
            return ""
        text = kept.decode(errors="replace")
        kept.clear()
        return text
