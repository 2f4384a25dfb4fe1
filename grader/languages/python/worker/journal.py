"""Reports what the reference really does in a worker, for `bundle` and `gradescope`."""

import json
import os
import sys
from types import FrameType
from typing import Any

from grader.languages.protocol.journal import END, START, VARIABLE, values_in

_MOST_CALLS = 20_000
_CAN_RESUME = 0x20 | 0x80 | 0x200  # A generator or a coroutine.


class Journal:
    def __init__(self, own_files: list[str], folder: str, descriptor: int) -> None:
        self.own_files, self._folder, self._descriptor = frozenset(own_files), folder, descriptor
        self._written: set[bytes] = set()
        self._outermost: FrameType | None = None
        self._arguments: list[str | int | float] = []
        self._calls = 0

    def start(self) -> None:
        for module in list(sys.modules.values()):  # Those that the template loaded.
            self._note_code(getattr(module, "__file__", None))
        sys.addaudithook(self._audit)
        if self.own_files:
            sys.setprofile(self._on_event)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            self._note_code(getattr(arguments[0], "co_filename", None))
        elif event == "import":
            self._note_code(arguments[1])  # It is set only for an extension module.
        elif event in ("open", "sqlite3.connect") and isinstance(arguments[0], str | os.PathLike):
            path = os.path.abspath(arguments[0])
            if path.startswith(f"{self._folder}{os.sep}"):
                name = os.path.relpath(path, self._folder).replace(os.sep, "/")
                is_work = self._outermost or not self.own_files
                self._write("work opens" if is_work else "tests open", name)

    def _note_code(self, file: object) -> None:
        if isinstance(file, str) and "-packages" in file:
            inside = file.rpartition("-packages")[2].replace(os.sep, "/").lstrip("/")
            self._write("library", inside.partition("/")[0].partition(".")[0])

    def _on_event(self, frame: FrameType, event: str, returned: object) -> None:
        """Reports each call that enters the work from outside, as that call ends."""
        if self._outermost is None:
            code = frame.f_code
            if event == "call" and os.path.basename(code.co_filename) in self.own_files:
                self._outermost = frame
                is_function = code.co_name.isidentifier()
                is_resumed = code.co_flags & _CAN_RESUME and frame.f_lineno > code.co_firstlineno
                names = code.co_varnames if is_function and not is_resumed else ()
                variables = frame.f_locals
                self._arguments = values_in([variables[n] for n in names if n in variables])
        elif event == "return" and frame is self._outermost:
            self._outermost = None
            self._write("call", [frame.f_code.co_name, self._arguments, values_in(returned)])
            self._calls += 1
            if self._calls > _MOST_CALLS:
                sys.setprofile(None)

    def _write(self, kind: str, detail: object) -> None:
        entry = START + json.dumps([kind, detail]).encode() + END
        if entry not in self._written:
            self._written.add(entry)
            self.pass_on(entry)

    def pass_on(self, entries: bytes) -> None:
        while entries:
            entries = entries[os.write(self._descriptor, entries) :]

    def note_opened(self, name: str) -> None:
        self._write("tests open" if self.own_files else "work opens", name)


current: Journal | None = None


def start_if_asked() -> None:
    global current
    if asked := os.environ.pop(VARIABLE, ""):
        # pytest may capture the usual descriptor.
        current = Journal(json.loads(asked), os.getcwd(), os.dup(2))
        current.start()


def observe_child(own_files: list[str], folder: str, log: str) -> None:
    """Keeps a journal in a Python that a test has started, which runs this source."""
    Journal(own_files, folder, os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)).start()
