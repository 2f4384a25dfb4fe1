"""Steps through the smallest failing call, and names the line that gave the wrong answer.

Its worker runs the work as it was written, and has never held an edit.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Generic

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.checks.calls.judge import CallJudge
from grader.checks.calls.plan import CallCase
from grader.checks.calls.printed import same_output
from grader.checks.calls.values import plain
from grader.checks.cases.plan import PlannedCases
from grader.checks.context import Context
from grader.checks.kinds import judge_of
from grader.checks.planned import PlannedCheck
from grader.checks.programs.judge import ProgramJudge
from grader.checks.programs.plan import RunCase
from grader.checks.programs.screen import as_printed, without_prompts
from grader.checks.suites.plan import PlannedSuite
from grader.core.results.model import CheckResult, Place, Step, Trace
from grader.core.values.text import printable
from grader.languages.capabilities.editing import Tracer, Unit
from grader.languages.protocol.runs import RunResult
from grader.languages.protocol.worker import Reply
from grader.marking.locating.exercises import RIGHT, exercise_of
from grader.marking.locating.instrumented import logged_run, without_tests
from grader.marking.locating.trials import TrialOutcome, Trials
from grader.sandbox.process import Stopped

_MOST_STEPS, _MOST_VARIABLES, _LONGEST_VALUE = 40, 8, 120


class _TracedLine(Struct):
    number: int
    unit: int
    line: int
    depth: int
    changed: list[tuple[str, str]] = []
    printed: str = ""
    returned: str = ""
    raised: str = ""


class _TracedRun(Struct, Generic[TrialOutcome]):
    outcome: TrialOutcome
    steps: list[_TracedLine]
    writes: list[tuple[int, int, str]]
    exit: tuple[int, int] | None


def with_trace(
    result: CheckResult, check: PlannedCheck, build: Tracer, context: Context
) -> CheckResult:
    """Returns a failed check's result with the steps of its failing call, if they can be had."""
    failing, failure = context.failing_cases.get(build, {}).get(result.id), result.failure
    if not failure:
        return result
    if not isinstance(check, PlannedCases):
        return _with_last_call(result, check, build, context)
    if not failing or failure.is_variable:
        return result
    case, outcome = failing
    is_program, units = isinstance(case, RunCase), build.units({case.function})
    judge = judge_of(check, context)
    exercise = exercise_of(case, judge)
    with Trials(build, units, [exercise], check.limits, is_program) as trials:
        trials.worker.send({"step_through": True})
        run: _TracedRun[Any] = trials.worker.receive(
            _TracedRun[RunResult] if is_program else _TracedRun[Reply]
        )
    # A call that fails only after others, or in another way here, would tell a false story.
    if (
        exercise.nearness(run.outcome) == RIGHT
        or not _goes_as(outcome, run.outcome)
        or not run.steps
    ):
        return result
    trace = Trace(_steps(run.steps, units, build), is_cut_short=bool(run.outcome.limit))
    if failure.limit == "output" and run.writes:
        place = _place(*run.writes[-1][:2], units, build)
        failure = replace(failure, places=(place,))
        trace = replace(trace, place=place, summary="This line went on printing.")
    if failure.cause == "answer" and not run.outcome.limit:
        culprit: Any = _culprit_in_program if is_program else _culprit_in_call
        place, summary = culprit(case, run, units, judge, build)
        if place:
            failure = replace(failure, places=(place,))
            trace = replace(trace, place=place, summary=summary)
    return replace(result, failure=failure, trace=trace)


def _goes_as(marked: Reply | RunResult | Stopped, traced: Reply | RunResult) -> bool:
    """Tells whether the call ends as it did when it was marked, as far as it was followed."""
    if traced.limit or isinstance(marked, Stopped):
        return bool(traced.limit)
    if marked.raised or traced.raised:
        return bool(marked.raised and traced.raised and marked.raised.types == traced.raised.types)
    if isinstance(marked, RunResult) or isinstance(traced, RunResult):
        assert isinstance(marked, RunResult) and isinstance(traced, RunResult)
        return without_prompts(marked.transcript.screen) == without_prompts(
            traced.transcript.screen
        )
    return repr(plain(marked.value)) == repr(plain(traced.value))


def _with_last_call(
    result: CheckResult, check: PlannedCheck, build: Tracer, context: Context
) -> CheckResult:
    """Runs a failing test again, and steps through the last call that it makes."""
    failure, test = result.failure, ""
    first = next((outcome for outcome in result.tests if outcome.failure and outcome.is_open), None)
    if isinstance(check, PlannedSuite):
        if not first:
            return result
        failure, test = first.failure, first.label
        check = without_tests(
            check, [outcome.id for outcome in result.tests if outcome is not first]
        )
    if not failure or failure.cause == "limit":
        return result
    check = replace(check, spec=replace(check.spec, partial=False))
    verdict, log = logged_run(check, build, context, "last call")
    again = verdict and verdict.failure
    if not log or not again or (again.cause, again.call) != (failure.cause, failure.call):
        return result
    run = msgspec.json.decode(log[-1], type=_TracedRun[Reply])
    units = [Unit("", file, 1, f"{text}\n") for file, text in build.sources.items()]
    trace = Trace(_steps(run.steps, units, build), is_cut_short=bool(run.outcome.limit), test=test)
    if not failure.raised and (place := _return_taken(run, units, build)):
        summary = "The last answer that the test was given came from this `return`."
        trace = replace(trace, place=place, summary=summary)
        if not first:
            result = replace(result, failure=replace(failure, places=(place,)))
    return replace(result, trace=trace) if trace.steps or trace.place else result


def _place(unit: int, line: int, units: Sequence[Unit], build: Tracer) -> Place:
    line = min(max(line, 1), units[unit].text.count("\n"))
    return build.place(units[unit].file, units[unit].first_line + line - 1)


def _steps(steps: Sequence[_TracedLine], units: Sequence[Unit], build: Tracer) -> tuple[Step, ...]:
    def short(text: str) -> str:
        return printable(text, _LONGEST_VALUE)

    shown, expected = [], 0
    for step in steps[:_MOST_STEPS]:
        place = _place(step.unit, step.line, units, build)
        changed = tuple((short(name), short(text)) for name, text in step.changed[:_MOST_VARIABLES])
        effects = (
            short(as_printed(step.printed)),
            short(step.returned),
            short(step.raised),
        )
        skipped, expected = max(step.number - expected, 0), step.number + 1
        shown.append(Step(place, changed, *effects, step.depth, skipped))
    return tuple(shown)


def _culprit_in_program(
    case: RunCase,
    run: _TracedRun[RunResult],
    units: Sequence[Unit],
    judge: ProgramJudge,
    build: Tracer,
) -> tuple[Place | None, str]:
    """Finds the `print` that gave the first wrong output, and says so."""
    spec, fault = judge.check.spec, judge.first_fault(case, run.outcome)[1]
    # With these options, what is wrong may be a file, or output of quite other words.
    if spec.validator or spec.ignore or spec.tolerance or (fault and fault.kind != "output"):
        return None, ""
    return _wrong_print(case.expected.screen, run, units, build, spec.prompts == "ignored")


def _culprit_in_call(
    case: CallCase, run: _TracedRun[Reply], units: Sequence[Unit], judge: CallJudge, build: Tracer
) -> tuple[Place | None, str]:
    """Finds the `print` or the `return` that gave the wrong answer, and says so."""
    if case.printed is not None and not same_output(case.printed, run.outcome.printed):
        return _wrong_print(case.printed, run, units, build, False)
    if not run.exit or not judge.arguments_agree(case, run.outcome):
        return None, ""
    if place := _return_taken(run, units, build):
        return place, "The wrong answer came from this `return`."
    # A generator needs no `return`, and nor does a call that was to raise.
    if run.outcome.value is not None or case.raises:
        return None, ""
    place = _place(*run.exit, units, build)
    if build.return_at(place):
        return place, "The call ended at this line."
    if run.writes:
        place = _place(*run.writes[-1][:2], units, build)
        return place, "This `print` ran, but the call then ended without reaching a `return`."
    return place, "The call ended after this line, without reaching a `return`."


def _return_taken(run: _TracedRun[Reply], units: Sequence[Unit], build: Tracer) -> Place | None:
    """Finds the `return` that ended the call. A `with` or a `finally` may have run after it."""
    if not run.exit:
        return None
    outermost = (step for step in reversed(run.steps) if not step.depth)
    earlier = [(step.unit, step.line) for step in takewhile(lambda s: not s.raised, outermost)]
    for unit, line in run.exit, *earlier:
        place = _place(unit, line, units, build)
        if start := build.return_at(place):
            # To reach the line `if n: return 1` is not yet to return.
            text = build.sources[place.file].split("\n")[start - 1]
            gave_a_value = (unit, line) == run.exit and run.outcome.value is not None
            if text.lstrip().startswith("return") or gave_a_value:
                return build.place(place.file, start)
    return None


def _wrong_print(
    expected: str,
    run: _TracedRun[Any],
    units: Sequence[Unit],
    build: Tracer,
    ignore_prompts: bool,
) -> tuple[Place | None, str]:
    """Finds the line after which the output was no longer a start of what is expected."""
    view = without_prompts if ignore_prompts else as_printed
    wanted = [line.rstrip() for line in view(expected).rstrip().split("\n")]
    printed = ""
    for unit, line, text in run.writes:
        printed += view(text)
        *whole, last = (part.rstrip() for part in printed.rstrip().split("\n"))
        is_ended = printed.rstrip(" \t").endswith("\n") and bool(printed.strip())
        going = wanted[len(whole)] if len(whole) < len(wanted) else None
        fits = going is not None and (going == last if is_ended else going.startswith(last))
        if whole != wanted[: len(whole)] or not fits:
            return _place(unit, line, units, build), "The first wrong output came from this line."
    if not run.exit:
        return None, ""
    return _place(*run.exit, units, build), "It ended after this line, with more still to print."
