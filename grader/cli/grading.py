"""One run of `grade`: mark what has changed, apply what staff decided, and publish."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from datetime import datetime
from hashlib import sha256
from pathlib import Path

import click
from msgspec.structs import replace

from grader.cli.progress import with_progress
from grader.cli.workforce import Workforce
from grader.errors import InputError
from grader.exchange.adjustments import blank_adjustments, read_adjustments
from grader.exchange.downloads import Class, open_class
from grader.marking.basis import Basis, grader_version, language_version
from grader.marking.decisions import Decider, Decisions
from grader.marking.marker import class_results
from grader.marking.moves import find_moves
from grader.marking.regrade import Regrader
from grader.marking.safety import private_paths, require_isolation
from grader.marking.store import open_store
from grader.reports.folder import PAGE_FOLDERS, has_results, open_folder, page_paths
from grader.reports.mistakes import group_by_mistake, worth_showing
from grader.results.model import Results, SubmissionResult
from grader.results.storage import ADJUSTMENTS, STATE, refuse_newer_workbook, write_atomically
from grader.sandbox.isolation import probe
from grader.scheme.load import SchemeFile, load_scheme
from grader.scheme.policy import LateRule, late_rule
from grader.values.text import plural


def grade_class(
    scheme: Path,
    submissions: Path,
    out: Path,
    jobs: int | None,
    allow_weak_isolation: bool,
    roster: Path | None = None,
    before: datetime | None = None,
    fresh: bool = False,
    dask: str | None = None,
) -> Results:
    _keep_apart(out, scheme, submissions)
    with ExitStack() as stack:
        # Old marks go before anything can fail, but bad input makes no new folder.
        folder = stack.enter_context(open_folder(out)) if has_results(out) else None
        source = load_scheme(scheme)
        late = late_rule(source.scheme.late, source.locations) if source.scheme.late else None
        if before and late and not before.tzinfo:
            before = before.replace(tzinfo=late.deadline.tzinfo)
        download = stack.enter_context(open_class(submissions, roster, before, source.scheme.file))
        folder = folder or stack.enter_context(open_folder(out))
        if download.source:
            found = plural(len(download.entries), "submission")
            click.echo(f"Found {found} from {download.source}", err=True)
        isolation = probe()
        private = private_paths(source, submissions, out, *filter(None, [roster]))
        if not allow_weak_isolation:
            require_isolation(isolation, private)
        decisions, sheet_digest = _read_sheet(out / ADJUSTMENTS, source, late, download)

        previous = folder.previous()
        if late and previous and download.source == "Moodle" and not roster:
            _refuse_to_lose_times(previous)

        store = stack.enter_context(open_store(folder.state / "marks.sqlite"))
        if fresh:
            store.clear()
        workforce = Workforce(source, private, isolation, jobs, dask, allow_weak_isolation)
        stack.enter_context(workforce)
        basis, count = Basis(source, isolation), len(download.entries)
        regrader = Regrader(source.scheme, basis, store, lambda: workforce.plan(count))
        course = replace(
            class_results(regrader.plan, isolation, ()),
            checks=regrader.checks,
            missing=download.missing,
            unassigned=download.unassigned,
            files=basis.files,
        )
        seen = previous.submissions if previous else ()
        versions = {each.id: each.adjusted_version or each.version for each in seen}
        decider = Decider(course, late, decisions, versions)

        decided = []
        with closing(regrader.results(download.entries, workforce.mark)) as marked:
            for result in with_progress(_placed(marked, download), count, "Marking"):
                decided.append(decider.decide(result))
                folder.write_pages(course, decided[-1])
        if regrader.unchanged:
            again = len(decided) - regrader.unchanged
            click.echo(f"Marked {again}; {regrader.unchanged} had not changed.", err=True)

        results = _completed(course, decided, decider, previous)
        sheet_digest = sheet_digest or _start_sheet(out / ADJUSTMENTS, results, bool(late))
        results = replace(results, adjustments_digest=sheet_digest)
        folder.publish(results)
    return results


def _keep_apart(out: Path, scheme: Path, submissions: Path) -> None:
    advice = "Choose another folder for --out."
    if out.resolve().is_relative_to(submissions.resolve()):
        cause = "the reports would be among the submissions, and be marked as one next time"
        raise InputError(cause, advice, out)
    for name in (*PAGE_FOLDERS, STATE):
        for path in scheme, submissions:
            if path.resolve().is_relative_to(out.resolve() / name):
                raise InputError(f"reports go in its `{name}`, where {path} is", advice, out)


def _refuse_to_lose_times(previous: Results) -> None:
    if any(each.origin and each.origin.submitted for each in previous.submissions):
        cause = "the last run took its times from Moodle's worksheet, and this one has none"
        raise InputError(cause, "Give the worksheet as --roster, or late work has no penalty.")


def _placed(marked: Iterable[SubmissionResult], download: Class) -> Iterator[SubmissionResult]:
    """Each with where it came from, and where its page goes."""
    origins = {entry.id: entry.origin for entry in download.entries}
    pages = page_paths(origins)
    for result in marked:
        origin = origins[result.id]
        flags = (*(origin.flags if origin else ()), *result.flags)
        yield replace(result, report=pages[result.id], origin=origin, flags=flags)


def _read_sheet(
    sheet: Path, source: SchemeFile, late: LateRule | None, download: Class
) -> tuple[Decisions, str]:
    refuse_newer_workbook(sheet)
    if not sheet.exists():
        return Decisions(), ""
    # Hashed first, so that an edit made while it is being read counts as a change.
    digest = sha256(sheet.read_bytes()).hexdigest()
    origins = {entry.id: entry.origin for entry in download.entries}
    return read_adjustments(sheet, source.scheme, late, origins, download.missing), digest


def _start_sheet(sheet: Path, results: Results, late: bool) -> str:
    groups = [each for each in worth_showing(group_by_mistake(results)) if len(each.members) > 1]
    titles = {each.name: f"{each.clearest[1].id}: {each.title}" for each in groups}
    blank = blank_adjustments(results, late, titles)
    if not sheet.exists():  # Staff may have put their own there while marking went on.
        write_atomically(sheet, blank, sync=True)
    return sha256(blank).hexdigest()


def _completed(
    course: Results, decided: list[SubmissionResult], decider: Decider, previous: Results | None
) -> Results:
    languages = sorted({"Python", *(each.language for each in decided if each.language)})
    results = replace(
        course,
        submissions=tuple(sorted(decided, key=lambda each: each.id)),
        notices=tuple(decider.notices(decided)),
        versions={"grader": grader_version()}
        | {name: language_version(name) for name in languages},
    )
    return replace(results, moves=find_moves(previous, results)) if previous else results
