"""Puts together the marks of a project, each of whose files is marked by itself."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from grader.checks.plan import Plan
from grader.checks.run import skipped_for
from grader.core.results.model import CheckResult, Repair, SubmissionResult


class Merged(NamedTuple):
    checks: list[CheckResult]
    repairs: list[Repair]
    sources: dict[str, str]
    flags: list[str]
    """Those that are about the source, and no check."""


def merged(parts: Sequence[SubmissionResult], plan: Plan) -> Merged:
    """Puts the checks back in order, and skips any whose `needs` on another file are not met."""
    results = {check.id: _naming_its_file(check, part) for part in parts for check in part.checks}
    checks: list[CheckResult] = []
    for check in plan.checks:
        checks.append(skipped_for(check.spec, checks) or results[check.spec.id])
    of_checks = {flag for check in results.values() for flag in check.flags}
    of_checks |= {f"{check.id}: {check.message}" for check in results.values()}
    return Merged(
        checks,
        list(dict.fromkeys(repair for part in parts for repair in part.repairs)),
        {name: text for part in parts for name, text in part.sources.items()},
        [flag for part in parts for flag in part.flags if flag not in of_checks],
    )


def _naming_its_file(check: CheckResult, part: SubmissionResult) -> CheckResult:
    if not check.failure:
        return check
    return replace(check, failure=replace(check.failure, file=next(iter(part.sources), "")))
