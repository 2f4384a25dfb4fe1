"""Fetches the course's files as the tests reach for them. It is used only with the reference.

Whatever is fetched here is frozen in the plan, and is all that a student's worker is given. A
Python that a test starts runs this source too (see `children.py`), so it imports nothing of ours
but `writes`.
"""

import atexit
import importlib
import inspect
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from grader.languages.python.worker.suites.writes import Writes

# These look at every folder on their way to a module, which says nothing of what a test needs.
_BROWSERS = ("importlib", "_frozen_importlib", "tempfile", "linecache", "coverage", "grader")
_RUNNER = ("_pytest", "pluggy")
_FINDS_HOST = frozenset({"socket.getaddrinfo", "socket.gethostbyname"})
_OWN_HOST = ("None", "localhost", "127.", "0.0.0.0", "::")
_WRITING = os.O_WRONLY | os.O_RDWR
# These open a module for someone else, who may mean to run it or to look at its text.
_OPENERS = frozenset("codecs inspect linecache pathlib pkgutil tokenize".split())
# These open one to run it, to copy it, or to quote a line of it in a message.
_USERS = frozenset(
    "importlib _frozen_importlib_external zipimport runpy shutil traceback warnings _py_warnings "
    "logging _pytest hypothesis grader".split()
)


class Survey:
    def __init__(
        self,
        ask: Callable[[str, str], dict[str, str]],
        folder: str,
        work_is_running: Callable[[], bool] | None,
        fills_blanks: bool = False,
    ) -> None:
        """`ask` reports a name and how it is wanted, and returns files in hexadecimal.

        With no `work_is_running`, this is a program that a test has started.

        With `fills_blanks`, an empty file stands for one of the course's that is not fetched yet.
        """
        self._ask, self._folder, self._work_is_running = ask, folder, work_is_running
        self._fills_blanks = fills_blanks
        # If a test starts pytest, what that looks for is what the test needs.
        self._browsers = (*_BROWSERS, *_RUNNER) if work_is_running else _BROWSERS
        self._writes = Writes(self._send)
        self._asked: set[tuple[str, str]] = set()
        self._loaded = set(sys.modules)
        self._is_busy = False
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._audit)
        stat = os.stat

        # `Path.exists` and the like raise no audit event.
        def fetch_and_stat(path: Any, **options: Any) -> os.stat_result:
            self._used(path, "file")
            return stat(path, **options)

        for supported in os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks:
            if stat in supported:
                supported.add(fetch_and_stat)
        os.stat = fetch_and_stat

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> None:
        for entry in list(sys.path if path is None else path):
            stem = os.path.join(entry, name.rpartition(".")[2])
            self._fetch(f"{stem}.py", "module")
            self._fetch(os.path.join(stem, "__init__.py"), "module")
            self._fetch(stem, "file")

    def libraries(self) -> list[str]:
        """Names the installed libraries that have been imported since the survey began."""
        files = {name: getattr(sys.modules[name], "__file__", None) for name in list(sys.modules)}
        new = [name for name in files.keys() - self._loaded if "-packages" in str(files[name])]
        return sorted({name.partition(".")[0] for name in new})

    def end_test(self) -> None:
        with self.unobserved():
            self._writes.end_test()

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._is_busy:
            return
        if event == "open":
            self._opened(arguments[0], arguments[2])
        elif event == "os.rename":
            self._used(arguments[0], "file")
            self._written(arguments[1], replaces=True)
        elif event == "sqlite3.connect":
            self._connected(arguments[0])
        elif event == "os.chdir":
            self._used(arguments[0], "file")
        elif event in ("os.listdir", "os.scandir"):
            self._used(arguments[0] or ".", "listing")
        elif event in _FINDS_HOST:
            self._note_host(arguments[0])
        elif event == "socket.connect" and isinstance(arguments[1], tuple):
            self._note_host(arguments[1][0])

    def _opened(self, path: object, flags: int) -> None:
        if isinstance(path, str) and path.endswith(".py"):
            self._fetch(path, "file")  # Perhaps by `runpy`, or `spec_from_file_location`.
            if _opener() not in _USERS:
                self._fetch(path, "text")
            elif not self._work_is_running:
                self._fetch(path, "run")
        elif flags & _WRITING:
            self._written(path, replaces=bool(flags & (os.O_TRUNC | os.O_EXCL)))
        elif used := self._used(path, "file"):
            self._writes.reading(used)

    def _written(self, path: object, replaces: bool) -> None:
        if written := self._used(path, "folder" if replaces else "file"):
            by_work = not self._work_is_running or self._work_is_running()
            with self.unobserved():
                self._send(written, "folder")
                self._writes.writing(written, replaces, by_work)

    def _connected(self, database: object) -> None:
        name = _as_text(database).removeprefix("file:").partition("?")[0]
        if name != ":memory:" and (path := self._used(name, "database")):
            with self.unobserved():
                self._send(path, "folder")
                self._writes.connecting(path)

    def _note_host(self, host: object) -> None:
        """Reports a reach for the network, which is refused, in case the test goes on to fail."""
        if not str(host).startswith(_OWN_HOST):
            with self.unobserved():
                self._ask(str(host), "network")

    def _used(self, path: object, how: str) -> str:
        """Fetches a path, and returns it in full, if the tests or a plugin are what want it."""
        if self._is_busy or not (text := _as_text(path)):
            return ""
        frame = inspect.currentframe()
        while frame and not frame.f_code.co_filename.startswith(self._folder):
            name = str(frame.f_globals.get("__name__"))
            if name != __name__ and name.startswith(self._browsers):
                return ""
            # A plugin may read the course's files, but its listings could bring anything.
            if how != "listing" and "-packages" in frame.f_code.co_filename:
                break
            frame = frame.f_back
        self._fetch(text, how)
        return os.path.abspath(text)

    def _fetch(self, path: str, how: str) -> None:
        if not self._is_busy:
            with self.unobserved():
                self._send(os.path.abspath(path), how)

    def _send(self, path: str, how: str) -> None:
        if how == "folder":
            path, how = os.path.dirname(path), "file"
        # What lies just outside the folder is never given, but staff are told why.
        above = os.path.dirname(self._folder)
        if not path.startswith(f"{above}{os.sep}") or (path, how) in self._asked:
            return
        self._asked.add((path, how))
        name = os.path.relpath(path, self._folder).replace(os.sep, "/")
        if name.partition("/")[0] == ".grader":
            return
        for found, data in self._ask(name, how).items():
            if self._lacks(found):
                self._write(found, bytes.fromhex(data))

    def _write(self, name: str, data: bytes) -> None:
        path = os.path.join(self._folder, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if not name.endswith("/"):
            with open(path, "wb") as file:
                file.write(data)
        importlib.invalidate_caches()

    def _lacks(self, name: str) -> bool:
        """Returns False for a file that is there already, since a test may have written it."""
        path = os.path.join(self._folder, name)
        is_blank = self._fills_blanks and os.path.isfile(path) and not os.path.getsize(path)
        return is_blank or not os.path.lexists(path)

    @contextmanager
    def unobserved(self) -> Iterator[None]:
        was_busy, self._is_busy = self._is_busy, True
        try:
            yield
        finally:
            self._is_busy = was_busy


def observe_child(folder: str, log: str) -> None:
    survey = Survey(lambda name, how: note_in_log(log, name, how), folder, None)
    atexit.register(survey.end_test)


def note_in_log(log: str, name: str, how: str) -> dict[str, str]:
    """Stands in for a question. The survey is run again, if the course has the file."""
    with open(log, "a", encoding="utf-8") as file:
        file.write(json.dumps([name, how]) + "\n")
    return {}


def _as_text(path: object) -> str:
    return os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""


def _opener() -> str:
    """Names the package for whose sake a file is being opened."""
    frame = inspect.currentframe()
    while frame:
        name = str(frame.f_globals.get("__name__"))
        package = name.partition(".")[0]
        if name != __name__ and package not in _OPENERS:
            return package
        frame = frame.f_back
    return ""
