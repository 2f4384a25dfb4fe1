"""One run of `grade`: plan, read, mark, adjust, publish."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol, TypeVar

from msgspec.structs import replace

from grader.checks.plan import Plan
from grader.core.errors import InputError
from grader.core.results.model import Results, SubmissionResult, version_of
from grader.core.results.storage import STATE
from grader.core.values.text import plural
from grader.core.version import grader_version
from grader.languages.registry import PYTHON, language_of_scheme, language_version
from grader.lms.downloads import Download, open_class
from grader.marking.executors.cluster import Cluster
from grader.marking.executors.pool import LocalPool
from grader.marking.executors.pool_process import Job
from grader.marking.hand_ins import HandIns
from grader.marking.intake.entry import Entry
from grader.marking.isolation_policy import require_isolation
from grader.marking.marker import class_results
from grader.marking.regrade.cache import CACHE, Cache, open_cache
from grader.marking.regrade.cache_keys import CacheKeys
from grader.marking.regrade.group_names import with_former_groups
from grader.marking.regrade.regrader import Regrader
from grader.marking.regrade.saved_plan import make_and_save_plan, saved_plan
from grader.planning.load import load_scheme
from grader.planning.make_plan import make_plan
from grader.planning.staff_files import private_paths, refuse_students_tests
from grader.records.adjustments.apply import Adjustments
from grader.records.adjustments.decisions import Decisions
from grader.records.adjustments.extensions import cut_offs
from grader.records.adjustments.merge import CutOff
from grader.records.adjustments.owners import Register, with_strays
from grader.records.adjustments.recognise import recognise
from grader.records.adjustments.row_owner import RowOwners
from grader.records.adjustments.sheet import read_adjustments
from grader.records.adjustments.sheet_file import find_sheet, has_entries
from grader.records.adjustments.store import Store
from grader.records.assignment import assignment_of, refuse_other_download, refuse_other_scheme
from grader.records.automatic_marks import FORMAT, Automatic, forget_automatic, keep_automatic
from grader.records.final_marks import adjust, publish
from grader.records.losses import open_record
from grader.records.output_folder import PAGE_FOLDERS, OutputFolder, open_folder
from grader.records.record import Record, save_record
from grader.records.run_inputs import Inputs, LastRun, Request, is_same_path, refuse_old_times
from grader.records.versions import Digests
from grader.reports.pages import page_paths
from grader.sandbox.isolation import probe
from grader.sandbox.sandbox import Sandbox
from grader.scheme.file import SchemeFile
from grader.scheme.policy import LateRule, late_rule
from grader.scheme.times import with_year_first

Item = TypeVar("Item")


@dataclass(frozen=True)
class Options:
    request: Request
    out: Path
    jobs: int | None = None
    allow_weak_isolation: bool = False
    fresh: bool = False
    dask: str | None = None
    same_assignment: bool = False


class Progress(Protocol):
    def say(self, text: str) -> None: ...
    def track(self, items: Iterable[Item], count: int, label: str) -> Iterable[Item]: ...


@dataclass(frozen=True)
class _Run:
    """What a run holds open from start to finish."""

    options: Options
    inputs: Inputs
    source: SchemeFile
    progress: Progress
    previous: Results | None
    record: Record
    cache: Cache
    executor: LocalPool | Cluster
    resources: ExitStack

    def version(self, entry: Entry) -> str:
        return version_of(self.digests.of(entry))

    @cached_property
    def digests(self) -> Digests:
        return Digests(self.source.scheme.file_name, self.previous, self.record.kept_digests)


@dataclass(frozen=True)
class _Planned:
    job: Job
    keys: CacheKeys
    late: LateRule | None
    course: Results
    """With no submissions yet."""


def grade_class(options: Options, progress: Progress) -> Results:
    with open_folder(options.out) as folder, ExitStack() as resources:
        previous = folder.last_results()
        record = open_record(options.out, previous)
        scheme = options.request.scheme_for(record.last_run, options.out)
        with folder.starting():
            run = _start(scheme, options, progress, previous, record, resources)
            planned = plan(run)
            download, cut_off = read(run, planned)
        record = _begin_marking(run, folder)
        automatic = mark(run, planned, download, cut_off)
        # Read only now, since markers may have been at work meanwhile.
        entries = automatic.read_entries(record.owners, options.out)
        kept = tuple(sorted(run.digests.kept))
        record = replace(record, owners=entries.register.owners, kept_digests=kept)
        save_record(record, options.out)
        keep_automatic(automatic, folder)
        final = adjust(automatic, entries, _renumbered(previous, entries.register))
        return publish(final, record, folder, planned.late, run.executor.map)


def _start(
    scheme: Path,
    options: Options,
    progress: Progress,
    previous: Results | None,
    record: Record,
    resources: ExitStack,
) -> _Run:
    """Completes the inputs from the last run, and sees that the scheme is this folder's."""
    request, out, last = options.request, options.out, record.last_run
    source = load_scheme(scheme)
    if record.assignment and record.owners and not options.same_assignment:
        # An earlier grader recorded only the name of the scheme's file.
        is_named = not last.scheme and bool(previous and scheme.name in previous.files)
        is_same_file = is_named or is_same_path(last.scheme, scheme, out)
        refuse_other_scheme(record.assignment, assignment_of(source), is_same_file, out)
    inputs = request.completed(last, out)
    _keep_apart(out, inputs.scheme, inputs.submissions)
    if taken := request.taken_from_last_run(inputs):
        progress.say(f"As in the last run: {' '.join(taken)}")
    cache = resources.enter_context(open_cache(out / STATE / CACHE))
    executor: LocalPool | Cluster
    if options.dask:
        executor = Cluster(options.dask, options.allow_weak_isolation, options.jobs)
    else:
        executor = resources.enter_context(LocalPool(options.jobs))
    return _Run(options, inputs, source, progress, previous, record, cache, executor, resources)


def _begin_marking(run: _Run, folder: OutputFolder) -> Record:
    """Withdraws the last marks, and records this run so that it can be resumed."""
    folder.withdraw()
    forget_automatic(folder)
    last_run = LastRun.of(run.inputs, folder.out)
    record = replace(run.record, assignment=assignment_of(run.source), last_run=last_run)
    save_record(record, folder.out)
    return record


def plan(run: _Run) -> _Planned:
    """Has the reference answer the scheme, unless the cache has that plan."""
    options, inputs, source, isolation = run.options, run.inputs, run.source, probe()
    late = late_rule(source.scheme.late, source.locations) if source.scheme.late else None
    refuse_students_tests(source, inputs.submissions)
    private = private_paths(source, *filter(None, [inputs.submissions, options.out, inputs.roster]))
    if not options.allow_weak_isolation:
        require_isolation(isolation, private)
    if options.fresh:
        run.cache.clear()
    keys = CacheKeys(source, isolation, run.cache)
    if not (current := saved_plan(source, run.cache, keys)):
        run.executor.warm_up()
        run.progress.say(f"Running the reference for {source.scheme.title}")
        with Sandbox(private, isolation) as sandbox:
            sandbox.warm_up(language_of_scheme(source.scheme).worker_entry)
            make = partial(make_plan, source, sandbox)
            current = make_and_save_plan(source, run.cache, keys, make)
    course = _with_basis(class_results(current, isolation, ()), current, keys)
    warnings = [warning for check in current.checks for warning in check.warnings]
    course = replace(course, notices=(*course.notices, *warnings))
    if late and (other := with_year_first(late.policy.deadline, late.deadline)):
        notice = f"The deadline is read as {late.deadline:%d %B %Y}, and not {other:%d %B %Y}."
        course = replace(course, notices=(*course.notices, f"{notice} Write its year in full."))
    return _Planned(Job(current, source.folder, private, isolation), keys, late, course)


def read(run: _Run, planned: _Planned) -> tuple[Download, CutOff | None]:
    """Finds the submissions and what staff entered, so that bad input shows before marking."""
    inputs, late, before, out = run.inputs, planned.late, run.inputs.before, run.options.out
    if before and late and not before.tzinfo:
        before = before.replace(tzinfo=late.deadline.tzinfo)
    wanted, stored, extended = run.source.scheme.file_name, Store(out).read(), {}
    opening = partial(
        open_class, inputs.submissions, inputs.roster, wanted=wanted, encoding=inputs.encoding
    )
    if before:
        # Extensions decide which attempt is marked, so they are read first, against all attempts.
        with opening(before=None) as everything:
            register, sheet = _read_sheet(run, planned, everything, before, stored)
            origins = {entry.id: entry.origin for entry in everything.entries}
            extended = cut_offs(sheet, register.as_of_this_run(stored), origins, before)
    download = run.resources.enter_context(opening(before=before, extended=extended))
    if download.source:
        found = plural(len(download.entries), "submission")
        run.progress.say(f"Found {found} from {download.source}")
    _check_download(run, download, bool(late))
    if (sheet_file := find_sheet(out, inputs.encoding)) and has_entries(
        sheet_file, inputs.encoding
    ):
        _read_sheet(run, planned, download, before, stored)
    if not before:
        return download, None
    in_time = {entry.id for entry in download.entries}
    too_late = {name: origin for name, origin in origins.items() if origin and name not in in_time}
    return download, CutOff(before, extended, before is not inputs.before, too_late)


def _check_download(run: _Run, download: Download, has_late_policy: bool) -> None:
    """Sees that the download is this folder's, and that a remembered roster still fits it."""
    inputs, out, last = run.inputs, run.options.out, run.record.last_run
    readable = [entry for entry in download.entries if not entry.problem]
    # Another time may pick other attempts for everyone, from the same download.
    is_retimed = inputs.before != last.before and is_same_path(
        last.submissions, inputs.submissions, out
    )
    if not (run.options.same_assignment or is_retimed):
        refuse_other_download(run.record.owners, map(run.version, readable), len(readable), out)
    if has_late_policy and inputs.roster and not run.options.request.roster and run.previous:
        work = ((entry, run.version(entry)) for entry in readable)
        refuse_old_times(run.previous, work, inputs.roster)


def _read_sheet(
    run: _Run, planned: _Planned, download: Download, before: datetime | None, stored: Decisions
) -> tuple[Register, Adjustments]:
    origins = {entry.id: entry.origin for entry in download.entries}
    versions = {entry.id: run.version(entry) for entry in download.entries}
    known = with_strays(run.record.owners, stored)
    register = recognise(known, origins, versions, download.missing)
    owners, encoding = RowOwners(register, origins, download.missing), run.inputs.encoding
    sheet = read_adjustments(
        run.options.out, planned.course, planned.late, owners, encoding, before
    )
    return register, sheet


def mark(run: _Run, planned: _Planned, download: Download, cut_off: CutOff | None) -> Automatic:
    """Marks whatever has changed, saving each result as it comes."""
    regrader = Regrader(planned.job.plan, run.cache, planned.keys)
    entries, keep = {entry.id: entry for entry in download.entries}, partial(_with_hand_in, run)
    marked = {e.id: keep(e, result) for e in download.entries if (result := regrader.unchanged(e))}
    stale = [entry for entry in download.entries if entry.id not in marked]
    if stale:
        coming = run.executor.mark(planned.job, map(regrader.to_mark, stale))
        for result in run.progress.track(coming, len(stale), "Marking"):
            marked[result.id] = keep(entries[result.id], regrader.save(result))
    planned.keys.refuse_edited_files()
    if unchanged := len(marked) - len(stale):
        run.progress.say(f"Marked {len(stale)}; {unchanged} had not changed.")
    # An open review app shows the last run until this one has finished.
    earlier = run.previous.submissions if run.previous else ()
    HandIns(run.options.out).keep_only({result.hand_in for result in (*marked.values(), *earlier)})
    results = _assembled(planned.course, download, {name: marked[name] for name in entries})
    if run.previous:
        results = with_former_groups(results, run.previous)
    scheme = planned.job.plan.scheme
    return Automatic(FORMAT, results, scheme.late, run.inputs.encoding, scheme.manual, cut_off)


def _with_hand_in(run: _Run, entry: Entry, result: SubmissionResult) -> SubmissionResult:
    """Keeps a student's files and figures for review, and notes in their result where they are."""
    wanted, is_graded = run.source.scheme.file_name, result.status == "graded"
    key = HandIns(run.options.out).keep(entry, wanted, is_graded, result.figures)
    if (unmarked := entry.unmarked_digest(wanted)) is not None:
        result = replace(result, digest=run.digests.of(entry), unmarked_digest=unmarked)
    return replace(result, hand_in=key, figures=())


def _renumbered(previous: Results | None, register: Register) -> Results | None:
    """Gives the last results today's ids, so that each mark is compared with its own student's."""
    if not previous or not register.renumbered:
        return previous
    moved = register.renumbered
    results = [r for r in previous.submissions if r.id in moved or r.id not in moved.values()]
    return replace(
        previous, submissions=tuple(replace(r, id=moved.get(r.id, r.id)) for r in results)
    )


def _with_basis(course: Results, plan: Plan, keys: CacheKeys) -> Results:
    """Adds what an appeal needs: the limits that were enforced, and what the marks depend on."""
    checks = []
    for check in plan.checks:
        limits = {name: float(value) for name, value in asdict(check.limits).items() if value}
        checks.append(replace(check.info, limits=limits, basis=keys.of_check(check)))
    return replace(course, checks=tuple(checks), files=keys.files)


def _assembled(course: Results, download: Download, marked: dict[str, SubmissionResult]) -> Results:
    """Puts the class together, each result with where it came from and where its page goes."""
    pages, submissions = page_paths(marked), []
    for entry in download.entries:
        result, origin = marked[entry.id], entry.origin
        flags = (*(origin.flags if origin else ()), *result.flags)
        submissions.append(replace(result, report=pages[entry.id], origin=origin, flags=flags))
    languages = sorted(
        {PYTHON.name, *(submission.language for submission in submissions if submission.language)}
    )
    return replace(
        course,
        submissions=tuple(submissions),
        missing=download.missing,
        unassigned=download.unassigned,
        notices=(*course.notices, *download.notices),
        versions={"grader": grader_version()}
        | {name: language_version(name) for name in languages},
    )


def _keep_apart(out: Path, scheme: Path, submissions: Path) -> None:
    advice = "Choose another folder for --out."
    if out.resolve().is_relative_to(submissions.resolve()):
        cause = "the reports would be among the submissions, and be marked as one next time"
        raise InputError(cause, advice, out)
    for name in (*PAGE_FOLDERS, STATE):
        for path in scheme, submissions:
            if path.resolve().is_relative_to(out.resolve() / name):
                raise InputError(f"reports go in its `{name}`, where {path} is", advice, out)
