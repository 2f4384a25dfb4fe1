"""The standard streams as a student's functions see them."""

import builtins
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_KEPT_FROM_CALLS = 2000


class _Recorder(io.RawIOBase):
    """Keeps the start of the output, and passes all of it on to be counted from outside."""

    name, mode = "<stdout>", "wb"

    def __init__(self) -> None:
        self.kept, self.room = bytearray(), _KEPT_FROM_CALLS

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        written = os.write(1, data)
        self.kept += data[: max(0, min(written, self.room - len(self.kept)))]
        return written


class _Buffer(io.BufferedWriter):
    def close(self) -> None:
        """Stays open. Dropping a wrapper would otherwise close it, and lose later calls' output."""


class _Stream(io.TextIOWrapper):
    def close(self) -> None:
        pass

    def detach(self) -> Any:
        return self.buffer


class _Keyboard(io.RawIOBase):
    name, mode = "<stdin>", "rb"

    def __init__(self, read: Callable[[], None]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: object) -> int:
        self._read()
        return 0


class Console:
    def __init__(self) -> None:
        self._recorder = _Recorder()
        self._stdout = _Stream(_Buffer(self._recorder), "utf-8", "replace", "\n")
        sys.stdout = sys.__stdout__ = self._stdout  # type: ignore[misc]
        self.on_read: Callable[[], None] = lambda: None
        sys.stdin = _Stream(io.BufferedReader(_Keyboard(lambda: self.on_read())), "utf-8")
        vars(self._stdout).update(mode="w")
        vars(sys.stdin).update(mode="r")
        builtins.input = self._input
        self._shared: io.FileIO | None = None

    def _input(self, prompt: object = "", /) -> str:
        sys.stdout.write(str(prompt))
        line = sys.stdin.readline()
        if not line:
            raise EOFError("EOF when reading a line")
        return str(line).removesuffix("\n")

    def keep_everything(self, from_children: bool) -> None:
        """Keeps all that is printed. The limit on output is applied from outside."""
        if not from_children:
            self._recorder.room = sys.maxsize
        elif not self._shared:
            import tempfile

            self._shared = tempfile.TemporaryFile("ab+", buffering=0)  # noqa: SIM115
            os.dup2(self._shared.fileno(), 1)
            self._recorder.room = 0

    def collect(self) -> str:
        """Returns what was printed since the last time."""
        if sys.stdout is not self._stdout:
            with suppress(Exception):
                sys.stdout.flush()
            sys.stdout = self._stdout
        self._stdout.flush()
        if self._shared:
            self._shared.seek(0)
            self._recorder.kept += self._shared.readall()
            self._shared.truncate(0)
            self._shared.seek(0)
            with open(2, "wb", closefd=False) as counted:
                counted.write(self._recorder.kept)
        if not (kept := self._recorder.kept):
            return ""
        text = kept.decode(errors="replace")
        kept.clear()
        return text
