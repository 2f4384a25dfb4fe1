"""Marks a mutant only as far as its first lost mark, with limits from the reference's times."""

import ast
import dataclasses
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from msgspec.structs import replace

from grader.authoring.audit.reference_text import like_reference
from grader.authoring.audit.tested_calls import TestedCall, tested_calls
from grader.checks.calls.explain import explain
from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import Outcome, replay, request_for, run_one, start_worker
from grader.checks.context import Context
from grader.checks.kinds import kind_of
from grader.checks.plan import Case, PlannedCheck
from grader.checks.run import run_code
from grader.checks.shrink import size
from grader.core.results.model import Failure
from grader.languages.base import NothingToMark, Program, Submission
from grader.languages.protocol.worker import Call
from grader.languages.python.analysis.needs import statements_for
from grader.languages.python.edits.lending import lend
from grader.languages.python.observable import ObservableProgram
from grader.languages.registry import PYTHON
from grader.sandbox.process import Stopped
from grader.scheme.model import PROGRAM

TIMES_SLOWER, SPARE_SECONDS = 3, 0.15
"""How much longer than the reference a mutant may take. Many of them never end."""
_NO_TOTAL_LIMIT = 60
_MAX_UNFINISHED = 3

Fate = Literal["full marks", "loses marks", "too slow"]


@dataclass(frozen=True)
class Trial:
    check: PlannedCheck
    functions: tuple[str, ...]
    seconds: tuple[float, ...]
    """What the reference took for each case, or for the whole of a check that has none."""
    calls: tuple[TestedCall, ...] = ()
    """Those that its tests make."""
    ruled: tuple[str, ...] = ()
    """The functions that its rules apply to, if not `functions`."""


def allowed(seconds: float) -> float:
    return round(TIMES_SLOWER * seconds + SPARE_SECONDS, 2)


def timed_answers(
    program: Program, check: PlannedCheck, calls: Sequence[Call], seconds: float, stops: int
) -> Iterator[tuple[Outcome, float]]:
    """Yields each outcome with its CPU time. It ends early once `stops` calls have hit a limit."""
    bounds = dataclasses.replace(check.bounds, seconds=_NO_TOTAL_LIMIT, call_seconds=None)
    waiting = iter(calls)
    for _ in range(stops):
        with start_worker(program, PlannedCheck(check.spec, bounds)) as worker:
            for call in waiting:
                worker.process.allow(seconds)
                outcome = run_one(worker, check.spec, call)
                stopped = isinstance(outcome, Stopped)
                yield outcome, seconds if stopped else worker.process.cpu_seconds()
                if stopped:
                    break
            else:
                return


def trial_of(check: PlannedCheck, context: Context) -> Trial:
    if not check.cases:
        started = time.monotonic()
        verdict = run_code(check, context.reference, context)
        # A suite's CPU time leaves out its imports, which a mutant must have time for too.
        seconds = time.monotonic() - started if check.suite else verdict.cpu_seconds
        has_tests = check.suite or kind_of(check.spec).tests
        made = tuple(tested_calls(check, context)) if has_tests else ()
        used = verdict.functions
        if check.suite:
            # A suite's own list has helpers and methods too, which no test may depend on.
            program = [PROGRAM] if PROGRAM in used and check.suite.is_script else []
            used = tuple(dict.fromkeys([*(call.owner for call in made), *program])) or used
        return Trial(check, used, (seconds,), made, verdict.functions)
    calls = [case.call for case in check.cases]
    answers = timed_answers(context.reference, check, calls, check.bounds.seconds, len(calls))
    functions = tuple(dict.fromkeys(call.function for call in calls))
    return Trial(check, functions, tuple(spent for _, spent in answers))


def smallest_first(trial: Trial) -> Trial:
    pairs = sorted(
        zip(trial.check.cases, trial.seconds, strict=False), key=lambda p: size(p[0].call)
    )
    check = replace(trial.check, cases=tuple(case for case, _ in pairs))
    return dataclasses.replace(trial, check=check, seconds=tuple(seconds for _, seconds in pairs))


def in_any_order(trial: Trial) -> Trial:
    check = replace(trial.check, spec=replace(trial.check.spec, any_order=True))
    return dataclasses.replace(trial, check=check)


def load_seconds(context: Context) -> float:
    """Measures what the reference takes to start, which is mostly its imports."""
    check = max(context.plan.checks, key=lambda each: each.bounds.memory_mb)
    if not context.plan.functions:
        return 0
    started = time.monotonic()
    with context.reference.start(check.bounds):
        return time.monotonic() - started


def program_of(source: str, loading: float, context: Context) -> Program:
    """Prepares a mutant, with the reference's own helper modules beside it."""
    files = dict(context.staff_submission(context.reference_path).files)
    files[context.plan.scheme.file] = like_reference(source, context.reference_path)
    assignment = dataclasses.replace(context.assignment, load_seconds=allowed(loading))
    return PYTHON.prepare(Submission("mutant", files), assignment, context.sandbox)


def fate_of(program: Program, trials: Sequence[Trial], context: Context) -> Fate:
    try:
        for trial in trials:
            if _breaks_a_rule(program, trial):
                return "loses marks"
            fate = _fate_of_run(program, trial, context)
            if fate != "full marks" and not _follows_through(program, trial, context):
                return fate
    except NothingToMark:
        return "loses marks"
    charged = context.plan.scheme.repairs is not True and program.repairs
    return "loses marks" if charged else "full marks"


def _follows_through(program: Program, trial: Trial, context: Context) -> bool:
    """Tells whether a student with this slip would be given the check's marks all the same."""
    spec, reference = trial.check.spec, context.reference
    if not spec.follow_through:
        return False
    assert isinstance(program, ObservableProgram) and isinstance(reference, ObservableProgram)
    if _helpers_code(program, trial) == _helpers_code(reference, trial):
        return False  # The slip is elsewhere, so a second run would go as the first did.
    second, lent = lend(program, reference, spec.follow_through, trial.check.marked)
    return bool(lent) and _fate_of_run(second, trial, context) == "full marks"


def _helpers_code(program: ObservableProgram, trial: Trial) -> list[str]:
    tree = next(iter(program.modules.values())).tree
    needed = statements_for(trial.check.spec.follow_through, tree, trial.check.marked)
    return list(map(ast.dump, needed))


def _breaks_a_rule(program: Program, trial: Trial) -> bool:
    spec = trial.check.spec
    ruled = [spec.function] if spec.function else trial.ruled or trial.functions
    has_rules = bool(spec.forbid or spec.require)
    return has_rules and any(program.inspect(name, spec.forbid, spec.require) for name in ruled)


def _fate_of_run(program: Program, trial: Trial, context: Context) -> Fate:
    spec, bounds = trial.check.spec, trial.check.bounds
    if trial.check.cases:
        wrong = _first_wrong(program, trial, context)
        limit = wrong and getattr(wrong[1], "limit", None)
        passed = wrong is None
    else:
        seconds = min(bounds.seconds, allowed(trial.seconds[0]))
        bounds = dataclasses.replace(bounds, seconds=seconds)
        # With no marks to share out, the tests stop as soon as they can.
        pass_or_fail = replace(spec, partial=False, marks=Decimal(0))
        check = replace(trial.check, spec=pass_or_fail, bounds=bounds)
        verdict = run_code(check, program, context)
        limit, passed = verdict.failure and verdict.failure.limit, verdict.failure is None
        if verdict.points:
            earned, possible = verdict.points
            passed = earned >= possible
    return "full marks" if passed else "too slow" if limit == "CPU time" else "loses marks"


def _first_wrong(program: Program, trial: Trial, context: Context) -> tuple[Case, Outcome] | None:
    check = trial.check
    judge = Judge(check.spec, context)
    request = request_for(check.spec, [case.call for case in check.cases])
    with start_worker(program, check) as worker:
        outcomes = replay(worker, request, len(check.cases))
        # The worker runs ahead of the replies, so each call may take as long as the next few.
        for index, case in enumerate(check.cases):
            worker.process.allow(allowed(max(trial.seconds[index : index + 3])))
            if not judge.is_right(case, outcome := next(outcomes)):
                return case, outcome
    return None


def wrong_answer(program: Program, probes: Sequence[Trial], context: Context) -> Failure | None:
    """Finds the first probe that it gets wrong or, failing that, one that it does not finish."""
    unfinished = None
    for probe in probes:
        for _ in range(_MAX_UNFINISHED):
            if not probe.check.cases or not (wrong := _first_wrong(program, probe, context)):
                break
            failure = explain(*wrong, Judge(probe.check.spec, context), program)
            if not isinstance(wrong[1], Stopped):
                return failure
            unfinished = unfinished or replace(failure, cause="limit")
            rest = slice(probe.check.cases.index(wrong[0]) + 1, None)
            check = replace(probe.check, cases=probe.check.cases[rest])
            probe = Trial(check, probe.functions, probe.seconds[rest])
    return unfinished
