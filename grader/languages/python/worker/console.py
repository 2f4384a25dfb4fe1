"""The standard streams as student code sees them."""

import builtins
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_TYPED = ".stdin"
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


class _Buffer(io.BufferedWriter):
    def close(self) -> None:
        """Stays open. Dropping a wrapper would otherwise close it, and lose later calls' output."""


class _Stream(io.TextIOWrapper):
    def close(self) -> None:
        pass

    def detach(self) -> Any:
        return self.buffer


class _Typed(_Stream):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        _prompt("")
        return super().readline(size)


def _prompt(text: object) -> None:
    marked = isinstance(getattr(sys.stdout, "buffer", None), _Buffer)
    sys.stdout.write(f"{PROMPT_START}{text}{PROMPT_END}" if marked else str(text))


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
        self._stdout = _Stream(_Buffer(self._recorder), "utf-8", "replace", "\n")
        self._mark_prompts = False
        self._scratch = ""
        sys.stdout = sys.__stdout__ = self._stdout  # type: ignore[misc]
        self.on_read: Callable[[], None] = lambda: None
        sys.stdin = _Stream(io.BufferedReader(_Keyboard(lambda: self.on_read())), "utf-8")
        builtins.input = self._input

    def _input(self, prompt: object = "", /) -> str:
        (_prompt if self._mark_prompts else sys.stdout.write)(str(prompt))
        line = sys.stdin.readline()
        if not line:
            raise EOFError("EOF when reading a line")
        return str(line).removesuffix("\n")

    def for_program(self, typed: str) -> None:
        # A real file, so that `open(0)` reads it too.
        self._scratch = self._scratch or os.getcwd()
        os.chdir(self._scratch)
        with open(_TYPED, "wb") as file:
            file.write(typed.encode(errors="replace"))
        if opened := os.open(_TYPED, os.O_RDONLY):
            os.dup2(opened, 0)
            os.close(opened)
        sys.stdin = sys.__stdin__ = _Typed(open(0, "rb", closefd=False), "utf-8")  # type: ignore[misc]  # noqa: SIM115
        self._mark_prompts = True
        self.keep_everything()

    def keep_everything(self) -> None:
        self._recorder.room = KEPT_FROM_PROGRAMS

    def collect(self) -> str:
        """Returns what was printed since the last time."""
        if sys.stdout is not self._stdout:
            with suppress(Exception):
                sys.stdout.flush()
            sys.stdout = self._stdout
        self._stdout.flush()
        if not (kept := self._recorder.kept):
            return ""
        text = kept.decode(errors="replace")
        kept.clear()
        return text
