"""What a kernel does round a notebook's cells. Importing this starts the shell, in the template."""

import asyncio
import builtins
import linecache
import random
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from types import CodeType
from typing import Any

from grader.languages.python.worker.figures import Figures

try:
    from grader.languages.python.notebooks.shell import the_shell
except ImportError:  # The bundle of a course in plain Python does not install IPython.
    SHELL = None
else:
    SHELL = the_shell()

_AWAITS = 0x80
"""`inspect.CO_COROUTINE`."""
_STARTS_A_LOOP = re.compile(r"asyncio\.run\(|run_until_complete|asyncio import .*\brun\b")
_KERNELS_COLUMNS = 20


class Kernel:
    def __init__(self, options: Mapping[str, Any], keeps_figures: bool = False) -> None:
        """`options` are the scheme's `python` section, and `test_seconds`."""
        self._options = options
        self._namespace: dict[str, Any] | None = None
        self._keeps_loop_running = False
        self.figures = Figures() if keeps_figures else None
        if SHELL:
            SHELL.test_seconds = options.get("test_seconds", SHELL.test_seconds)
            vars(builtins)["get_ipython"] = self._shell
        else:
            vars(builtins)["display"] = lambda *values, **options: None
        if pandas := sys.modules.get("pandas"):
            pandas.set_option("display.max_columns", _KERNELS_COLUMNS)

    def _shell(self) -> object:
        # A suite imports a notebook as a plain module, and not through the loader.
        if self._namespace is None and SHELL:
            self._namespace = sys._getframe(1).f_globals
            SHELL.attach(self._namespace)
        return SHELL

    def open(self, namespace: dict[str, Any], file: str, text: str, is_written: bool) -> None:
        """Prepares to run a notebook, or a module that one has written."""
        for name in file, namespace.get("__file__", file):  # For `inspect.getsource`.
            linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
        if self._namespace is None and not is_written:
            self._namespace = namespace
            self._keeps_loop_running = "asyncio" in text and not _STARTS_A_LOOP.search(text)
            if SHELL:
                SHELL.attach(namespace)

    def begin_cell(self, count: int, namespace: dict[str, Any]) -> None:
        """`count` is the cell's place among those that have code, from 1."""
        if namespace is not self._namespace:
            return
        self.end_cell()
        if self.figures:
            self.figures.cell = count
        if SHELL:
            SHELL.execution_count = count + 1  # IPython counts a cell before it runs.
        if (seed := self._options.get("seed")) is None:
            return
        if variable := self._options.get("seed_variable"):
            namespace[variable] = seed
            return
        random.seed(seed)
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(seed)

    def end_cell(self) -> None:
        if SHELL:
            SHELL.end_cell()
        self._close_figures()
        if "_loop" in vars(self):  # Tasks go on between cells.
            self._loop.run_until_complete(asyncio.sleep(0))

    def as_python(self, source: str) -> str:
        """Returns a cell with a call of the shell in place of each magic."""
        has_magic = re.search(r"^\s*[%!]|=\s*[%!]", source, re.MULTILINE)
        if SHELL and has_magic:
            return str(SHELL.transform_cell(source))  # type: ignore[no-untyped-call]
        return source

    def run(self, code: CodeType, namespace: dict[str, Any]) -> None:
        # Only a cell's last expression is compiled to give a value.
        if (value := self.evaluate(code, namespace)) is not None and SHELL:
            SHELL.keep_result(value)

    def _close_figures(self) -> None:
        """Jupyter does so at `plt.show` and after each cell, and the next plot starts afresh."""
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            if self.figures:
                self.figures.keep_open_ones(pyplot)
            pyplot.close("all")

    def evaluate(self, code: CodeType, namespace: dict[str, Any]) -> Any:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            vars(pyplot)["show"] = lambda *args, **kwargs: self._close_figures()
        if code.co_flags & _AWAITS:
            return self._loop.run_until_complete(eval(code, namespace))
        if self._keeps_loop_running and not asyncio._get_running_loop():
            with self._loop_running():
                return eval(code, namespace)
        return eval(code, namespace)

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """Returns the event loop, made only when needed since its sockets would stop a fork."""
        loop = asyncio.new_event_loop()
        asyncio.set_event_loop(loop)
        return loop

    @contextmanager
    def _loop_running(self) -> Iterator[None]:
        """Lets plain statements make tasks, as they can in a kernel, whose loop never stops."""
        asyncio._set_running_loop(self._loop)
        try:
            yield
        finally:
            asyncio._set_running_loop(None)
