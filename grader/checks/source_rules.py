"""Applies `forbid` and `require`, running the cases again where the source leaves a doubt."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from grader.checks.calls.replay import plain, replay, request_for, run_one
from grader.checks.plan import PlannedCheck
from grader.core.results.model import Failure
from grader.core.values.text import printable
from grader.languages.base import Observable, Program, Violation
from grader.languages.protocol.worker import Call, Reply
from grader.languages.python.rules.violations import recursion_depth

_MAX_VIOLATIONS = 10
_PAST_BASE_CASES = 4
"""Right work may stop a level or two sooner than the reference does."""
_SLOWDOWN = 5
"""Code that is watched runs several times slower."""


def apply_rules(
    check: PlannedCheck, functions: Sequence[str], program: Program
) -> tuple[Failure | None, list[str]]:
    """Returns the rule that is certainly broken, and a flag for any that only may be."""
    spec = check.spec
    if not spec.forbid and not spec.require:
        return None, []
    found: list[Violation] = []
    for name in functions:
        if isinstance(program, Observable):
            watch = partial(_watch, check, name, program)
            found += program.inspect_watching(name, spec.forbid, spec.require, watch)
        else:
            found += program.inspect(name, spec.forbid, spec.require)
    if not any(violation.certain for violation in found):
        found += _recursion_that_never_happens(check, program)
    if not (certain := [each for each in found if each.certain]):
        doubt = "a rule may be broken, but the source cannot say, so no marks were taken."
        return None, [f"{spec.id}: {doubt} {each.message}" for each in found[:1]]
    places = tuple(dict.fromkeys(each.place for each in certain if each.place))
    summary, mistake = printable(certain[0].message), certain[0].mistake
    return Failure("rule", summary, places=places[:_MAX_VIOLATIONS], mistake=mistake), []


def with_recursion_seen(check: PlannedCheck, reference: Program) -> PlannedCheck:
    """Notes the functions whose cases take the reference deep enough to be no one's base cases."""
    if "recursion" not in check.spec.require or not isinstance(reference, Observable):
        return check
    names = [check.spec.function] if check.spec.function else sorted(check.marked)
    depths = {name: recursion_depth(_watch(check, name, reference)) or 0 for name in names}
    return replace(check, recursive=tuple(n for n in names if depths[n] >= _PAST_BASE_CASES))


def _recursion_that_never_happens(check: PlannedCheck, program: Program) -> Iterator[Violation]:
    """Finds a recursive call that is written, as under `if n < 0`, but that no case reaches."""
    # Honest recursion goes no deeper than a cache that the top level or an earlier case has filled.
    if isinstance(program, Observable) and program.keeps_no_cache:
        for name in check.recursive:
            if recursion_depth(_watch(check, name, program, whole=True)) == 1:
                message = f"`{name}` must use recursion, but on these inputs it never calls itself."
                yield Violation(message, f"required recursion {name}", program.locate(name))


def _watch(check: PlannedCheck, function: str, program: Observable, whole: bool = False) -> object:
    """Runs the function's cases, and returns the worker's report of what ran, or None.

    With `whole`, there is no report if a call was cut short by an error that its case lacks.
    """
    cases = [case for case in check.cases if case.call.function == function]
    calls = [case.call for case in cases]
    if not calls or check.spec.runs_program:
        return None
    seconds = check.bounds.seconds * _SLOWDOWN
    bounds = dataclasses.replace(check.bounds, seconds=seconds, call_seconds=None)
    worker, report_name = program.start_watched(bounds)
    with worker:
        outcomes = list(replay(worker, request_for(check.spec, calls), len(calls)))
        if not isinstance(outcomes[-1], Reply):
            return None
        pairs = zip(cases, outcomes, strict=True)
        if whole and not all(c.raises or (isinstance(o, Reply) and o.returned) for c, o in pairs):
            return None
        report = run_one(worker, check.spec, Call(report_name, []))
    return plain(report.value) if isinstance(report, Reply) else None
