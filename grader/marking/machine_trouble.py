"""Sees to it that no mark is lost to a signal from outside, a full disk or a want of threads."""

from collections.abc import Callable

from grader.checks.context import Context
from grader.core.results.model import SubmissionResult
from grader.languages.protocol.worker import host_fault_behind


def retry_on_host_failure(
    mark: Callable[[], SubmissionResult], context: Context
) -> SubmissionResult:
    """Marks the work, twice if need be. Raises `GraderError` if the machine may be to blame."""
    sandbox = context.sandbox
    known_faults = len(sandbox.host_faults)
    result = mark()
    if not _lost_anything(result):
        return result
    while_loading = (host_fault_behind(each.error_type, each.problem) for each in result.repairs)
    if len(sandbox.host_faults) > known_faults or any(while_loading):
        # An accident from outside does not come twice, and the code's own does.
        known_faults = len(sandbox.host_faults)
        result = mark()
        if not _lost_anything(result):
            return result
        sandbox.rule_out_machine(known_faults)
    # The code may have caught the error that a full disk gave it.
    for limits in {check.limits for check in context.plan.checks}:
        sandbox.require_room(limits)
    return result


def _lost_anything(result: SubmissionResult) -> bool:
    failed_some = any(check.status != "passed" for check in result.checks)
    return result.status == "graded" and (failed_some or bool(result.repairs))
