"""Opens marks folders that earlier releases wrote."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from grader.core.errors import InputError
from grader.core.results.model import Results
from grader.core.results.origin import Origin
from grader.core.results.storage import ADJUSTMENTS, adjustments_digest
from grader.records.adjustments.decisions import Decisions
from grader.records.adjustments.extensions import owners_in
from grader.records.adjustments.owners import Owner, with_strays
from grader.records.adjustments.recognise import as_missing, recognise_results
from grader.records.adjustments.sheet_file import sheet_paths
from grader.records.adjustments.store import Store
from grader.records.assignment import assignment_in
from grader.records.automatic_marks import Automatic, read_automatic
from grader.records.record import AppliedSheet, Record, blank_record
from grader.records.run_inputs import LastRun

_TOO_LATE = ("it came too late", "that is early enough")


def record_from_results(results: Results, out: Path) -> Record:
    """Opens a folder that has results.json and no record.json, by working the record out."""
    automatic = None
    with suppress(InputError):
        automatic = read_automatic(out)
    decisions = Store(out).read()
    if results.record_entry:  # The record is lost, and an id may have changed hands.
        owners = recognise_results(with_strays((), decisions), results).owners
    else:
        owners = _owners_by_id(results, decisions)
    record = replace(
        blank_record(),
        assignment=assignment_in(results),
        last_run=_last_run(results, automatic),
        owners=owners,
        revision=results.review_revision,
    )
    if results.adjustments_digest == adjustments_digest(out / ADJUSTMENTS):
        with suppress(InputError):  # The command that reads the sheet reports what is wrong.
            return record.with_decisions(results.review_revision, out)
    elif results.adjustments_digest and not any(path.exists() for path in sheet_paths(out)):
        return replace(record, sheet=AppliedSheet(ADJUSTMENTS, results.adjustments_digest, 0, True))
    return record


def refuse_other_run(automatic: Automatic, published: Results, out: Path) -> None:
    """Refuses a stale automatic.json, left when a release that has none graded the folder again."""

    def marks(results: Results) -> object:
        work = [(s.id, s.digest, [c.score for c in s.checks]) for s in results.submissions]
        return results.files, work

    if marks(automatic.results) != marks(published):
        advice = "Run the same `grader grade` command again, with this grader."
        raise InputError("its results were written by another grader", advice, out)


def _owners_by_id(results: Results, decisions: Decisions) -> tuple[Owner, ...]:
    """Takes every decision to be for whoever had its id in the last run, as that run did."""
    owners = recognise_results((), results).by_key
    people = list(results.missing)
    for result in results.submissions:
        judged = {*decisions.versions_judged(result.id), result.adjusted_version}
        earlier = sorted(judged - {"", result.version})
        owners[result.id] = replace(owners[result.id], versions=(*earlier, result.version))
        people += result.origin.people if result.origin else ()
    for person in people:  # They may have been given an extension while they were missing.
        for key in decisions.by_owner.keys() & owners_in(Origin(people=(person,))):
            owners.setdefault(key, as_missing(person, key))
    return tuple(owners.values())


def _last_run(results: Results, automatic: Automatic | None) -> LastRun:
    """Recovers the options of a run that did not record them, and names those that it cannot."""
    origins = [result.origin for result in results.submissions if result.origin]
    cut_off = automatic.cut_off if automatic else None
    had_before = bool(cut_off) or any(origin.commit for origin in origins)
    had_before |= any(line.endswith(_TOO_LATE) for line in results.unassigned)
    had_roster = bool(results.missing) and not had_before
    for origin in origins:
        # These come only from a roster.
        had_roster |= bool(origin.group) or not origin.source
        had_roster |= origin.source in ("Moodle", "Canvas") and bool(origin.submitted)
    unknown = ["roster"] * had_roster + ["before"] * (had_before and not cut_off)
    before = cut_off.before if cut_off else None
    if cut_off and cut_off.in_course_zone:
        before = cut_off.before.replace(tzinfo=None)
    encoding = automatic.encoding if automatic else None
    return LastRun(before=before, encoding=encoding, unknown=tuple(unknown))
