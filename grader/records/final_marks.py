"""The last two steps of a run, adjust and publish, which need neither scheme nor download."""

from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from grader.core.errors import InputError
from grader.core.results.model import Results
from grader.core.results.storage import (
    ADJUSTMENTS,
    RESULTS,
    adjustments_digest,
    read_results,
    refuse_outdated,
    write_atomically,
)
from grader.marking.regrade.changes import find_changes
from grader.records.adjustments.apply import Adjuster
from grader.records.adjustments.sheet import blank_adjustments
from grader.records.adjustments.store import STORE, Store
from grader.records.automatic_marks import AUTOMATIC, Automatic, StaffEntries, read_automatic
from grader.records.losses import open_record
from grader.records.migrations import refuse_other_run
from grader.records.output_folder import OutputFolder, require_marks_folder, writing_lock
from grader.records.record import Record, save_record
from grader.reports.mistakes import group_by_mistake, worth_showing
from grader.reports.pages import Map
from grader.scheme.policy import LateRule

_SECONDS_TO_WAIT = 120


def adjust(automatic: Automatic, entries: StaffEntries, previous: Results | None) -> Results:
    """Applies what staff have entered, and notes whose marks differ from the `previous` ones."""
    entered = automatic.merger(entries).for_class()
    adjuster = Adjuster(automatic.results, automatic.late_rule, entered, versions_seen(previous))
    submissions = [adjuster.adjust(result) for result in automatic.results.submissions]
    final = replace(
        automatic.results,
        submissions=tuple(submissions),
        notices=tuple(adjuster.notices(submissions)),
        adjustments_digest=entries.sheet.digest,
        review_revision=entries.decisions.revision,
    )
    return replace(final, moves=find_changes(previous, final)) if previous else final


def versions_seen(published: Results | None) -> dict[str, str]:
    """Returns the version of each submission that staff were last shown, or judged."""
    seen = published.submissions if published else ()
    return {result.id: result.adjusted_version or result.version for result in seen}


def publish(
    final: Results,
    record: Record,
    folder: OutputFolder,
    late: LateRule | None,
    map_shares: Map = map,
) -> Results:
    """Writes the pages and summaries, and a blank adjustments.csv if there was none."""
    if not final.adjustments_digest:
        digest = _start_sheet(folder.out / ADJUSTMENTS, final, bool(late))
        final = replace(final, adjustments_digest=digest)
    final = _recorded(final, record, folder.out)
    folder.publish(final, map_shares)
    return final


def _recorded(final: Results, record: Record, out: Path) -> Results:
    """Notes in the record which decisions the marks are made with, before anyone can see them."""
    record = record.with_decisions(final.review_revision, out)
    save_record(record, out)
    return replace(final, record_entry=record.entry)


def refresh(out: Path, seconds: float = _SECONDS_TO_WAIT) -> Results:
    """Brings the output up to date with what staff have entered, without withdrawing it.

    If this is cut short, results.json still names an older revision, and the next call finishes.
    """
    with writing_lock(out, seconds):
        published = read_results(out, adjusted=False)
        record = open_record(out, published)
        entered = Store(out).revision(), adjustments_digest(out / ADJUSTMENTS)
        if entered == (published.review_revision, published.adjustments_digest):
            return published
        automatic = read_automatic(out)
        refuse_other_run(automatic, published, out)
        final = adjust(automatic, automatic.read_entries(record.owners, out), published)
        final = replace(final, moves=published.moves)  # They are those of the last run of `grade`.
        final = _recorded(final, record, out)
        OutputFolder(out).refresh(final)
        return final


def current_marks(out: Path) -> tuple[Results, Record]:
    """Reads a marks folder, first publishing any decision that has not reached it."""
    if not (out / RESULTS).exists():  # If it is there but damaged, reading it says so.
        require_marks_folder(out)
    published = read_results(out, adjusted=False)
    record = open_record(out, published)
    refuse_outdated(published, out)
    if Store(out).revision() == published.review_revision:
        return published, record
    if not (out / AUTOMATIC).is_file():
        cause = f"{STORE} has changed since these marks were worked out"
        raise InputError(cause, "Run the same `grader grade` command again.", out)
    return refresh(out), record


def _start_sheet(sheet: Path, results: Results, late: bool) -> str:
    groups = [group for group in worth_showing(group_by_mistake(results)) if len(group.members) > 1]
    titles = {group.name: f"{group.clearest[1].id}: {group.title}" for group in groups}
    blank = blank_adjustments(results, late, titles)
    if not sheet.exists():  # Staff may have put their own there while marking went on.
        write_atomically(sheet, blank, sync=True)
    return sha256(blank).hexdigest()
