"""A course's data file that a notebook reads from its author's own machine, or from Colab."""

import builtins
import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

_stat = os.stat
_COLAB = "/content/"


def _text_of(path: object) -> str:
    text = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    return text.replace("\\", "/")


def _exists(path: str) -> bool:
    try:
        _stat(path)
    except (OSError, ValueError):
        return False
    return True


class MovedFiles:
    """Gives the provided file to whatever looks for one of its name where there is none."""

    def __init__(self, folder: str, provided: Sequence[str]) -> None:
        self._folder = folder
        names = [os.path.basename(path) for path in provided]
        pairs = zip(names, provided, strict=True)
        self._by_name = {name: path for name, path in pairs if names.count(name) == 1}
        self._subfolders = {path.partition("/")[0] for path in provided if "/" in path}
        self.last = ""
        """The provided file that was last given."""

    def install(self) -> None:
        """Wraps each function through which Python and the data libraries reach a path."""
        vars(builtins)["open"] = vars(io)["open"] = self._wrapped(io.open, self._to_read)
        vars(os)["stat"] = self._wrapped(os.stat, self._to_look_at)
        for name in "chdir", "listdir", "scandir":
            vars(os)[name] = self._wrapped(getattr(os, name), self._to_enter)
        if source := sys.modules.get("numpy.lib._datasource"):
            vars(source)["open"] = self._wrapped(source.open, self._to_read)

    def _wrapped(self, usual: Callable[..., Any], find: Callable[..., str]) -> Callable[..., Any]:
        @wraps(usual)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if args and kwargs.get("dir_fd") is None and (path := _text_of(args[0])):
                mode = args[1] if len(args) > 1 else kwargs.get("mode", "r")
                args = (find(path, mode) or args[0], *args[1:])
            return usual(*args, **kwargs)

        for able in os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks:
            if usual in able:  # shutil asks.
                able.add(wrapper)
        # Like the built-in function, it must not become a method when a class holds it.
        return staticmethod(wrapper)

    def _to_read(self, path: str, mode: object) -> str:
        own = self._by_name.get(os.path.basename(path))
        if not own or not str(mode).startswith("r") or _exists(path):
            return ""
        self.last = own
        return os.path.join(self._folder, own)

    def _to_look_at(self, path: str, mode: object) -> str:
        # A file that is missing from a real folder may be about to be written there.
        if os.path.basename(path) in self._by_name and not _exists(os.path.dirname(path) or "."):
            return self._to_read(path, "r")
        return ""

    def _to_enter(self, path: str, mode: object) -> str:
        if not f"{path}/".startswith(_COLAB) or _exists(path):
            return ""
        name = os.path.basename(path.rstrip("/"))
        return os.path.join(self._folder, name) if name in self._subfolders else self._folder
