"""One run of `grade`: plan, read, mark, adjust, publish."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from msgspec.structs import replace

from grader.adjustments.apply import Adjustments
from grader.adjustments.extensions import cut_offs
from grader.adjustments.merge import CutOff
from grader.adjustments.sheet import read_adjustments
from grader.adjustments.store import Store
from grader.checks.plan import Plan
from grader.errors import InputError
from grader.languages.registry import PYTHON, language_version
from grader.lms.downloads import Download, open_class
from grader.marking.cluster import Cluster
from grader.marking.isolation_policy import require_isolation
from grader.marking.marker import class_results
from grader.marking.pool import LocalPool
from grader.marking.pool_process import Job
from grader.planning.load import load_scheme
from grader.planning.make_plan import make_plan
from grader.planning.staff_files import private_paths, refuse_students_tests
from grader.regrade.cache import CACHE, Cache, open_cache
from grader.regrade.cache_keys import CacheKeys
from grader.regrade.group_names import with_former_groups
from grader.regrade.regrader import Regrader
from grader.regrade.saved_plan import make_and_save_plan, saved_plan
from grader.reports.pages import page_paths
from grader.results.model import Results, SubmissionResult
from grader.results.storage import ADJUSTMENTS, STATE
from grader.runs.automatic_marks import FORMAT, Automatic, forget_automatic, keep_automatic
from grader.runs.final_marks import adjust, publish
from grader.runs.output_folder import PAGE_FOLDERS, OutputFolder, open_folder
from grader.sandbox.isolation import probe
from grader.sandbox.sandbox import Sandbox
from grader.scheme.policy import LateRule, late_rule
from grader.scheme.times import with_year_first
from grader.values.text import plural
from grader.version import grader_version

Item = TypeVar("Item")


@dataclass(frozen=True)
class Options:
    scheme: Path
    submissions: Path
    out: Path
    jobs: int | None = None
    allow_weak_isolation: bool = False
    roster: Path | None = None
    before: datetime | None = None
    fresh: bool = False
    dask: str | None = None
    encoding: str | None = None


class Progress(Protocol):
    def say(self, text: str) -> None: ...
    def track(self, items: Iterable[Item], count: int, label: str) -> Iterable[Item]: ...


@dataclass(frozen=True)
class _Run:
    """What a run holds open from start to finish."""

    options: Options
    progress: Progress
    folder: OutputFolder
    previous: Results | None
    cache: Cache
    executor: LocalPool | Cluster
    resources: ExitStack


@dataclass(frozen=True)
class _Planned:
    job: Job
    keys: CacheKeys
    late: LateRule | None
    course: Results
    """With no submissions yet."""


def grade_class(options: Options, progress: Progress) -> Results:
    with _open_run(options, progress) as run:
        planned = plan(run)
        download, sheet, cut_off = read(run, planned)
        automatic = mark(run, planned, download, cut_off)
        # Read only now, since markers may have been at work meanwhile.
        final = adjust(automatic, sheet, Store(options.out).read(), run.previous)
        return publish(final, run.folder, planned.late, run.executor.map)


@contextmanager
def _open_run(options: Options, progress: Progress) -> Iterator[_Run]:
    _keep_apart(options.out, options.scheme, options.submissions)
    with ExitStack() as resources:
        # Old marks are withdrawn before anything can fail.
        folder = resources.enter_context(open_folder(options.out))
        forget_automatic(folder)
        cache = resources.enter_context(open_cache(folder.state / CACHE))
        executor: LocalPool | Cluster
        if options.dask:
            executor = Cluster(options.dask, options.allow_weak_isolation, options.jobs)
        else:
            executor = resources.enter_context(LocalPool(options.jobs))
        yield _Run(options, progress, folder, folder.previous(), cache, executor, resources)


def plan(run: _Run) -> _Planned:
    """Loads the scheme and has the reference answer it, unless the cache has that plan."""
    options = run.options
    source, isolation = load_scheme(options.scheme), probe()
    late = late_rule(source.scheme.late, source.locations) if source.scheme.late else None
    refuse_students_tests(source, options.submissions)
    private = private_paths(
        source, *filter(None, [options.submissions, options.out, options.roster])
    )
    if not options.allow_weak_isolation:
        require_isolation(isolation, private)
    if options.fresh:
        run.cache.clear()
    keys = CacheKeys(source, isolation, run.cache)
    if not (current := saved_plan(source, run.cache, keys)):
        run.executor.warm_up()
        run.progress.say(f"Running the reference for {source.scheme.title}")
        with Sandbox(private, isolation) as sandbox:
            sandbox.warm_up()
            make = partial(make_plan, source, sandbox)
            current = make_and_save_plan(source, run.cache, keys, make)
    course = _with_basis(class_results(current, isolation, ()), current, keys)
    warnings = [warning for check in current.checks for warning in check.warnings]
    course = replace(course, notices=(*course.notices, *warnings))
    if late and (other := with_year_first(late.policy.deadline, late.deadline)):
        notice = f"The deadline is read as {late.deadline:%d %B %Y}, and not {other:%d %B %Y}."
        course = replace(course, notices=(*course.notices, f"{notice} Write its year in full."))
    return _Planned(Job(current, source.folder, private, isolation), keys, late, course)


def read(run: _Run, planned: _Planned) -> tuple[Download, Adjustments, CutOff | None]:
    """Finds the submissions and what staff entered, so that bad input shows before marking."""
    options, late, before = run.options, planned.late, run.options.before
    if before and late and not before.tzinfo:
        before = before.replace(tzinfo=late.deadline.tzinfo)
    scheme, decisions, extended = planned.job.plan.scheme, Store(options.out).read(), {}
    opening = partial(
        open_class,
        options.submissions,
        options.roster,
        wanted=scheme.file_name,
        encoding=options.encoding,
    )
    if before:
        # Extensions decide which attempt is marked, so they are read first, against all attempts.
        with opening(before=None) as everything:
            sheet = _read_sheet(run, planned, everything, before)
            origins = {entry.id: entry.origin for entry in everything.entries}
            extended = cut_offs(sheet, decisions, origins, before)
    download = run.resources.enter_context(opening(before=before, extended=extended))
    if download.source:
        found = plural(len(download.entries), "submission")
        run.progress.say(f"Found {found} from {download.source}")
    if late and run.previous and download.source == "Moodle" and not options.roster:
        _refuse_to_lose_times(run.previous)
    cut_off = CutOff(before, extended, before is not options.before) if before else None
    return download, _read_sheet(run, planned, download, before), cut_off


def _read_sheet(
    run: _Run, planned: _Planned, download: Download, before: datetime | None
) -> Adjustments:
    origins = {entry.id: entry.origin for entry in download.entries}
    course, sheet = replace(planned.course, missing=download.missing), run.options.out / ADJUSTMENTS
    return read_adjustments(sheet, course, planned.late, origins, run.options.encoding, before)


def mark(run: _Run, planned: _Planned, download: Download, cut_off: CutOff | None) -> Automatic:
    """Marks whatever has changed, saving each result as it comes."""
    regrader = Regrader(planned.job.plan, run.cache, planned.keys)
    marked = {e.id: result for e in download.entries if (result := regrader.unchanged(e))}
    stale = [entry for entry in download.entries if entry.id not in marked]
    if stale:
        coming = run.executor.mark(planned.job, map(regrader.to_mark, stale))
        for result in run.progress.track(coming, len(stale), "Marking"):
            marked[result.id] = regrader.save(result)
    planned.keys.refuse_edited_files()
    if unchanged := len(marked) - len(stale):
        run.progress.say(f"Marked {len(stale)}; {unchanged} had not changed.")
    results = _assembled(planned.course, download, marked)
    if run.previous:
        results = with_former_groups(results, run.previous)
    scheme = planned.job.plan.scheme
    automatic = Automatic(
        FORMAT, results, scheme.late, run.options.encoding, scheme.manual, cut_off
    )
    keep_automatic(automatic, run.folder)
    return automatic


def _with_basis(course: Results, plan: Plan, keys: CacheKeys) -> Results:
    """Adds what an appeal needs: the limits that were enforced, and what the marks depend on."""
    checks = []
    for check in plan.checks:
        limits = {name: float(value) for name, value in asdict(check.bounds).items() if value}
        checks.append(replace(check.info, limits=limits, basis=keys.of_check(check)))
    return replace(course, checks=tuple(checks), files=keys.files)


def _assembled(course: Results, download: Download, marked: dict[str, SubmissionResult]) -> Results:
    """Puts the class together, each result with where it came from and where its page goes."""
    pages, submissions = page_paths(marked), []
    for entry in download.entries:
        result, origin = marked[entry.id], entry.origin
        flags = (*(origin.flags if origin else ()), *result.flags)
        submissions.append(replace(result, report=pages[entry.id], origin=origin, flags=flags))
    languages = sorted({PYTHON.name, *(each.language for each in submissions if each.language)})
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


def _refuse_to_lose_times(previous: Results) -> None:
    if any(each.origin and each.origin.submitted for each in previous.submissions):
        cause = "the last run took its times from Moodle's worksheet, and this one has none"
        raise InputError(cause, "Give the worksheet as --roster, or late work has no penalty.")
