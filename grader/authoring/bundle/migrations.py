"""Migration: the checks of a bundle of format 1, where every kind had the same shape."""

from typing import Any

import msgspec
from msgspec import Struct

from grader.checks.calls.plan import CallCase, CallsSpec, PlannedCalls
from grader.checks.migrations import Case
from grader.checks.plan import AnyPlanned
from grader.checks.planned import PlannedCheck
from grader.checks.programs.inputs import RunInput
from grader.checks.programs.plan import PlannedRuns, ProgramSpec, RunCase
from grader.checks.scripted.plan import PlannedScript
from grader.checks.suites.plan import PlannedSuite
from grader.languages.api import StartOptions
from grader.languages.protocol.runs import Transcript
from grader.languages.suites.frozen import FrozenSuite
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import (
    PROGRAM,
    DoctestsCheck,
    ScriptedCheck,
    StdinCheck,
    SuiteCheck,
    given_keys,
    typed_check,
    written_check,
)


class _Stored(Struct):
    spec: dict[str, Any]
    bounds: ResolvedLimits
    cases: tuple[Case, ...] = ()
    cases_digest: str = ""
    absent: tuple[str, ...] = ()
    crossing: str = "none"
    modules: tuple[str, ...] = ()
    suite: FrozenSuite | None = None
    unwanted: tuple[str, ...] = ()
    draws: tuple[str, ...] = ()
    looked_up: tuple[str, ...] = ()


def checks_of_format_1(stored: object) -> tuple[AnyPlanned, ...]:
    return tuple(map(_planned, msgspec.convert(stored, list[_Stored])))


def _planned(old: _Stored) -> AnyPlanned:
    keys = given_keys(msgspec.convert(old.spec, written_check()))
    spec = typed_check(keys)
    if old.cases and not isinstance(spec, ProgramSpec) and _are_runs(old.cases):
        # Examples could then be calls of `__main__`.
        common = {key: keys[key] for key in keys.keys() & set(StdinCheck.__struct_fields__)}
        spec = StdinCheck(**common, stdin=tuple(_run_case(case).run.stdin for case in old.cases))
    shared: dict[str, Any] = {
        "spec": spec,
        "limits": old.bounds,
        "options": StartOptions(keys.get("cell")),
        "cases_digest": old.cases_digest,
        "modules": old.modules,
    }
    if isinstance(spec, ProgramSpec):
        runs = tuple(map(_run_case, old.cases))
        return PlannedRuns(**shared, cases=runs, draws=old.draws, unwanted=old.unwanted)
    if isinstance(spec, CallsSpec):
        calls = (case for case in old.cases if case.call.function != PROGRAM)
        cases = tuple(CallCase(c.call, c.value, c.raises, c.arguments, c.printed) for c in calls)
        return PlannedCalls(**shared, cases=cases, draws=old.draws)
    if isinstance(spec, ScriptedCheck):
        shared |= {"arrays": old.crossing == "all", "own_arrays": old.crossing in ("all", "own")}
        return PlannedScript(**shared, looked_up=old.looked_up, absent=old.absent)
    if isinstance(spec, SuiteCheck | DoctestsCheck) and old.suite:
        return PlannedSuite(**shared, suite=old.suite)
    return PlannedCheck(**shared)


def _are_runs(cases: tuple[Case, ...]) -> bool:
    return all(case.call.function == PROGRAM for case in cases)


def _run_case(case: Case) -> RunCase:
    expected = case.transcript or Transcript(case.value or "")
    return RunCase(RunInput.from_arguments(case.call), expected, case.raises)
