"""Writes what `export` made: all of its files or none, and over nothing but its own output."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path

from grader.core.errors import InputError
from grader.core.results.storage import STATE, contents, refuse_if_open, write_atomically
from grader.records.adjustments.sheet_file import sheet_paths
from grader.records.adjustments.store import STORE
from grader.records.output_folder import PAGE_FOLDERS
from grader.records.record import RECORD

_EXPORTED = Path(STATE, "exported.txt")
"""The SHA-256 of each file that has been exported from the folder, one to a line."""
_ADVICE = "Give --out the name of a new file."


def refuse_bad_target(out: Path, gradebook: Path, folder: Path) -> None:
    if out.is_dir():
        raise InputError("it is a folder", _ADVICE, out)
    if out.suffix.lower() in (".xlsx", ".ods", ".zip"):
        cause = "the copy is a text file, which is what an LMS imports"
        raise InputError(cause, "End it in .csv.", out)
    if out.exists() and gradebook.exists() and out.samefile(gradebook):
        raise InputError("it is the gradebook itself, and would be overwritten", _ADVICE, out)
    # The pages are handed back, and a file that is not there yet may be wanted later.
    kept = [*sheet_paths(folder), *(folder / n for n in (STORE, RECORD, STATE, *PAGE_FOLDERS))]
    if any(out.resolve().is_relative_to(path.resolve()) for path in kept):
        raise InputError("that place is kept for one of grader's own files", _ADVICE, out)


def write_export(files: Mapping[Path, bytes], folder: Path) -> None:
    exported = contents(folder / _EXPORTED).decode().split()
    for path in files:
        if path.exists() and not (path.is_file() and _may_replace(path, files[path], exported)):
            cause = "it would be overwritten, and is not as an export of these marks left it"
            raise InputError(cause, f"{_ADVICE} Or delete this one.", path)
    refuse_if_open(*files)
    # A folder that cannot be written can still be exported, under a new name each time.
    with suppress(OSError):
        exported += [sha256(data).hexdigest() for data in files.values()]
        (folder / STATE).mkdir(exist_ok=True)
        write_atomically(folder / _EXPORTED, "\n".join(dict.fromkeys(exported)).encode())
    try:
        _write_together(files)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}"
        raise InputError(
            cause, "Choose another. Nothing was changed.", next(iter(files))
        ) from error


def _may_replace(path: Path, new: bytes, exported: list[str]) -> bool:
    old = path.read_bytes()
    return old in (b"", new) or sha256(old).hexdigest() in exported


def _write_together(files: Mapping[Path, bytes]) -> None:
    """Writes each file beside its place, then moves them all in, or else the old ones back."""
    with ExitStack() as tidy, ExitStack() as undo:
        staged = {}
        for number, (path, data) in enumerate(files.items()):
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{os.getpid()}-{number}.new")
            tidy.callback(staged[path].unlink, missing_ok=True)
            write_atomically(staged[path], data, sync=True)
        for path, new in staged.items():
            if path.exists():
                old = path.replace(new.with_suffix(".old"))
                undo.callback(old.replace, path)
            new.replace(path)
            undo.callback(path.unlink)
        undo.pop_all()
        for new in staged.values():
            new.with_suffix(".old").unlink(missing_ok=True)
