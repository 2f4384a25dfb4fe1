"""The worker's end of the pipes, moved out of the way of `print` and `input`."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from grader.languages.python.worker import journal

# Bound now, so that a student's own `json.py` or monkeypatch changes nothing.
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=repr).encode
_decode = json.JSONDecoder().raw_decode
_getpid = os.getpid


class Pipes:
    def __init__(
        self,
        read: Callable[[int, int], bytes] = os.read,
        write: Callable[[int, bytes], int] = os.write,
    ) -> None:
        self._read, self._write = read, write
        self._requests, self._replies = 0, 1
        self._pid = _getpid()

    def open(self) -> None:
        if sys.platform == "win32":
            import msvcrt

            for descriptor in 0, 1:
                msvcrt.setmode(descriptor, os.O_BINARY)
        self._pid = _getpid()
        self._requests = os.dup(0)
        self._replies = os.dup(1)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        journal.start_if_asked()

    def let_go(self) -> None:
        """Closes the pipes, and keeps their numbers for those of a fork."""
        for descriptor in self._requests, self._replies, 1, 2:
            os.dup2(0, descriptor, inheritable=descriptor <= 2)

    def take_up(self, requests: int, replies: int, printed: int) -> None:
        self._pid = _getpid()
        for pipe, descriptor in (requests, self._requests), (replies, self._replies), (printed, 2):
            os.dup2(pipe, descriptor, inheritable=descriptor <= 2)
            os.close(pipe)
        os.dup2(2, 1)

    @property
    def is_in_child(self) -> bool:
        """Returns True in a process that the work has forked, which must not answer for it."""
        return _getpid() != self._pid

    def exit_if_child(self, error: BaseException | None = None) -> None:
        """Ends a fork that has come back out of the work's code, as Python would have."""
        if self.is_in_child:
            code = error.code if isinstance(error, SystemExit) else error and 1
            with suppress(Exception):
                sys.stdout.flush()
            os._exit(code if isinstance(code, int) else int(code is not None))

    def reply_on_stdout(self) -> None:
        """Makes the reply pipe the standard output of a whole program."""
        os.dup2(self._replies, 1)

    def send(self, message: object, prefix: bytes = b"") -> None:
        if _getpid() == self._pid:
            self.write(prefix + f"{_encode(message)}\n".encode())

    def write(self, data: bytes) -> None:
        while data:
            data = data[self._write(self._replies, data) :]

    def receive(self) -> Any:
        """Reads one request. The next is never sent before this one has been answered."""
        self.exit_if_child()
        parts = [b""]
        while not parts[-1].endswith(b"\n"):
            parts.append(self._read(self._requests, 1 << 16) or os._exit(0))
        return _decode(b"".join(parts).decode())[0]
