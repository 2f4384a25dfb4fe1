"""Sees to it that no mark is lost to a signal from outside, a full disk or a want of threads."""

from collections.abc import Callable

from grader.checks.context import Context
from grader.core.results.model import SubmissionResult
from grader.languages.protocol.worker import mishap_behind


def without_machine_trouble(
    mark: Callable[[], SubmissionResult], context: Context
) -> SubmissionResult:
    """Marks the work, twice if need be. Raises `GraderError` if the machine may be to blame."""
    sandbox = context.sandbox
    known_mishaps = len(sandbox.mishaps)
    result = mark()
    if not _lost_anything(result):
        return result
    while_loading = (mishap_behind(each.error_type, each.problem) for each in result.repairs)
    if len(sandbox.mishaps) > known_mishaps or any(while_loading):
        # An accident from outside does not come twice, and the code's own does.
        known_mishaps = len(sandbox.mishaps)
        result = mark()
        if not _lost_anything(result):
            return result
        sandbox.rule_out_machine(known_mishaps)
    # The code may have caught the error that a full disk gave it.
    for bounds in {check.bounds for check in context.plan.checks}:
        sandbox.require_room(bounds)
    return result


def _lost_anything(result: SubmissionResult) -> bool:
    failed_some = any(check.status != "passed" for check in result.checks)
    return result.status == "graded" and (failed_some or bool(result.repairs))
