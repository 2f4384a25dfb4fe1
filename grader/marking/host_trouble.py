"""Sees to it that no mark is lost to a signal from outside, a full disk or a want of threads."""

from collections.abc import Callable

from grader.checks.context import Context
from grader.core.errors import GraderError
from grader.core.results.model import SubmissionResult
from grader.languages.protocol.worker import host_fault_behind
from grader.sandbox.isolation import explain_lack


def retry_on_host_failure(
    mark: Callable[[], SubmissionResult], context: Context
) -> SubmissionResult:
    """Marks the work, twice if need be. Raises `GraderError` if the machine may be to blame."""
    sandbox = context.sandbox
    known_faults = len(sandbox.log.faults)
    sandbox.log.lacks.clear()
    result = mark()
    if not _lost_anything(result):
        return result
    # A failed check has answered for itself. These losses are those of building and loading.
    has_not_run = all(check.failure and check.failure.never_ran for check in result.checks)
    if sandbox.log.lacks and (result.adjustments or has_not_run):
        raise GraderError(explain_lack(sandbox.log.lacks[0]))
    while_loading = (
        host_fault_behind(repair.error_type, repair.problem) for repair in result.repairs
    )
    if len(sandbox.log.faults) > known_faults or any(while_loading):
        # An accident from outside does not come twice, and the code's own does.
        known_faults = len(sandbox.log.faults)
        result = mark()
        if not _lost_anything(result):
            return result
        sandbox.rule_out_host(known_faults)
    # The code may have caught the error that a full disk gave it.
    for limits in {check.limits for check in context.plan.checks}:
        sandbox.require_room(limits)
    return result


def _lost_anything(result: SubmissionResult) -> bool:
    failed_some = any(check.status != "passed" for check in result.checks)
    return result.status == "graded" and (failed_some or bool(result.repairs))
