"""`subprocess.Popen` for a test that runs Python, as in `python3 lab.py`.

A worker may not start processes, so the trusted process starts a second worker, with a copy of this
one's folder. The two take turns: the program runs while the test waits for it, until it ends or
wants input that has not been written yet.
"""

import io
import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable
from typing import Any, Self

from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.suites.folder import read_folder, write_folder

_PYTHON = re.compile(r"(python[\d.]*|py)(\.exe)?", re.IGNORECASE)
_FOR_A_SHELL = re.compile(r"[|&;<>$`*]")


def allow_python(pipes: Pipes, folder: str, may_start: Callable[[], bool]) -> None:
    """Replaces `subprocess.Popen`. Any other command is left to the real one, and the sandbox."""
    real = subprocess.Popen

    class Popen(_Child):
        def __new__(cls, args: Any, *more: Any, **options: Any) -> Any:
            if _python_arguments(args, options.get("shell", False)) is None or not may_start():
                return real(args, *more, **options)
            return super().__new__(cls)

        def __init__(self, args: Any, bufsize: int = -1, **options: Any) -> None:
            super().__init__(pipes, folder, args, options)

        def __class_getitem__(cls, item: object) -> type:
            return cls

    vars(subprocess)["Popen"] = Popen


def _python_arguments(args: Any, shell: bool) -> list[str] | None:
    """Returns what follows `python`, or None if it is some other command."""
    if shell and isinstance(args, str) and not _FOR_A_SHELL.search(args):
        args = shlex.split(args)
    elif shell or isinstance(args, str | bytes | os.PathLike):
        return None
    words = [os.fsdecode(word) for word in args]
    return words[1:] if words and _PYTHON.fullmatch(os.path.basename(words[0])) else None


class _Input(io.RawIOBase):
    def __init__(self) -> None:
        self.unsent = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.unsent += data
        return len(data)


class _Output(io.RawIOBase):
    def __init__(self, wait_for_more: Callable[[], bool]) -> None:
        self.unread, self._wait_for_more = bytearray(), wait_for_more

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self.unread and self._wait_for_more():
            pass
        size = min(len(buffer), len(self.unread))
        buffer[:size] = self.unread[:size]
        del self.unread[:size]
        return size


class _Child:
    pid = 0

    def __init__(self, pipes: Pipes, folder: str, args: Any, options: dict[str, Any]) -> None:
        self._pipes, self._folder, self.args = pipes, folder, args
        self.returncode: int | None = None
        self._encoding = options.get("encoding") or "utf-8"
        self._errors = options.get("errors")
        self._is_text = any(map(options.get, ("text", "universal_newlines", "encoding", "errors")))
        self._input, self._wants_input = _Input(), False
        self.stdin = self._open_input(options.get("stdin"))
        self._targets = [options.get("stdout"), options.get("stderr")]
        self._outputs = [_Output(self._wait_for_output) for _ in self._targets]
        self.stdout, self.stderr = (
            self._wrapped(io.BufferedReader(output)) if target == subprocess.PIPE else None
            for target, output in zip(self._targets, self._outputs, strict=True)
        )
        environment = options.get("env")
        program = {
            "arguments": _python_arguments(args, options.get("shell", False)),
            "cwd": os.path.abspath(options.get("cwd") or "."),
            "environment": {
                os.fsdecode(name): os.fsdecode(value)
                for name, value in (os.environ if environment is None else environment).items()
            },
            "merge_errors": self._targets[1] == subprocess.STDOUT,
            "parent_folder": folder,
        }
        os.stat(options.get("cwd") or ".")  # Raises, as the real one does.
        pipes.send({"spawn": {"program": program, "files": read_folder(folder)}})
        self._number = pipes.receive()

    def _open_input(self, source: Any) -> Any:
        if source == subprocess.PIPE:
            return self._wrapped(self._input)
        if source not in (None, subprocess.DEVNULL):
            with open(_descriptor(source), "rb", closefd=False) as file:
                self._input.write(file.read())
        self._input.close()
        return None

    def _wrapped(self, stream: Any) -> Any:
        if not self._is_text:
            return stream
        return io.TextIOWrapper(stream, self._encoding, self._errors, write_through=True)

    def _can_run(self) -> bool:
        has_input = self._input.unsent or self._input.closed
        return self.returncode is None and bool(has_input or not self._wants_input)

    def _take_turn(self, timeout: float | None = None, kill: bool = False) -> None:
        typed = self._input.unsent.hex()
        self._input.unsent.clear()
        turn = {"child": self._number, "typed": typed, "is_last": self._input.closed}
        self._pipes.send({"resume": turn | {"timeout": timeout, "kill": kill}})
        reply = self._pipes.receive()
        self.returncode, self._wants_input = reply["status"], True
        write_folder(self._folder, reply["changes"])
        for number, (target, output) in enumerate(zip(self._targets, self._outputs, strict=True)):
            data = bytes.fromhex(reply["output"][number])
            if target == subprocess.PIPE:
                output.unread += data
            elif data and target not in (subprocess.DEVNULL, subprocess.STDOUT):
                with open(_descriptor(target or number + 1), "wb", closefd=False) as file:
                    file.write(data)
        if reply["timed_out"]:
            raise subprocess.TimeoutExpired(self.args, timeout or 0)

    def _wait_for_output(self) -> bool:
        if self.returncode is not None:
            return False
        if not self._can_run():
            raise AssertionError("The program waits for input, while the test waits for output.")
        self._take_turn()
        return True

    def poll(self) -> int | None:
        if self._can_run():
            self._take_turn()
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        while self._can_run():
            self._take_turn(timeout)
        if self.returncode is None and timeout is not None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        if self.returncode is None:
            raise AssertionError("The program waits for input, while the test waits for it to end.")
        return self.returncode

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if self.stdin and not self.stdin.closed:
            if input:
                self.stdin.write(input)
            self.stdin.close()
        self.wait(timeout)
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            self._take_turn(kill=True)
            self.returncode = -number

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(9)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._input.close()
        self.wait()


def _descriptor(file: Any) -> int:
    return file if isinstance(file, int) else int(file.fileno())
