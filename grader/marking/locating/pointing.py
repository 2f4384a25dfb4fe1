"""Gives each failed check a fix, or else the steps of its failing call."""

import logging
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.run import run_code
from grader.core.results.model import CheckResult, Fix
from grader.languages.capabilities.editing import Tracer
from grader.marking.locating.mending import Mender
from grader.marking.locating.tracing import with_trace
from grader.sandbox.process import Stopped


def with_pointers(
    results: Sequence[CheckResult], kept: Set[str], build: Tracer, context: Context
) -> list[CheckResult]:
    """Returns the results, with the same marks. `kept` are the ids of those from the cache."""
    by_id = {result.id: result for result in results}
    of_code = [c for c in context.plan.checks if not c.spec.reads_files]
    failed = [check for check in of_code if _can_point(by_id[check.spec.id], check)]
    if all(check.spec.id in kept for check in failed):
        return list(results)
    # What a student is shown owes nothing to a hidden check.
    passed = [
        check for check in of_code if not check.spec.hidden and _passed_alone(by_id[check.spec.id])
    ]
    # Nothing can be said of a program whose answers change from run to run.
    is_repeatable = build.chance != "unseeded"
    # Edited code might, say, delete the wrong folder, where no sandbox stops it.
    is_safe = context.sandbox.isolation.guards_files or not build.reaches_outside
    may_edit = is_repeatable and is_safe
    mender = Mender(build, passed, context)
    for checks in _alike(failed):
        fixes: dict[str, Fix] = {}
        with _suppress_search_errors(context):
            if may_edit:
                fixes = mender.fixes(checks)
        for check in checks:
            name = check.spec.id
            with _suppress_search_errors(context):
                if name in kept:
                    by_id[name] = _clear_cached_fix(by_id[name], check, build, context)
                if name in fixes:
                    by_id[name] = _with_fix(by_id[name], fixes[name], build)
                elif is_repeatable:
                    by_id[name] = with_trace(by_id[name], check, build, context)
    return list(by_id.values())


def _can_point(result: CheckResult, check: PlannedCheck) -> bool:
    failure = result.failure
    if not failure or failure.cause in ("missing", "rule") or failure.never_ran:
        return False
    # Tests are slow to run again: not worth it for staff alone, nor where they hog memory or sleep.
    return check.has_cases or (not result.hidden and failure.limit in ("", "CPU time"))


def _passed_alone(result: CheckResult) -> bool:
    return result.status == "passed" and not result.followed_through


def _alike(checks: Sequence[PlannedCheck]) -> list[list[PlannedCheck]]:
    """Groups the checks that one edit must mend together. Those that are hidden come last."""
    groups: dict[object, list[PlannedCheck]] = {}
    for check in sorted(checks, key=lambda check: (check.spec.hidden, not check.has_cases)):
        key = (
            check.spec.hidden,
            check.marked,
            "" if check.has_cases else check.spec.id,
        )
        groups.setdefault(key, []).append(check)
    return list(groups.values())


@contextmanager
def _suppress_search_errors(context: Context) -> Iterator[None]:
    """Keeps whatever edited code does from being taken for our failure, or the machine's."""
    host_faults = context.sandbox.log.faults
    known = len(host_faults)
    try:
        yield
    except (Exception, Stopped):
        logging.getLogger(__name__).debug("No line could be pointed at.", exc_info=True)
    del host_faults[known:]


def _clear_cached_fix(
    result: CheckResult, check: PlannedCheck, build: Tracer, context: Context
) -> CheckResult:
    """Returns a result from the cache as it was before anything was found for it."""
    if not result.fix and not result.trace:
        return result
    again = run_code(check, build, context).failure
    failure = result.failure and replace(result.failure, places=again.places if again else ())
    return replace(result, failure=failure, fix=None, trace=None)


def _with_fix(result: CheckResult, fix: Fix, build: Tracer) -> CheckResult:
    if build.has_notebook:
        fix = replace(fix, in_cells=tuple(build.place(fix.file, line) for line in fix.lines))
    failure = result.failure
    # A traceback is worth keeping, and the line of the `def` is not.
    if failure and not failure.raised and not result.tests:
        failure = replace(failure, places=fix.places)
    return replace(result, failure=failure, fix=fix)
