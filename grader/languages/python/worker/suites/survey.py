"""Fetches the course's files as the tests reach for them. It is used only with the reference.

Whatever is fetched here is frozen in the plan, and is all that a student's worker is given.
"""

import importlib
import inspect
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.suites.folder import write_folder

# These look at every folder on their way to a module, which says nothing of what a test needs.
_BROWSERS = (
    "importlib",
    "_frozen_importlib",
    "_pytest",
    "pluggy",
    "tempfile",
    "linecache",
    write_folder.__module__,
)
# These open a module for someone else, who may mean to run it or to look at its text.
_OPENERS = frozenset("codecs inspect linecache pathlib pkgutil tokenize".split())
# These open one to run it, to copy it, or to quote a line of it in a message.
_USERS = frozenset(
    "importlib _frozen_importlib_external zipimport runpy shutil traceback warnings _py_warnings "
    "logging _pytest hypothesis grader".split()
)


class Survey:
    def __init__(self, pipes: Pipes, folder: str) -> None:
        self._pipes, self._folder = pipes, folder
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

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str) and arguments[0].endswith(".py"):
            self._fetch(arguments[0], "file")  # Perhaps by `runpy`, or `spec_from_file_location`.
            if _opener() not in _USERS:
                self._fetch(arguments[0], "text")
        elif event == "open" and arguments[2] & (os.O_TRUNC | os.O_EXCL):
            self._used(arguments[0], "output")
        elif event in ("open", "sqlite3.connect", "os.chdir"):
            self._used(arguments[0], "file")
        elif event in ("os.listdir", "os.scandir"):
            self._used(arguments[0] or ".", "listing")

    def _used(self, path: object, how: str) -> None:
        if self._is_busy or not isinstance(path, str | bytes | os.PathLike):
            return
        frame = inspect.currentframe()
        while frame and not frame.f_code.co_filename.startswith(self._folder):
            if str(frame.f_globals.get("__name__")).startswith(_BROWSERS):
                return
            frame = frame.f_back
        self._fetch(os.fsdecode(path), how)

    def _fetch(self, path: str, how: str) -> None:
        path = os.path.abspath(path)
        is_inside = f"{path}{os.sep}".startswith(f"{self._folder}{os.sep}")
        if self._is_busy or not is_inside or (path, how) in self._asked:
            return
        self._asked.add((path, how))
        self._is_busy = True
        try:
            name = os.path.relpath(path, self._folder).replace(os.sep, "/")
            self._pipes.send({"want": [name, how]})
            found = self._pipes.receive()
            # A file that the test has written itself is not replaced.
            if new := {
                n: d for n, d in found.items() if not os.path.lexists(f"{self._folder}/{n}")
            }:
                write_folder(self._folder, new)
                importlib.invalidate_caches()
        finally:
            self._is_busy = False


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
