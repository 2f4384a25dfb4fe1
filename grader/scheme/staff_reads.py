"""Records the files that staff code really imports, opens and lists, wherever they lie.

Python's audit events report each one. It is the staff's if the nearest frame that is not a
library's is not the grader's either.
"""

import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import file_digest, sha256
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from grader.core.version import PACKAGE

Reads = dict[str, str]
"""The digest of each file when it was first read. A folder's name ends with `/`."""

_EVENTS = frozenset({"open", "os.listdir", "os.scandir", "os.mkdir", "sqlite3.connect"})
_SITE_FOLDERS = ("site-packages", "dist-packages")
_NOT_FILES = ("/proc/", "/sys/", "/dev/")
_IMPORT_SYSTEM = ("importlib._bootstrap_external", "_frozen_importlib_external")
_recordings: list[Reads] = []
_written: set[str] = set()
"""What this process has made. Reading that back depends on nothing."""
_digests: dict[str, tuple[object, str]] = {}


@contextmanager
def recording(reads: Reads | None = None) -> Iterator[Reads]:
    """Collects, by absolute path, what staff code reads. Recordings may be nested."""
    _recordings.append({} if reads is None else reads)
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


@cache
def listen() -> None:
    """Adds the audit hook. That waits until there is staff code, since it cannot be undone."""
    _standard_library()  # Finding it opens files, so the hook must not be the first to ask.
    sys.addaudithook(_on_event)


def is_library(file: str) -> bool:
    return file.startswith(_standard_library()) or any(folder in file for folder in _SITE_FOLDERS)


def from_folder(reads: Reads, folder: Path) -> Reads:
    """Names the files by their paths from the scheme's folder, so that a course can be moved."""
    named = {}
    for path, digest in reads.items():
        name = path
        with suppress(ValueError):  # On Windows it may be on another drive.
            name = Path(os.path.relpath(path, folder)).as_posix()
        named[f"{name}/" if path.endswith("/") else name] = digest
    return named


def depend_on(reads: Mapping[str, str], folder: Path) -> None:
    """Records what was read in an earlier run, for something that is now reused."""
    for name in reads:
        _note(os.path.abspath(os.path.join(folder, name)), name.endswith("/"), is_write=False)


def changed_since(reads: Mapping[str, str], folder: Path) -> list[str]:
    """Lists those of the files, named from the folder, that are no longer as they were read."""
    return [name for name, was in reads.items() if _digest(os.path.join(folder, name)) != was]


def stamp(path: str | Path) -> tuple[int, ...] | None:
    """Returns what changes whenever a file is written, even if the edit is then undone."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cache
def _standard_library() -> tuple[str, ...]:
    return (sysconfig.get_path("stdlib") + os.sep, os.path.dirname(os.__file__) + os.sep)


def _on_event(event: str, args: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _recordings or isinstance(args[0], int):
        return
    caller = sys._getframe(1)
    is_listing = event in ("os.listdir", "os.scandir")
    if is_listing and caller.f_globals.get("__name__") in _IMPORT_SYSTEM:
        return  # It is searching `sys.path`, and only what it finds matters.
    if event == "os.mkdir":
        folder = os.path.abspath(os.fsdecode(args[0]))
        if "pytest-of-" in folder or (is_staff(caller) and not os.path.exists(folder)):
            _written.add(folder)
    elif is_staff(caller):
        is_write = event == "open" and args[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT)
        with suppress(ValueError, TypeError):  # The call itself will refuse such a path.
            _note(os.path.abspath(os.fsdecode(args[0] or ".")), is_listing, bool(is_write))


def is_staff(frame: FrameType | None) -> bool:
    """Returns True if the frame is staff code, or a library that staff code has called."""
    while frame:
        file = frame.f_code.co_filename
        if file.startswith(f"{PACKAGE}{os.sep}"):
            return False
        if not file.startswith("<") and not is_library(file):
            return True
        # What a library reads as it starts up, or to find its version, is its own affair.
        is_starting = frame.f_code.co_name == "<module>" and is_library(file)
        if is_starting or frame.f_globals.get("__name__") == "importlib.metadata":
            return False
        frame = frame.f_back
    return False


def _note(path: str, is_listing: bool, is_write: bool) -> None:
    if is_write:
        _written.add(path)
        for reads in _recordings:
            reads.pop(path, None)
        return
    if path.endswith(".pyc"):
        path = source_from_cache(path)
    # A library has a version instead. A lone module that was put among them has none.
    if is_library(path) and not os.path.dirname(path).endswith(_SITE_FOLDERS):
        return
    if path.startswith((*_NOT_FILES, f"{PACKAGE}{os.sep}")):
        return
    if _written.intersection([path, *map(str, Path(path).parents)]):
        return
    path = f"{path}/" if is_listing else path
    digest = _digest(path)
    for reads in _recordings:
        if reads.setdefault(path, digest) != digest:
            reads[path] = "changed while in use"


def _digest(path: str) -> str:
    now = stamp(path)
    if path not in _digests or _digests[path][0] != now:
        _digests[path] = now, _hash(path)
    return _digests[path][1]


def _hash(path: str) -> str:
    try:
        if path.endswith("/"):
            names = (n for n in os.listdir(path) if not n.endswith((".cases.json", "__pycache__")))
            return sha256(ascii(sorted(names)).encode()).hexdigest()
        if not os.path.isfile(path):
            return "absent"
        with open(path, "rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return "absent"
