"""Versioned JSON files, written so that a crash never leaves half of one."""

import os
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from grader.errors import InputError
from grader.results.model import FORMAT, Results

RESULTS, ADJUSTMENTS = "results.json", "adjustments.csv"
STATE = ".grader"
"""Where `grade` keeps its work. results.json is outside it only after a run has finished."""

Stored = TypeVar("Stored")
to_json = msgspec.json.Encoder(decimal_format="number").encode


class _Versioned(msgspec.Struct):
    format: int


def write_atomically(path: Path, data: bytes, sync: bool = False) -> None:
    """Writes all or nothing. `sync` outlasts a power cut too, but is too slow for every page."""
    partial = path.with_name(f".{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def contents(path: Path) -> bytes:
    """Reads a file that may not exist yet."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def read_versioned(path: Path, kind: type[Stored], newest: int) -> Stored:
    try:
        data = path.read_bytes()
        version = msgspec.json.decode(data, type=_Versioned).format
        if version > newest:
            cause = f"it has format {version}, and this grader reads up to format {newest}"
            raise InputError(cause, "Upgrade grader.", path)
        return msgspec.json.decode(data, type=kind)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=path) from error
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        cause = f"it is damaged, or not one of grader's files: {error}"
        raise InputError(cause, "Restore it from a copy, or make it again.", path) from error


def read_results(folder: Path) -> Results:
    """Reads a marks folder, refusing marks that may be out of date."""
    advice = "Run the same `grader grade` command again; it marks only what is left."
    if (folder / STATE).is_dir() and not (folder / RESULTS).exists():
        raise InputError("its marking is unfinished, or has failed", advice, folder)
    results = read_versioned(folder / RESULTS, Results, FORMAT)
    sheet = folder / ADJUSTMENTS
    if results.adjustments_digest and sheet.exists():
        refuse_newer_workbook(sheet)
        if sha256(sheet.read_bytes()).hexdigest() != results.adjustments_digest:
            raise InputError("it has changed since these marks were worked out", advice, sheet)
    return results


def refuse_newer_workbook(sheet: Path) -> None:
    """Refuses edits that were saved in a spreadsheet's own format, and would be lost unnoticed."""
    saved = sheet.stat().st_mtime if sheet.exists() else 0
    for workbook in map(sheet.with_suffix, (".xlsx", ".xls", ".ods", ".numbers")):
        if workbook.exists() and workbook.stat().st_mtime > saved:
            cause = f"it is newer than {sheet.name}, which is the only file that is read"
            raise InputError(cause, f"Save it as CSV, over {sheet.name}.", workbook)


def write_results(folder: Path, results: Results) -> None:
    write_atomically(folder / RESULTS, to_json(results) + b"\n", sync=True)
