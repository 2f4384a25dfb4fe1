"""Marks one submission."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from msgspec.structs import replace

from grader import __version__
from grader.checks.context import Context
from grader.checks.files_kind import FilesKind, Work
from grader.checks.kinds import kind_of
from grader.checks.plan import KnownMistake, Plan
from grader.checks.planned import PlannedCheck
from grader.checks.project import for_file
from grader.checks.run import failed, outcome_of, run_check, run_on_files, skipped_for
from grader.core.errors import GraderError
from grader.core.results.extra_credit import over_the_cap
from grader.core.results.model import (
    FORMAT,
    Adjustment,
    CheckResult,
    CriterionInfo,
    Failure,
    Place,
    Repair,
    Results,
    SubmissionResult,
    not_graded,
    total,
)
from grader.core.values.text import printable
from grader.languages.api import Build, Language, NothingToMark, Submission
from grader.languages.capabilities.editing import Tracer
from grader.languages.registry import language_of
from grader.marking.chance import flag_flaky_result
from grader.marking.follow_through import with_follow_through
from grader.marking.host_trouble import retry_on_host_failure
from grader.marking.project import merged
from grader.marking.unread_files import garbled_work, unread_work
from grader.marking.unstorable_files import unstorable_work, without_unstorable
from grader.sandbox.isolation import Isolation, explain_lack
from grader.scheme.model import Repairs
from grader.scheme.project import file_of


@dataclass(frozen=True)
class PartlyMarked(Submission):
    """A submission that travels with those of its earlier checks that need not be run again."""

    earlier: SubmissionResult | None = None


def mark(submission: Submission, context: Context) -> SubmissionResult:
    """Marks one submission. Whatever goes wrong on our side is `not_graded`, and never raised."""
    language = None
    try:
        if submission.problem:
            raise GraderError(submission.problem)
        language = language_of(submission, context.assignment)
        storable, needed = without_unstorable(submission, language, context.assignment)
        result = retry_on_host_failure(partial(_mark, language, storable, context), context)
        if any(check.status != "passed" for check in result.checks) and (
            cause := unstorable_work(needed)
            or garbled_work(submission, result, language)
            or unread_work(submission, result, context.assignment)
        ):
            raise GraderError(cause)
    except Exception as error:
        result = not_graded(submission.id, _reason(error))
    flags = dict.fromkeys(printable(flag, 500) for flag in (*result.flags, *submission.flags))
    name = language.name if language else ""
    return replace(result, flags=tuple(flags), digest=submission.digest, language=name)


def class_results(
    plan: Plan, isolation: Isolation, submissions: Iterable[SubmissionResult]
) -> Results:
    checks = tuple(check.info for check in plan.checks)
    ordered = tuple(sorted(submissions, key=lambda submission: submission.id))
    title = printable(plan.scheme.title)
    manual = tuple(
        CriterionInfo(
            criterion.id,
            printable(criterion.title or criterion.id),
            total([criterion.marks]),
            criterion.extra,
        )
        for criterion in plan.scheme.manual
    )
    most = total(
        [plan.max_score, *(criterion.max_score for criterion in manual if not criterion.extra)]
    )
    results = Results(FORMAT, title, most, __version__, str(isolation), checks, ordered)
    return replace(results, manual=manual, extra_cap=plan.scheme.extra_cap)


def _reason(error: Exception) -> str:
    ours = "" if isinstance(error, GraderError) else f"The grader failed: {type(error).__name__}: "
    return printable(f"{ours}{error}", 1000)


def _mark(language: Language, submission: Submission, context: Context) -> SubmissionResult:
    earlier = submission.earlier if isinstance(submission, PartlyMarked) else None
    kept = earlier.checks if earlier else ()
    result = _mark_in(language, submission, context, kept)
    # The checks decide together how work is found and loaded. If that differs, nothing is kept.
    if earlier and kept and (result.sources, result.repairs) != (earlier.sources, earlier.repairs):
        result = _mark_in(language, submission, context, ())
    return result


def _mark_in(
    language: Language, submission: Submission, context: Context, kept: Sequence[CheckResult]
) -> SubmissionResult:
    if context.plan.files:
        return _mark_project(language, submission, context, kept)
    known = {check.id: check for check in kept if check.status != "skipped"}
    checks: list[CheckResult] = []
    try:
        build = language.build(_to_build(submission, context), context.assignment, context.sandbox)
    except NothingToMark as nothing:
        work = Work(submission.files, None)
        for check in context.plan.checks:
            if check.spec.reads_files:
                checks.append(_mark_check(check, checks, work, context, None))
            else:
                checks.append(_nothing_to_mark(check, nothing))
        sources = _with_other_sources(nothing.sources, work, context)
        return assemble(submission.id, checks, context, sources=sources)
    work = Work(submission.files, build)
    with closing(build), context.spare.kept_for(build):
        for check in context.plan.checks:
            saved = known.get(check.spec.id)
            checks.append(_mark_check(check, checks, work, context, saved))
    repairs = [*build.repairs, *context.repairs_in_checks.pop(build, ())]
    locates = context.plan.scheme.locate and context.explain_fully
    if locates and isinstance(build, Tracer) and any(c.failure for c in checks):
        from grader.marking.locating.pointing import with_pointers

        checks = with_pointers(checks, known.keys(), build, context)
    sources = _with_other_sources(build.sources, work, context)
    result = assemble(submission.id, checks, context, repairs, sources)
    return replace(result, flags=(*result.flags, *build.flags), cell_edges=_cell_edges(build))


def _files_kinds(context: Context) -> list[FilesKind[Any, Any]]:
    kinds = (kind_of(check.spec) for check in context.plan.checks)
    return [kind for kind in kinds if isinstance(kind, FilesKind)]


def _to_build(submission: Submission, context: Context) -> Submission:
    """Leaves out the student's own tests, which could otherwise be taken for the work."""
    files, assignment = submission.files, context.assignment
    apart = {
        name for kind in _files_kinds(context) for name in kind.not_to_build(files, assignment)
    }
    if not apart:
        return submission
    if apart == files.keys():
        message = f"There is no {assignment.scheme.file} in what was handed in, only tests."
        raise NothingToMark(message, "only tests")
    return dataclasses.replace(submission, files={n: files[n] for n in files if n not in apart})


def _with_other_sources(built: Mapping[str, str], work: Work, context: Context) -> dict[str, str]:
    sources = dict(built)
    for kind in _files_kinds(context):
        for name, text in kind.sources(work, context.assignment).items():
            sources.setdefault(name, text)
    return sources


def _cell_edges(build: Build) -> tuple[Place, ...]:
    """Lists the lines of `sources` on which a cell begins, or that come just after one."""
    edges = []
    for file, text in build.sources.items() if build.has_notebook else ():
        cell = 0
        for line in range(1, text.count("\n") + 1):
            place = build.place(file, line)
            if place.cell != cell:
                edges.append(place)
            cell = place.cell
    return tuple(edges)


def _mark_project(
    language: Language, submission: Submission, context: Context, kept: Sequence[CheckResult]
) -> SubmissionResult:
    scheme = context.plan.scheme
    files = {file_of(check.spec, scheme): None for check in context.plan.checks}
    parts = [
        _mark_in(language, submission, for_file(context, file), kept)
        for file in sorted(files, key=lambda file: file != scheme.file)
    ]
    checks, repairs, sources, flags = merged(parts, context.plan)
    result = assemble(submission.id, checks, context, repairs, sources)
    edges = tuple(dict.fromkeys(edge for part in parts for edge in part.cell_edges))
    return replace(result, flags=(*result.flags, *flags), cell_edges=edges)


def _nothing_to_mark(check: PlannedCheck, nothing: NothingToMark) -> CheckResult:
    message = printable(str(nothing), 1000)
    places = (nothing.place,) if nothing.place else ()
    failure = Failure("missing", message, places=places, mistake=printable(nothing.mistake, 1000))
    return replace(failed(check.spec, failure), flags=(message,))


def _mark_check(
    check: PlannedCheck,
    earlier: Sequence[CheckResult],
    work: Work,
    context: Context,
    known: CheckResult | None,
) -> CheckResult:
    if skipped := skipped_for(check.spec, earlier):
        return skipped
    if known:
        # The scheme's misconceptions may have changed, and are matched again afterwards.
        unnamed = replace(known, misconception="", hint=check.spec.hint)
        return unnamed if known.misconception else known
    known_lacks = len(context.sandbox.log.lacks)
    try:
        if (build := work.build) and not check.spec.reads_files:
            result = flag_flaky_result(run_check(check, build, context), check, build, context)
            result = with_follow_through(result, check, build, context)
        else:
            result = run_on_files(check, work, context)
    except NothingToMark as nothing:
        result = _nothing_to_mark(check, nothing)
    except Exception as error:
        return outcome_of(check.spec, "grader_error", _reason(error))
    if result.status != "passed" and (lacks := context.sandbox.log.lacks[known_lacks:]):
        return outcome_of(check.spec, "grader_error", explain_lack(lacks[0]))
    return result


def assemble(
    submission_id: str,
    checks: Sequence[CheckResult],
    context: Context,
    repairs: Sequence[Repair] = (),
    sources: dict[str, str] | None = None,
) -> SubmissionResult:
    """Works out the total and the flags that follow from the checks' results."""
    repairs = [replace(repair, message=printable(repair.message, 500)) for repair in repairs]
    errors = [f"{check.id}: {check.message}" for check in checks if check.status == "grader_error"]
    flags = [*errors, *(repair.message for repair in repairs)]
    flags += [flag for check in checks for flag in check.flags]
    earned = total(check.score for check in checks)
    scheme = context.plan.scheme
    excess = over_the_cap((check.score for check in checks if check.extra), scheme.extra_cap)
    kept = total([earned, *(part.change for part in excess)])
    adjustments = *_charge(scheme.repairs, repairs, kept), *excess
    return SubmissionResult(
        submission_id,
        "not_graded" if errors else "graded",
        None if errors else total([earned, *(part.change for part in adjustments)]),
        tuple(flags),
        None,
        _with_misconceptions(checks, context.plan.mistakes),
        reason=errors[0] if errors else "",
        repairs=tuple(repairs),
        adjustments=adjustments,
        sources={printable(name): text for name, text in (sources or {}).items()},
    )


def _charge(
    policy: bool | Repairs, repairs: Sequence[Repair], earned: Decimal
) -> tuple[Adjustment, ...]:
    was_needed = any(repair.is_needed_to_load for repair in repairs)
    cost = min(policy.cost, earned) if isinstance(policy, Repairs) and was_needed else 0
    reason = "The work had to be repaired before it would load"
    return (Adjustment("repairs", reason, total([-Decimal(cost)])),) if cost else ()


def _with_misconceptions(
    checks: Sequence[CheckResult], mistakes: Sequence[KnownMistake]
) -> tuple[CheckResult, ...]:
    by_id = {check.id: check for check in checks}
    for mistake in mistakes:
        compared = {name: mark for name, mark in mistake.fingerprints.items() if name in by_id}
        if all(
            by_id[name].fingerprint in (mark, mark or "rule") for name, mark in compared.items()
        ):
            for name in filter(compared.get, compared):
                if by_id[name].status != "passed":
                    named = {"misconception": mistake.name, "hint": mistake.hint}
                    by_id[name] = replace(by_id[name], **named)
    return tuple(by_id.values())
