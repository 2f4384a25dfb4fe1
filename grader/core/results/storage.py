"""Versioned JSON files, written so that a crash never leaves half of one."""

import os
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from grader.core.errors import InputError
from grader.core.results.model import FORMAT, Results

RESULTS, ADJUSTMENTS = "results.json", "adjustments.csv"
STATE = ".grader"
"""Where `grade` keeps its work. results.json is outside it only after a run has finished."""
FAILED_START = Path(STATE, "failed-start")
"""Left by a run that stopped on bad input. The pages stand, but are not what staff asked for."""
_UNFINISHED = "its marking is unfinished, or has failed"
_RUN_AGAIN = "Run the same `grader grade` command again; it marks only what is left."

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

    Without `adjusted`, it does not matter if the adjustments have changed since the marks were
    published, or a later run could not start.
    """
    if (folder / STATE).is_dir() and not (folder / RESULTS).exists():
        raise InputError(_UNFINISHED, _RUN_AGAIN, folder)
    results = read_versioned(folder / RESULTS, Results, FORMAT)
    if adjusted:
        refuse_outdated(results, folder)
    return results


def refuse_outdated(results: Results, folder: Path) -> None:
    if (folder / FAILED_START).exists():
        raise InputError(_UNFINISHED, _RUN_AGAIN, folder)
    sheet, applied = folder / ADJUSTMENTS, results.adjustments_digest
    if applied and adjustments_digest(sheet) not in ("", applied):
        raise InputError("it has changed since these marks were worked out", _RUN_AGAIN, sheet)


def adjustments_digest(sheet: Path) -> str:
    """Hashes adjustments.csv and adjustments.xlsx together. With neither, returns nothing."""
    present = [path for path in (sheet, sheet.with_suffix(".xlsx")) if path.exists()]
    return sha256(b"".join(map(Path.read_bytes, present))).hexdigest() if present else ""


def write_results(folder: Path, results: Results) -> None:
    write_atomically(folder / RESULTS, to_json(results) + b"\n", sync=True)
