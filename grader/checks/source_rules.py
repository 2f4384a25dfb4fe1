"""Applies `forbid` and `require`, running the cases again where the source leaves a doubt."""

import dataclasses
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from grader.checks.calls.plan import PlannedCalls
from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.scripted.plan import PlannedScript
from grader.core.results.model import Failure
from grader.core.values.text import printable
from grader.languages.api import Build
from grader.languages.capabilities.base import require
from grader.languages.capabilities.rules import Rules, Violation, Workload
from grader.languages.protocol.worker import Worker
from grader.sandbox.channel import ResolvedLimits

_MAX_VIOLATIONS = 10
_PAST_BASE_CASES = 4
"""Right work may stop a level or two sooner than the reference does."""
_SLOWDOWN = 5
"""Code that is watched runs several times slower."""


def apply_rules(
    check: PlannedCheck, functions: Sequence[str], build: Build, context: Context
) -> tuple[Failure | None, list[str]]:
    """Returns the rule that is certainly broken, and a flag for any that only may be."""
    spec = check.spec
    if not spec.forbid and not spec.require:
        return None, []
    rules = require(build, Rules)
    found: list[Violation] = []
    for name in functions:
        found += rules.inspect(name, spec.forbid, spec.require, _workload(check, name))
    if not any(violation.certain for violation in found):
        found += _dead_recursion(check, rules, context)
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
    names = [check.spec.function] if check.spec.function else sorted(check.marked)
    deep = (name for name in names if _is_deep(_workload(check, name), rules))
    return replace(check, recursive=tuple(deep))


def with_recursion_seen_in_tests(
    check: PlannedScript, functions: Sequence[str], context: Context
) -> PlannedScript:
    """Notes whether a `pytest` check, whose tests call the `functions`, calls for recursion."""
    # The depth must not be that of a function to which the rule does not apply.
    calls_others = check.spec.function and list(functions) != [check.spec.function]
    if "recursion" not in check.spec.require or calls_others:
        return check
    workload = _tests_workload(check, context.reference, context)
    is_deep = _is_deep(workload, require(context.reference, Rules))
    return replace(check, recursive=tuple(functions[:1]) if is_deep else ())


def _dead_recursion(check: PlannedCheck, rules: Rules, context: Context) -> Iterator[Violation]:
    """Finds a recursive call that is written, as under `if n < 0`, but that nothing reaches.

    Honest recursion goes no deeper than a cache that the top level or an earlier call has filled.
    """
    if isinstance(check, PlannedScript):
        for name in check.recursive:
            if _is_flat(_tests_workload(check, rules, context), rules):
                yield _never_recurses(name, rules, certain=rules.keeps_no_cache)
    elif isinstance(check, PlannedCalls):
        backwards = replace(check, cases=check.cases[::-1])
        for name in check.recursive:
            orders = [check] if rules.keeps_no_cache else [check, backwards]
            if all(_is_flat(_workload(order, name, whole=True), rules) for order in orders):
                certain = rules.keeps_no_cache or rules.starts_with_empty_caches
                yield _never_recurses(name, rules, certain)


def _is_deep(workload: Workload | None, rules: Rules) -> bool:
    return workload is not None and (rules.recursion_depth(workload) or 0) >= _PAST_BASE_CASES


def _is_flat(workload: Workload | None, rules: Rules) -> bool:
    return workload is not None and rules.recursion_depth(workload) == 1


def _never_recurses(name: str, rules: Rules, certain: bool) -> Violation:
    message = f"`{name}` must use recursion, but on these inputs it never calls itself."
    return Violation(message, f"required recursion {name}", rules.locate(name), certain)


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

    return Workload(_slowed(check.limits), run)


def _tests_workload(check: PlannedScript, build: Build, context: Context) -> Workload:
    """Returns the check's tests, which count as cut short unless they all pass."""
    from grader.checks.scripted.runner import run_once

    def run(worker: Worker) -> bool:
        ran = run_once(check, build, context, worker=worker)
        return worker.process.running and not ran.verdict().failure

    return Workload(_slowed(check.limits), run)


def _slowed(limits: ResolvedLimits) -> ResolvedLimits:
    return dataclasses.replace(limits, seconds=limits.seconds * _SLOWDOWN, call_seconds=None)
