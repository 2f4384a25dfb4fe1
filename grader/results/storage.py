"""Versioned JSON files, written so that a crash never leaves half of one."""

import os
from pathlib import Path
from typing import TypeVar

import msgspec

from grader.errors import InputError
from grader.results.model import FORMAT, Results

Stored = TypeVar("Stored")
to_json = msgspec.json.Encoder(decimal_format="number").encode


class _Versioned(msgspec.Struct):
    format: int


def write_atomically(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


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
    return read_versioned(folder / "results.json", Results, FORMAT)


def write_results(folder: Path, results: Results) -> None:
    write_atomically(folder / "results.json", to_json(results) + b"\n")
