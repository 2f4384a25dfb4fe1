"""The worker's end of the pipes, moved out of the way of `print` and `input`."""

import json
import os
import sys
from typing import Any

# Bound now, so that a student's own `json.py` or monkeypatch changes nothing.
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().decode
_write = os.write


class Pipes:
    def __init__(self) -> None:
        if sys.platform == "win32":
            import msvcrt

            for descriptor in 0, 1:
                msvcrt.setmode(descriptor, os.O_BINARY)
        self._requests = open(os.dup(0), "rb")  # noqa: SIM115
        self._replies = os.dup(1)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)

    def send(self, message: object) -> None:
        data = (_encode(message) + "\n").encode()
        while data:
            data = data[_write(self._replies, data) :]

    def receive(self) -> Any:
        line = self._requests.readline()
        if not line:
            os._exit(0)
        return _decode(line.decode())
