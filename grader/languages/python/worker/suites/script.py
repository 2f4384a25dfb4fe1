"""Runs the Python command that a test has started. `children.py` is the test's end."""

import atexit
import ctypes
import io
import os
import runpy
import sys
import tempfile
import traceback
from typing import Any, NoReturn

from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.suites.folder import read_folder, write_folder
from grader.languages.python.worker.suites.imports import unload_hidden_libraries
from grader.languages.python.worker.suites.survey import Survey

_OPTIONS_WITH_A_VALUE = ("-W", "-X")
_exit = os._exit


def run(pipes: Pipes, request: dict[str, Any]) -> None:
    """Runs the command, and ends the process."""
    program = _Program(pipes, request)
    # Functions run last to first, so this one follows the program's own.
    atexit.register(lambda: program.end(program.status))
    vars(os)["_exit"] = program.end
    program.run()
    # Python's own way out joins threads and calls those functions.
    ctypes.pythonapi.Py_Exit(0)


class _Typed(io.RawIOBase):
    """Standard input, while the test may yet write more."""

    def __init__(self, program: "_Program", turn: dict[str, Any]) -> None:
        self._program, self._turn = program, turn
        self._unread = program.typed_in(turn)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._unread and not self._turn["is_last"]:
            self._turn = self._program.pause()
            self._unread = self._program.typed_in(self._turn)
        data, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


class _Program:
    def __init__(self, pipes: Pipes, request: dict[str, Any]) -> None:
        self._pipes, self._command = pipes, request["program"]
        self._folder, self._parent = os.getcwd(), self._command["parent_folder"]
        self.status = 1
        write_folder(self._folder, dict.fromkeys(request["folders"], ""))
        self._before = read_folder(self._folder)
        self._outputs = [tempfile.TemporaryFile(buffering=0, dir=self._folder) for _ in range(2)]  # noqa: SIM115
        self._sent = [0, 0]
        os.dup2(self._outputs[0].fileno(), 1)
        os.dup2(self._outputs[0 if self._command["merge_errors"] else 1].fileno(), 2)
        for name, descriptor in ("stdout", 1), ("stderr", 2):
            raw = io.FileIO(descriptor, "w", closefd=False)
            stream = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
            vars(sys).update({name: stream, f"__{name}__": stream})
        self._connect_input(request["turn"])
        self._survey = Survey(pipes, self._folder, None) if request["survey"] else None

    def _connect_input(self, turn: dict[str, Any]) -> None:
        raw: Any = _Typed(self, turn)
        if turn["is_last"]:  # A real file, so that `open(0)` reads it too.
            with tempfile.TemporaryFile(dir=self._folder) as file:
                file.write(raw.read())
                file.seek(0)
                os.dup2(file.fileno(), 0)
            raw = io.FileIO(0, closefd=False)
        stream = io.TextIOWrapper(io.BufferedReader(raw), "utf-8", "surrogateescape")
        vars(sys).update(stdin=stream, __stdin__=stream)

    def _here(self, text: str) -> str:
        """Makes a path in the test's folder into the same path in this one."""
        return text.replace(self._parent, self._folder)

    def typed_in(self, turn: dict[str, Any]) -> bytes:
        typed = bytes.fromhex(turn["typed"])
        return typed.replace(os.fsencode(self._parent), os.fsencode(self._folder))

    def run(self) -> None:
        try:
            environment = self._command["environment"]
            os.environ.clear()
            os.environ.update({name: self._here(value) for name, value in environment.items()})
            os.chdir(self._here(self._command["cwd"]))
            _interpret([self._here(each) for each in self._command["arguments"]])
            self.status = 0
        except SystemExit as error:
            if error.code is None or isinstance(error.code, int):
                self.status = error.code or 0
            else:
                print(error.code, file=sys.stderr)
        except BaseException as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [f for f in frames if os.path.abspath(f.filename).startswith(self._folder)]
            lines = *traceback.format_list(own), *traceback.format_exception_only(error)
            print("Traceback (most recent call last):\n", *lines, sep="", end="", file=sys.stderr)

    def pause(self) -> Any:
        self._pipes.send({"turn": {"output": self._new_output()}})
        return self._pipes.receive()

    def end(self, status: int) -> NoReturn:
        # Python closes the program's files after this, which would be too late to copy them.
        for each in list(vars(sys.modules["__main__"]).values()):
            if isinstance(each, io.IOBase) and not each.closed and each.writable():
                each.flush()
        if self._survey:
            self._survey.end_test()
        output, after = self._new_output(), read_folder(self._folder)
        changes: dict[str, str | None] = dict.fromkeys(self._before.keys() - after.keys())
        changes |= {name: data for name, data in after.items() if self._before.get(name) != data}
        self._pipes.send({"turn": {"output": output, "status": status & 0xFF, "changes": changes}})
        _exit(0)

    def _new_output(self) -> list[str]:
        if not getattr(sys.stdout, "closed", True):
            sys.stdout.flush()
        output = []
        for number, file in enumerate(self._outputs):
            file.seek(self._sent[number])
            data = file.readall()
            self._sent[number] += len(data)
            output.append(data.replace(os.fsencode(self._folder), os.fsencode(self._parent)).hex())
        return output


def _interpret(arguments: list[str]) -> None:
    """Does what `python` does with these arguments. Options such as `-u` change nothing here."""
    while arguments and arguments[0].startswith("-") and arguments[0] not in ("-c", "-m", "-"):
        arguments = arguments[2 if arguments[0] in _OPTIONS_WITH_A_VALUE else 1 :]
    first, *rest = arguments or ["-"]
    home = os.getcwd() if first.startswith("-") else os.path.dirname(os.path.abspath(first))
    folders = [home, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    sys.path[:0] = map(os.path.abspath, folders)
    unload_hidden_libraries(entry.path for entry in os.scandir(home) if entry.path.endswith(".py"))
    main = sys.modules["__main__"] = type(sys)("__main__")
    if first == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first in ("-c", "-"):
        sys.argv = [first, *rest[1:]]
        exec(rest[0] if first == "-c" else sys.stdin.read(), vars(main))
    elif os.path.isdir(first):
        sys.argv = arguments
        runpy.run_path(first, run_name="__main__")
    else:
        sys.argv, main.__file__ = arguments, os.path.abspath(first)
        with open(first, "rb") as file:
            code = compile(file.read(), main.__file__, "exec", dont_inherit=True)
        exec(code, vars(main))
