"""review.sqlite: every change that markers have made. Rows are only ever added to it.

It uses SQLite's rollback journal and not WAL, so that it works on a network disk, and so that the
one file is a whole copy whenever no save is under way.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import msgspec

from grader.core.errors import GraderError, InputError
from grader.records.adjustments.decisions import Decision, Decisions, ReviewChange, Slot

STORE = "review.sqlite"
FORMAT = 2

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_RESTORE = "Restore it from a copy. It holds what markers decided, so grader never replaces it."
_TABLES = (
    """CREATE TABLE changes (
        number INTEGER PRIMARY KEY,
        revision TEXT NOT NULL,
        marker TEXT NOT NULL,
        time TEXT NOT NULL,
        summary TEXT NOT NULL,
        undoes INTEGER REFERENCES changes
    )""",
    """CREATE TABLE entries (
        change INTEGER NOT NULL REFERENCES changes,
        owner TEXT NOT NULL,
        name TEXT NOT NULL,
        kind TEXT NOT NULL,
        decision TEXT NOT NULL
    )""",
)
# Format 2 also has decisions that format 1 lacks. The first save into an older store upgrades it.
_TO_FORMAT_2 = "ALTER TABLE changes ADD COLUMN is_chosen INTEGER NOT NULL DEFAULT 0"
_decode = msgspec.json.Decoder(Decision | None).decode


class Store:
    """Opens the file for each operation, so that one that has been moved or replaced is noticed."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / STORE

    def revision(self) -> str:
        """Names the latest change. With no changes, or no file, returns nothing."""
        if not self.path.exists():
            return ""
        with self._connect("rw") as connection:
            return self._revision(connection)

    def has(self, revision: str) -> bool:
        """Returns True if that change is in the store. An older copy lacks the later ones."""
        if not self.revision():
            return False
        with self._connect("rw") as connection:
            query = "SELECT 1 FROM changes WHERE revision = ?"
            return bool(connection.execute(query, [revision]).fetchall())

    def copy_to(self, path: Path) -> None:
        """Writes a whole copy, even while markers are saving."""
        with self._connect("rw") as connection, closing(sqlite3.connect(path)) as copy:
            connection.backup(copy)

    def read(self) -> Decisions:
        decisions = Decisions()
        if not self.path.exists():
            return decisions
        with self._connect("rw") as connection, closing(sqlite3.connect(":memory:")) as copy:
            connection.backup(copy)  # A save waits for readers, and this is the shortest read.
            if not self._revision(copy):
                return decisions
            entries: dict[int, dict[Slot, Decision | None]] = {}
            for number, *slot, decision in copy.execute("SELECT * FROM entries ORDER BY rowid"):
                entries.setdefault(number, {})[Slot(*slot)] = _decode(decision)
            for row in copy.execute("SELECT * FROM changes ORDER BY number"):
                number, revision, marker, time, summary, undoes, *is_chosen = row
                when, made = datetime.fromisoformat(time), entries.get(number, {})
                decisions.apply(
                    ReviewChange(
                        number, revision, marker, when, summary, undoes, made, any(is_chosen)
                    )
                )
        return decisions

    def append(self, change: ReviewChange, after: str) -> None:
        """Saves a change whole or not at all, and returns only once it is on the disk."""
        with self._connect("rw" if after else "rwc") as connection:
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE")
            if self._revision(connection) != after:
                raise GraderError(f"{STORE} has been changed by another program.")
            if (found := self._format(connection)) < FORMAT:
                for statement in (_TO_FORMAT_2,) if found else (*_TABLES, _TO_FORMAT_2):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {FORMAT}")
            about = change.marker, change.time.isoformat(), change.summary, change.undoes
            connection.execute(
                "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)",
                (change.number, change.revision, *about, change.is_chosen),
            )
            connection.executemany(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?)",
                (
                    (change.number, *slot, msgspec.json.encode(decision).decode())
                    for slot, decision in change.entries.items()
                ),
            )
            connection.execute("COMMIT")

    @contextmanager
    def _connect(self, mode: str) -> Iterator[sqlite3.Connection]:
        """Connects. Even a reader asks for `rw`, to roll back a save that was cut short."""
        # SQLite refuses what `as_uri` makes of a Windows share.
        address = f"file:{quote(bytes(self.path), safe='')}?mode={mode}"
        try:
            opened = sqlite3.connect(address, timeout=10, isolation_level=None, uri=True)
            with closing(opened):
                yield opened
        except (sqlite3.Error, msgspec.DecodeError) as error:
            if isinstance(error, sqlite3.Error) and error.sqlite_errorcode & 0xFF not in _DAMAGED:
                raise GraderError(f"{self.path} cannot be used: {error}.") from error
            cause = f"it is damaged, or not one of grader's files: {error}"
            raise InputError(cause, _RESTORE, self.path) from error

    def _format(self, connection: sqlite3.Connection) -> int:
        """Returns the file's format, or 0 if its first save never finished."""
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            cause = f"it has format {version}, and this grader reads up to format {FORMAT}"
            raise InputError(cause, "Upgrade grader.", self.path)
        if not version and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise InputError("it is not one of grader's files", _RESTORE, self.path)
        return version

    def _revision(self, connection: sqlite3.Connection) -> str:
        if not self._format(connection):
            return ""
        last = connection.execute("SELECT revision FROM changes ORDER BY number DESC LIMIT 1")
        return next((revision for (revision,) in last.fetchall()), "")
