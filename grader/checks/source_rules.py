"""Applies `forbid` and `require`, running the cases again where the source leaves a doubt."""

import dataclasses
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from grader.checks.calls.plan import PlannedCalls
from grader.checks.planned import PlannedCheck
from grader.core.results.model import Failure
from grader.core.values.text import printable
from grader.languages.api import Build
from grader.languages.capabilities.base import require
from grader.languages.capabilities.rules import Rules, Violation, Workload
from grader.languages.protocol.worker import Worker

_MAX_VIOLATIONS = 10
_PAST_BASE_CASES = 4
"""Right work may stop a level or two sooner than the reference does."""
_SLOWDOWN = 5
"""Code that is watched runs several times slower."""


def apply_rules(
    check: PlannedCheck, functions: Sequence[str], build: Build
) -> tuple[Failure | None, list[str]]:
    """Returns the rule that is certainly broken, and a flag for any that only may be."""
    spec = check.spec
    if not spec.forbid and not spec.require:
        return None, []
    rules = require(build, Rules)
    found: list[Violation] = []
    for name in functions:
        found += rules.inspect(name, spec.forbid, spec.require, _workload(check, name))
    if isinstance(check, PlannedCalls) and not any(violation.certain for violation in found):
        found += _recursion_that_never_happens(check, rules)
    if not (certain := [violation for violation in found if violation.certain]):
        doubt = "a rule may be broken, but the source cannot say, so no marks were taken."
        return None, [f"{spec.id}: {doubt} {violation.message}" for violation in found[:1]]
    places = tuple(dict.fromkeys(violation.place for violation in certain if violation.place))
    summary, mistake = printable(certain[0].message), certain[0].mistake
    return Failure("rule", summary, places=places[:_MAX_VIOLATIONS], mistake=mistake), []


def with_recursion_seen(check: PlannedCalls, reference: Build) -> PlannedCalls:
    """Notes the functions whose cases take the reference deep enough to be no one's base cases."""
    if "recursion" not in check.spec.require:
        return check
    rules = require(reference, Rules)

    def is_deep(name: str) -> bool:
        workload = _workload(check, name)
        return bool(workload and (rules.recursion_depth(workload) or 0) >= _PAST_BASE_CASES)

    names = [check.spec.function] if check.spec.function else sorted(check.marked)
    return replace(check, recursive=tuple(filter(is_deep, names)))


def _recursion_that_never_happens(check: PlannedCalls, rules: Rules) -> Iterator[Violation]:
    """Finds a recursive call that is written, as under `if n < 0`, but that no case reaches."""
    # Honest recursion goes no deeper than a cache that the top level or an earlier case has filled.
    for name in check.recursive:
        workload = _workload(check, name, whole=True)
        if workload and rules.keeps_no_cache and rules.recursion_depth(workload) == 1:
            message = f"`{name}` must use recursion, but on these inputs it never calls itself."
            yield Violation(message, f"required recursion {name}", rules.locate(name))


def _workload(check: PlannedCheck, function: str, whole: bool = False) -> Workload | None:
    """Returns the function's cases, if it has any, to be run while they are watched.

    With `whole`, they count as cut short by an error that a case lacks.
    """
    if not isinstance(check, PlannedCalls) or function not in check.called:
        return None

    def run(worker: Worker) -> bool:
        cases = [case for case in check.cases if case.call.function == function]
        replies = list(worker.replies(check.request_for([case.call for case in cases]), len(cases)))
        pairs = zip(cases, replies, strict=True)
        return not whole or all(case.raises or reply.returned for case, reply in pairs)

    seconds = check.limits.seconds * _SLOWDOWN
    return Workload(dataclasses.replace(check.limits, seconds=seconds, call_seconds=None), run)
