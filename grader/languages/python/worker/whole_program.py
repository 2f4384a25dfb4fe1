"""Runs the student's file as `python lab.py < input` would, once, and then exits.

Descriptor 1 is the pipe to the trusted process, so whatever reaches it by any route is the
program's output. Prompts are marked in it, and our own notes lie between its bytes.
"""

import builtins
import ctypes
import errno
import io
import marshal
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, TextIO

from grader.languages.protocol.marks import LINE_READ, NOTE, PRESS_ENTER, PROMPT_END, PROMPT_START
from grader.languages.python.worker.dice import DICE
from grader.languages.python.worker.loader import Loader
from grader.languages.python.worker.pipes import Pipes

# Python flushes at each `input`. With a mark to write every time, a long input would be slow.
_FLUSHED_READS = 1000
_TYPED = ".stdin"
_clock = time.process_time


def run(
    request: dict[str, Any],
    loader: Loader,
    pipes: Pipes,
    describe: Callable[[BaseException], dict[str, Any]],
) -> None:
    """Runs the program, and ends the process with its exit status."""
    pipes.reply_on_stdout()
    terminal = _Terminal(pipes, loader, request["press_enter"])
    _time_imports(loader, terminal)
    # A usage message names the program, which a download may have renamed.
    folder, slash, _ = sys.argv[0].rpartition("/")
    sys.argv = [folder + slash + loader.modules[loader.main]["script"], *request["args"]]
    if request["dice"]:
        DICE.install(loader.files)
        DICE.fix(request["dice"], lambda way: terminal.note(drew=way))
    status = 1
    try:
        terminal.connect(request["stdin"])
        loader.run(loader.main, _main_namespace(loader))
        status = 0
    except SystemExit as error:
        if error.code is None or isinstance(error.code, int):
            status = (error.code or 0) & 0xFF
        else:
            with suppress(Exception):
                print(error.code, file=sys.stderr)
    except MemoryError:
        status = -1  # The note needs memory, which the traceback is still holding.
    except BaseException as error:
        if isinstance(error, OSError) and error.errno == errno.EFBIG:
            terminal.note(limit="scratch")
        else:
            terminal.note(raised=describe(error))
    if status < 0:
        terminal.note(limit="memory")
    # Python's own way out joins threads, calls `atexit` functions and closes files.
    ctypes.pythonapi.Py_Exit(abs(status))


def _main_namespace(loader: Loader) -> dict[str, Any]:
    """Makes the module `__main__`, with what Python gives a script and not an imported file."""
    namespace = vars(loader.new_main("__main__"))
    namespace["__builtins__"] = builtins
    sys.path.insert(0, os.path.dirname(namespace["__file__"]))
    return namespace


class _Stdin(io.TextIOWrapper):
    on_line: Callable[[str, bool], None]

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        self.on_line(line, line.endswith("\n") or 0 < len(line) != size)
        return line


class _Terminal:
    """The standard streams, and an `input` that marks its prompt."""

    def __init__(self, pipes: Pipes, loader: Loader, press_enter: bool) -> None:
        self._pipes, self._loader, self._press_enter = pipes, loader, press_enter
        self._reads = 0
        self._ran_out = False

    def connect(self, typed: str) -> None:
        """Puts the input in a nameless file on descriptor 0, and opens the streams."""
        with open(_TYPED, "wb") as file:
            file.write(typed.encode(errors="replace"))
        with open(_TYPED, "rb") as file:
            os.dup2(file.fileno(), 0)
        with suppress(PermissionError):  # Windows keeps the name of an open file.
            os.unlink(_TYPED)
        reader, writer = io.FileIO(0, "r", closefd=False), io.FileIO(1, "w", closefd=False)
        reader.name, writer.name = "<stdin>", "<stdout>"
        stdin = _Stdin(io.BufferedReader(reader), "utf-8", "surrogateescape")
        stdout = io.TextIOWrapper(io.BufferedWriter(writer), "utf-8", "surrogateescape", "\n")
        vars(stdin).update(mode="r", on_line=self._on_line)
        vars(stdout).update(mode="w")
        vars(sys).update(stdin=stdin, __stdin__=stdin, stdout=stdout, __stdout__=stdout)
        builtins.input = self._input

    def note(self, **fields: object) -> None:
        self._pipes.send(fields, NOTE)

    def _input(self, prompt: object = "", /) -> str:
        self._prompt(str(prompt))
        self._reads += 1
        if self._reads <= _FLUSHED_READS:
            _flush()
        if line := sys.stdin.readline():
            return str(line).removesuffix("\n")
        caller = sys._getframe(1)
        if re.search(PRESS_ENTER, str(prompt)) or _ignores_result(caller, self._loader):
            _flush()
            self.note(pause=[caller.f_code.co_filename, caller.f_lineno])
            if self._press_enter:
                self._press_enter = False
                return ""
        raise EOFError("EOF when reading a line")

    def _on_line(self, line: str, is_whole: bool) -> None:
        self._prompt("", LINE_READ if is_whole else "")
        if not line and not self._ran_out:
            self._ran_out = True
            self.note(ran_out=True)

    def _prompt(self, text: str, mark: str = "") -> None:
        if _is_plain(sys.stdout):
            sys.stdout.write(f"{PROMPT_START}{mark}{text}{PROMPT_END}")
            return
        # The marks go round a stream of the student's own, which may copy or re-encode its text.
        _flush()
        self._pipes.write(f"{PROMPT_START}{mark}".encode())
        if text:
            sys.stdout.write(text)
            _flush()
        self._pipes.write(PROMPT_END.encode())


def _is_plain(stream: TextIO) -> bool:
    """Returns True if the stream writes UTF-8 straight to descriptor 1."""
    try:
        is_text = type(stream) is io.TextIOWrapper
        return is_text and stream.encoding.lower() in ("utf-8", "utf8") and stream.fileno() == 1
    except ValueError:
        return False


def _flush() -> None:
    for stream in sys.stdout, sys.__stdout__:
        try:  # noqa: SIM105
            stream.flush()  # type: ignore[union-attr]
        except (AttributeError, ValueError):
            pass


def _ignores_result(caller: FrameType, loader: Loader) -> bool:
    """Returns True if the call being made is a statement, or sets a variable that none reads."""
    import dis

    code = caller.f_code
    after = next(step for step in dis.get_instructions(code) if step.offset > caller.f_lasti)
    if after.opname == "RETURN_VALUE" and (outer := caller.f_back):
        return outer.f_code.co_filename in loader.files and _ignores_result(outer, loader)
    if after.opname not in ("STORE_NAME", "STORE_FAST"):
        return after.opname == "POP_TOP"
    readers = [code]
    if after.opname == "STORE_NAME":
        # A global may be read by any statement in the file, and each is compiled by itself.
        for module in loader.modules.values():
            if module["file"] == code.co_filename:
                readers += [top for top, _ in marshal.loads(bytes.fromhex(module["code"]))[0]]
    return all(after.argval not in _names_read(reader) for reader in readers)


def _names_read(code: CodeType) -> Iterator[object]:
    import dis

    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _names_read(step.argval)
        # From Python 3.12, a comprehension sets its variable aside with the second of these.
        elif "LOAD" in step.opname and step.opname != "LOAD_FAST_AND_CLEAR":
            yield from step.argval if isinstance(step.argval, tuple) else [step.argval]


def _time_imports(loader: Loader, terminal: _Terminal) -> None:
    """Notes what importing libraries takes, which a check pays for once and not for each input."""
    real = builtins.__import__

    def timed(name: str, *args: Any, **kwargs: Any) -> Any:
        if not name or name in loader.modules:
            return real(name, *args, **kwargs)
        started, known = _clock(), len(sys.modules)
        builtins.__import__ = real  # What the library itself imports is part of its time.
        try:
            return real(name, *args, **kwargs)
        finally:
            builtins.__import__ = timed
            if len(sys.modules) > known:
                terminal.note(import_seconds=_clock() - started)

    builtins.__import__ = timed
