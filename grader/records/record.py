"""record.json: what a marks folder is a record of.

It names the assignment, the last run's inputs, the students, and the decisions that the marks were
made with. Only a holder of the folder's `writing_lock` may save it.
"""

import time
from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.core.results.storage import contents, read_versioned, to_json, write_atomically
from grader.core.values.digest import short_digest
from grader.records.adjustments.owners import Owner
from grader.records.adjustments.sheet_file import find_sheet, has_entries
from grader.records.assignment import Assignment
from grader.records.run_inputs import LastRun

FORMAT = 1
RECORD = "record.json"


class AppliedSheet(Struct, frozen=True):
    """The adjustments file that the marks were made with."""

    name: str
    digest: str
    modified_ns: int
    has_entries: bool


class Record(Struct, frozen=True, kw_only=True):
    format: int
    assignment: Assignment | None
    last_run: LastRun
    owners: tuple[Owner, ...] = ()
    revision: str = ""
    """The last change in review.sqlite that was applied."""
    sheet: AppliedSheet | None = None
    earlier_sheets: tuple[str, ...] = ()
    """The digests of the adjustments files that were applied before `sheet`."""
    entries: tuple[str, ...] = ()
    """Each `entry` that results have been published with. An older copy lacks the later ones."""
    written_off: tuple[str, ...] = ()
    """The revisions and entries that results.json may name, and whose loss staff have accepted."""
    kept_digests: tuple[str, ...] = ()
    """The whole digests of work that goes by the digest that an earlier release gave it."""

    @property
    def entry(self) -> str:
        """Names the record's state, by all that would change a mark if it were put back."""
        run = self.last_run
        owners = [(owner.key, owner.ids, owner.may_be, owner.same_as) for owner in self.owners]
        before = run.before and run.before.isoformat()
        sheet = self.sheet and self.sheet.digest
        return short_digest((bool(run.roster), before, run.encoding, sheet, owners))

    def with_decisions(self, revision: str, out: Path) -> "Record":
        """Notes that the marks are now made with this revision, and the folder's adjustments."""
        sheet, earlier = self.sheet, self.earlier_sheets
        path = find_sheet(out, self.last_run.encoding)
        if not path or not sheet or (path.name, digest_of(path)) != (sheet.name, sheet.digest):
            earlier = tuple(dict.fromkeys([*earlier, sheet.digest])) if sheet else earlier
            sheet = _applied(path, self.last_run.encoding) if path else None
        record = replace(self, revision=revision, sheet=sheet, earlier_sheets=earlier)
        return replace(record, entries=tuple(dict.fromkeys([*self.entries, record.entry])))


def blank_record() -> Record:
    return Record(format=FORMAT, assignment=None, last_run=LastRun())


def read_record(out: Path) -> Record:
    return read_versioned(out / RECORD, Record, FORMAT)


def save_record(record: Record, out: Path) -> None:
    if (data := to_json(record) + b"\n") != contents(out / RECORD):
        write_atomically(out / RECORD, data, sync=True)


def digest_of(sheet: Path) -> str:
    return sha256(sheet.read_bytes()).hexdigest()


def _applied(sheet: Path, encoding: str | None) -> AppliedSheet:
    # A time in the future, from another machine's clock, would make every later edit look older.
    modified = min(sheet.stat().st_mtime_ns, time.time_ns())
    return AppliedSheet(sheet.name, digest_of(sheet), modified, has_entries(sheet, encoding))
