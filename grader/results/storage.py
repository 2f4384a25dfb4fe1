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


def refuse_if_open(*paths: Path) -> None:
    """Stops before anything is written if Windows would not let one of these be replaced."""
    for path in paths if os.name == "nt" else ():
        try:
            os.rename(path, path)
        except FileNotFoundError:
            continue
        except PermissionError:
            what = "a file in it is" if path.is_dir() else "it is"
            advice = "Close it, and try again. Nothing has been changed."
            raise InputError(f"{what} open in another program", advice, path) from None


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


def read_results(folder: Path, adjusted: bool = True) -> Results:
    """Reads a marks folder, refusing marks that may be out of date.

    Without `adjusted`, a change to the adjustments since the last run does not matter.
    """
    advice = "Run the same `grader grade` command again; it marks only what is left."
    if (folder / STATE).is_dir() and not (folder / RESULTS).exists():
        raise InputError("its marking is unfinished, or has failed", advice, folder)
    results = read_versioned(folder / RESULTS, Results, FORMAT)
    sheet = folder / ADJUSTMENTS
    if adjusted and results.adjustments_digest and (digest := adjustments_digest(sheet)):
        # A folder of the first release has the digest of the CSV alone, even beside a workbook.
        alone = (
            ""
            if is_newer(sheet.with_suffix(".xlsx"), sheet)
            else sha256(contents(sheet)).hexdigest()
        )
        if results.adjustments_digest not in (digest, alone):
            raise InputError("it has changed since these marks were worked out", advice, sheet)
    return results


def adjustments_digest(sheet: Path) -> str:
    """Hashes adjustments.csv and adjustments.xlsx together. With neither, returns nothing.

    Spreadsheets urge their own format on saving, and edits in one that we cannot read are refused.
    """
    present = [path for path in (sheet, sheet.with_suffix(".xlsx")) if path.exists()]
    for other in map(sheet.with_suffix, (".xls", ".ods", ".numbers")):
        if other.exists() and all(is_newer(other, path) for path in present):
            cause = f"it is newer than {sheet.name}, and only CSV and .xlsx files are read"
            raise InputError(cause, f"Save it as CSV, over {sheet.name}.", other)
    return sha256(b"".join(map(Path.read_bytes, present))).hexdigest() if present else ""


def is_newer(path: Path, other: Path) -> bool:
    return path.exists() and (not other.exists() or path.stat().st_mtime > other.stat().st_mtime)


def write_results(folder: Path, results: Results) -> None:
    write_atomically(folder / RESULTS, to_json(results) + b"\n", sync=True)
