"""Marks a mutant only as far as its first lost mark, with limits from the reference's times."""

import dataclasses
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal

from msgspec.structs import replace

from grader.authoring.audit.tested_calls import TestedCall, tested_calls
from grader.checks.calls.plan import PlannedCalls
from grader.checks.cases.judge import AnyJudge
from grader.checks.cases.plan import PlannedCases
from grader.checks.context import Context
from grader.checks.kinds import judge_of
from grader.checks.planned import PlannedCheck
from grader.checks.run import run_code
from grader.checks.suites.plan import PlannedSuite
from grader.core.results.model import Failure
from grader.languages.api import Build, NothingToMark, Submission
from grader.languages.capabilities.base import require
from grader.languages.capabilities.editing import Editor
from grader.languages.capabilities.lending import Lender, Loan
from grader.languages.capabilities.rules import Rules
from grader.languages.capabilities.running import Functions
from grader.sandbox.process import Stopped
from grader.scheme.checks import PROGRAM

TIMES_SLOWER, SPARE_SECONDS = 3, 0.15
"""How much longer than the reference a mutant may take. Many of them never end."""
_NO_TOTAL_LIMIT = 60
_MAX_UNFINISHED = 3

TrialResult = Literal["full marks", "loses marks", "too slow"]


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

    @property
    def cases(self) -> Sequence[Any]:
        return self.check.cases if isinstance(self.check, PlannedCases) else ()

    @property
    def is_suite(self) -> bool:
        return isinstance(self.check, PlannedSuite)


def allowed(seconds: float) -> float:
    return round(TIMES_SLOWER * seconds + SPARE_SECONDS, 2)


def timed_answers(
    judge: AnyJudge, inputs: Sequence[Any], seconds: float, stops: int
) -> Iterator[tuple[Any, float]]:
    """Yields the reference's outcomes, with their CPU times, until `stops` have hit a limit."""
    limits = dataclasses.replace(judge.check.limits, seconds=_NO_TOTAL_LIMIT, call_seconds=None)
    roomy, waiting = judge.like(replace(judge.check, limits=limits)), iter(inputs)
    for _ in range(stops):
        with roomy.start(judge.context.reference) as runner:
            for given in waiting:
                runner.allow(seconds)
                outcome = runner.run_one(given)
                stopped = isinstance(outcome, Stopped)
                yield outcome, seconds if stopped else runner.cpu_seconds()
                if stopped:
                    break
            else:
                return


def trial_of(check: PlannedCheck, context: Context) -> Trial:
    if isinstance(check, PlannedCases):
        inputs = [case.given for case in check.cases]
        answers = timed_answers(judge_of(check, context), inputs, check.limits.seconds, len(inputs))
        return Trial(check, check.called, tuple(spent for _, spent in answers))
    started = time.monotonic()
    verdict = run_code(check, context.reference, context)
    # A suite's CPU time leaves out its imports, which a mutant must have time for too.
    seconds = time.monotonic() - started if isinstance(check, PlannedSuite) else verdict.cpu_seconds
    made = tuple(tested_calls(check, context)) if check.has_tests else ()
    used = verdict.functions
    if isinstance(check, PlannedSuite):
        # A suite's own list has helpers and methods too, which no test may depend on.
        program = [PROGRAM] if PROGRAM in used and check.suite.is_script else []
        used = tuple(dict.fromkeys([*(call.owner for call in made), *program])) or used
    return Trial(check, used, (seconds,), made, verdict.functions)


def smallest_first(trial: Trial) -> Trial:
    if not trial.check.has_cases:
        return trial
    pairs = sorted(zip(trial.cases, trial.seconds, strict=False), key=lambda pair: pair[0].size)
    check = replace(trial.check, cases=tuple(case for case, _ in pairs))
    return dataclasses.replace(trial, check=check, seconds=tuple(seconds for _, seconds in pairs))


def in_any_order(trial: Trial) -> Trial:
    if not isinstance(trial.check, PlannedCalls):
        return trial
    check = replace(trial.check, spec=replace(trial.check.spec, any_order=True))
    return dataclasses.replace(trial, check=check)


def load_seconds(context: Context) -> float:
    """Measures what the reference takes to start, which is mostly its imports."""
    check = max(context.plan.checks, key=lambda check: check.limits.memory_mb)
    if not context.plan.functions:
        return 0
    started = time.monotonic()
    with require(context.reference, Functions).start(check.limits):
        return time.monotonic() - started


def build_mutant(data: bytes, loading: float, context: Context) -> Build:
    """Builds the reference with other contents in its file to mark."""
    scheme = context.plan.scheme
    files = {**context.staff_submission(context.reference_path).files, scheme.file: data}
    assignment = dataclasses.replace(context.assignment, load_seconds=allowed(loading))
    return assignment.language.build(Submission("mutant", files), assignment, context.sandbox)


def run_trials(build: Build, trials: Sequence[Trial], context: Context) -> TrialResult:
    try:
        for trial in trials:
            if _breaks_a_rule(build, trial):
                return "loses marks"
            result = _run_trial(build, trial, context)
            if result != "full marks" and not _follows_through(build, trial, context):
                return result
    except NothingToMark:
        return "loses marks"
    charged = context.plan.scheme.repairs is not True and build.repairs
    return "loses marks" if charged else "full marks"


def _follows_through(build: Build, trial: Trial, context: Context) -> bool:
    """Tells whether a student with this slip would be given the check's marks all the same."""
    spec, reference = trial.check.spec, context.reference
    if not spec.follow_through:
        return False
    if _source_of(spec.follow_through, build) == _source_of(spec.follow_through, reference):
        return False  # The slip is elsewhere, so a second run would go as the first did.
    second, lent = require(build, Lender).borrow(
        Loan(reference, spec.follow_through, trial.check.marked, ExitStack())
    )
    return bool(lent) and _run_trial(second, trial, context) == "full marks"


def _source_of(functions: Sequence[str], build: Build) -> list[str]:
    return [unit.text for unit in require(build, Editor).units(set(functions))]


def _breaks_a_rule(build: Build, trial: Trial) -> bool:
    spec = trial.check.spec
    ruled = [spec.function] if spec.function else trial.ruled or trial.functions
    has_rules = bool(spec.forbid or spec.require)
    return has_rules and any(
        require(build, Rules).inspect(name, spec.forbid, spec.require) for name in ruled
    )


def _run_trial(build: Build, trial: Trial, context: Context) -> TrialResult:
    if isinstance(trial.check, PlannedCases):
        wrong = _first_wrong(judge_of(trial.check, context), trial.seconds, build)
        limit = wrong and getattr(wrong[1], "limit", None)
        passed = wrong is None
    else:
        check = trial.check.pass_or_fail().within(allowed(trial.seconds[0]))
        verdict = run_code(check, build, context)
        limit, passed = verdict.failure and verdict.failure.limit, verdict.earns_full_marks
    return "full marks" if passed else "too slow" if limit == "CPU time" else "loses marks"


def _first_wrong(judge: AnyJudge, seconds: Sequence[float], build: Build) -> tuple[Any, Any] | None:
    """Returns the first case that the mutant gets wrong, and its outcome."""
    with judge.start(build) as runner:
        outcomes = runner.replay()
        # The worker runs ahead of the replies, so each case may take as long as the next few.
        for index, case in enumerate(judge.check.cases):
            runner.allow(allowed(max(seconds[index : index + 3])))
            if not judge.is_right(case, outcome := next(outcomes)):
                return case, outcome
    return None


def wrong_answer(build: Build, probes: Sequence[Trial], context: Context) -> Failure | None:
    """Finds the first probe that the mutant gets wrong, or else one that it does not finish."""
    unfinished = None
    for probe in probes:
        if not isinstance(probe.check, PlannedCases):
            continue
        check, seconds = probe.check, probe.seconds
        for _ in range(_MAX_UNFINISHED):
            judge = judge_of(check, context)
            if not check.cases or not (wrong := _first_wrong(judge, seconds, build)):
                break
            failure = judge.explain(*wrong, build)
            if not isinstance(wrong[1], Stopped):
                return failure
            unfinished = unfinished or replace(failure, cause="limit")
            rest = slice(check.cases.index(wrong[0]) + 1, None)
            check, seconds = replace(check, cases=check.cases[rest]), seconds[rest]
    return unfinished
