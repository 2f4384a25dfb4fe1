"""Automatic marks, saved as they come, so that no run repeats the work of another.

It is only ever a shortcut: whatever cannot be read from it is marked again.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from grader.core.errors import GraderError
from grader.core.results.storage import to_json

CACHE = "marks.sqlite"

Stored = TypeVar("Stored")
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE;  -- WAL then needs no shared memory, which NFS lacks.
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;  -- Safe from any crash, without an fsync for each result.
    CREATE TABLE IF NOT EXISTS saved (key TEXT PRIMARY KEY, value BLOB NOT NULL);
"""


class Cache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: str, kind: type[Stored]) -> Stored | None:
        row = self._connection.execute("SELECT value FROM saved WHERE key = ?", [key]).fetchone()
        try:
            return msgspec.json.decode(row[0], type=kind) if row else None
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            return None

    def put(self, key: str, value: object) -> None:
        self._connection.execute("REPLACE INTO saved VALUES (?, ?)", [key, to_json(value)])

    def clear(self) -> None:
        self._connection.execute("DELETE FROM saved")


@contextmanager
def open_cache(path: Path, wait_seconds: float = 5) -> Iterator[Cache]:
    """Opens the cache for this process alone, waiting that long if another has it."""
    try:
        connection = _connect(path, wait_seconds)
        try:
            yield Cache(connection)
        finally:
            connection.close()
    except sqlite3.Error as error:
        advice = "Make room on the disk, then run the same command to carry on"
        raise GraderError(f"Results cannot be saved in {path}: {error}. {advice}.") from error


def _connect(path: Path, wait_seconds: float) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)
    try:
        connection.executescript(_SET_UP)
        if connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
            return connection
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in _DAMAGED:
            connection.close()
            raise
    connection.close()
    for damaged in path.parent.glob(f"{path.name}*"):
        damaged.unlink()
    connection = sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)
    connection.executescript(_SET_UP)
    return connection
