"""The worker's end of the pipes, moved out of the way of `print` and `input`."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

from grader.languages.python.worker import journal

# Bound now, so that a student's own `json.py` or monkeypatch changes nothing.
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=repr).encode
_decode = json.JSONDecoder().raw_decode


class Pipes:
    def __init__(
        self,
        read: Callable[[int, int], bytes] = os.read,
        write: Callable[[int, bytes], int] = os.write,
    ) -> None:
        self._read, self._write = read, write
        self._requests, self._replies = 0, 1

    def open(self) -> None:
        if sys.platform == "win32":
            import msvcrt

            for descriptor in 0, 1:
                msvcrt.setmode(descriptor, os.O_BINARY)
        self._requests = os.dup(0)
        self._replies = os.dup(1)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        journal.start_if_asked()

    def reply_on_stdout(self) -> None:
        """Makes the reply pipe the standard output of a whole program."""
        os.dup2(self._replies, 1)

    def send(self, message: object, prefix: bytes = b"") -> None:
        self.write(prefix + f"{_encode(message)}\n".encode())

    def write(self, data: bytes) -> None:
        while data:
            data = data[self._write(self._replies, data) :]

    def receive(self) -> Any:
        """Reads one request. The next is never sent before this one has been answered."""
        parts = [b""]
        while not parts[-1].endswith(b"\n"):
            parts.append(self._read(self._requests, 1 << 16) or os._exit(0))
        return _decode(b"".join(parts).decode())[0]
