"""Opens a marks folder's record, and notices decisions that have gone or been put back."""

import shlex
from pathlib import Path

from grader.core.errors import InputError
from grader.core.results.model import Results
from grader.records.adjustments.sheet_file import find_sheet, has_entries
from grader.records.adjustments.store import STORE, Store
from grader.records.migrations import record_from_results
from grader.records.record import RECORD, Record, blank_record, digest_of, read_record


def load_record(out: Path, last: Results | None) -> Record:
    """Reads or works out the record. `last` is the folder's last published results."""
    if (out / RECORD).exists():
        return read_record(out)
    return record_from_results(last, out) if last else blank_record()


def open_record(out: Path, last: Results | None) -> Record:
    """Returns the record, if the folder still has all that its marks were made with."""
    record = load_record(out, last)
    refuse_lost_revision(record.revision, out)
    if last and last.review_revision not in record.written_off:
        refuse_lost_revision(last.review_revision, out)
    sheet = find_sheet(out, record.last_run.encoding)
    if record.sheet and record.sheet.has_entries and (what := _sheet_loss(record, sheet, out)):
        raise _loss(f"it {what}, and the marks were made with what it had", out, record.sheet.name)
    if last and last.record_entry:
        if not (out / RECORD).exists():
            raise _loss("it is missing, and it says whose each decision is", out, RECORD)
        if last.record_entry not in (*record.entries, *record.written_off):
            raise _loss("it is an older or another copy", out, RECORD)
    return record


def refuse_lost_revision(revision: str, out: Path) -> None:
    store = Store(out)
    if revision and not store.has(revision):
        what = "is an older or another copy" if store.revision() else "is missing or empty"
        raise _loss(f"it {what}, and the marks were made with decisions that it lacks", out, STORE)


def _loss(cause: str, out: Path, name: str) -> InputError:
    command = f"grader settle {shlex.quote(str(out))} --accept-loss"
    advice = f"Restore it from its latest copy. To go on without what is lost, run: {command}"
    return InputError(cause, advice, out / name)


def _sheet_loss(record: Record, sheet: Path | None, out: Path) -> str:
    applied, encoding = record.sheet, record.last_run.encoding
    assert applied
    if not sheet or not ((out / applied.name).exists() or has_entries(sheet, encoding)):
        return "is missing"
    if (digest := digest_of(sheet)) == applied.digest:
        return ""
    if digest in record.earlier_sheets:
        return "is back as it was before an earlier run"
    # An edit is never older than what was edited. A restored copy may keep its own time.
    if sheet.stat().st_mtime_ns < applied.modified_ns:
        return "has been replaced by an older file"
    return ""
