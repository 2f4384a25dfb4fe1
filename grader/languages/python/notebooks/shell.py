"""IPython's own shell, set up as a kernel is, but with nothing that would stop a fork.

The loader runs a notebook's statements itself, so that it can say which one failed. The shell
shares their namespace, and runs every magic and shell command.
"""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from types import ModuleType
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

_INSTALLERS = ("pip", "pip3", "conda", "mamba", "micromamba", "uv", "apt", "apt-get")
_INSTALLS = re.compile(
    rf"\s*(sudo\s+)?(\S+\s+-m\s+)?({'|'.join(_INSTALLERS)})\s.*\b(install|update|add)\b"
)
_RUNS_CHECKS = re.compile(r"\s*(\S*python\S*\s+)?(\./)?check(\.py)?(\s|$)")


class _Unseen(DisplayPublisher):
    """As in Jupyter, what is displayed is no part of what is printed."""

    def publish(self, *args: Any, **kwargs: Any) -> None:
        pass

    def clear_output(self, wait: bool = False) -> None:
        pass


class NotebookShell(InteractiveShell):
    test_seconds: float = 5
    """The CPU time that a course's test cell may take as the notebook loads."""

    def __init__(self, **options: Any) -> None:
        self._until_cell_ends = ExitStack()
        super().__init__(**options)  # type: ignore[no-untyped-call]
        self.db = {}  # The usual one is a folder outside the sandbox.
        self.display_formatter.active_types = ["text/plain"]  # type: ignore[union-attr]

    def init_sys_modules(self) -> None:
        """Leaves `__main__` for the loader to make."""

    def init_virtualenv(self) -> None:
        pass

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "agg"

    def ask_exit(self) -> None:
        pass

    def attach(self, namespace: dict[str, Any]) -> None:
        """Makes a notebook's namespace the one in which magics work."""
        module = sys.modules.get(namespace.get("__name__", ""))
        self.user_module = module if module else ModuleType("__main__")
        self.user_ns = namespace
        self.ns_table.update(user_global=namespace, user_local=namespace)
        history: Any = self.history_manager
        history.dir_hist[:] = [os.getcwd()]
        self.home_dir = os.path.expanduser("~")
        namespace.update(_dh=history.dir_hist, _oh=history.output_hist, Out=history.output_hist)

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name in _INSTALLERS:
            return None  # There is no network, and the course's libraries are installed.
        if magic_name == "run" and _RUNS_CHECKS.match(line) and not _is_students_own("check.py"):
            return None
        line = _once(line) if magic_name == "timeit" else line
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        line = _once(line) if magic_name == "timeit" else line
        return super().run_cell_magic(magic_name, line, cell)  # type: ignore[no-untyped-call]

    def magic(self, line: str) -> Any:
        """Runs a magic in the form that older Jupyters exported."""
        name, _, rest = line.lstrip("%").partition(" ")
        return self.run_line_magic(name, rest, 2)

    def system(self, cmd: str) -> None:
        """Runs `!command` through a pipe, since IPython's own way needs a terminal."""
        if _INSTALLS.match(cmd):
            return
        done = subprocess.run(
            self.var_expand(cmd, depth=1),  # type: ignore[no-untyped-call]
            shell=True,
            executable="/bin/bash" if os.path.exists("/bin/bash") else None,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        sys.stdout.write(done.stdout.decode(errors="replace"))
        self.user_ns["_exit_code"] = done.returncode

    def capture_cell(self, name: str) -> None:
        """Does what `%%capture NAME` does, to the statements from here to the cell's end."""
        self.user_ns[name] = self._until_cell_ends.enter_context(capture_output())

    def run_test_cell(self, source: str) -> None:
        """Runs an nbgrader test cell for what it leaves behind. Its own check gives the mark."""
        with suppress(BaseException), _interrupted_after(self.test_seconds):
            code = compile(self.transform_cell(source), "<test>", "exec")  # type: ignore[no-untyped-call]
            exec(code, self.user_ns)

    def keep_result(self, value: object) -> None:
        """Makes a cell's last value `_`, and an item of `Out`."""
        self.displayhook.update_user_ns(value)  # type: ignore[no-untyped-call]

    def end_cell(self) -> None:
        self._until_cell_ends.close()


def _once(line: str) -> str:
    """Has `%timeit` run its code once, unless told otherwise. It would take seconds to settle."""
    options = re.match(r"(\s*-[nrp]\s*\d+|\s*-[tcqo]+\b)*", line)
    given = options[0] if options else ""
    return " ".join([*(f"{flag}1" for flag in ("-n", "-r") if flag not in given), line])


def _is_students_own(path: str) -> bool:
    """Returns False for a bundle's script, which a notebook runs in order to check itself."""
    with suppress(OSError), open(path, "rb") as file:
        return not file.readline().startswith(b"# grader:")
    return False


@contextmanager
def _interrupted_after(seconds: float) -> Iterator[None]:
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, usual)


@cache
def the_shell() -> NotebookShell:
    config = Config()
    config.HistoryManager.enabled = False  # It would keep a thread and a database.
    config.InteractiveShell.display_page = True
    return NotebookShell.instance(config=config, display_pub_class=_Unseen)
