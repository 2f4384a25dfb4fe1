"""Applies `forbid` and `require`, running the cases again where the source leaves a doubt."""

import dataclasses
from collections.abc import Sequence
from functools import partial

from grader.checks.plan import PlannedCheck
from grader.checks.replay import plain, replay, request_for, run_one
from grader.languages.base import Observable, Program, Violation
from grader.languages.worker import Call, Reply
from grader.results.model import Failure
from grader.values.text import printable

_MAX_VIOLATIONS = 10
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
    if not (certain := [each for each in found if each.certain]):
        doubt = "a rule may be broken, but the source cannot say, so no marks were taken."
        return None, [f"{spec.id}: {doubt} {each.message}" for each in found[:1]]
    places = tuple(dict.fromkeys(each.place for each in certain if each.place))
    summary, mistake = printable(certain[0].message), certain[0].mistake
    return Failure("rule", summary, places=places[:_MAX_VIOLATIONS], mistake=mistake), []


def _watch(check: PlannedCheck, function: str, program: Observable) -> object:
    """Runs the function's cases, and returns the worker's report of what ran, or None."""
    calls = [case.call for case in check.cases if case.call.function == function]
    if not calls or check.spec.runs_program:
        return None
    seconds = check.bounds.seconds * _SLOWDOWN
    bounds = dataclasses.replace(check.bounds, seconds=seconds, call_seconds=None)
    worker, report_name = program.start_watched(bounds)
    with worker:
        outcomes = list(replay(worker, request_for(check.spec, calls), len(calls)))
        if not isinstance(outcomes[-1], Reply):
            return None
        report = run_one(worker, check.spec, Call(report_name, []))
    return plain(report.value) if isinstance(report, Reply) else None
