"""Cases that the check does not have, so that an edit which only fits its own is not believed."""

from collections.abc import Sequence
from typing import Any

from grader.checks.calls.plan import CallCase
from grader.checks.cases.judge import AnyJudge
from grader.checks.cases.plan import Case, PlannedCases
from grader.checks.context import Context
from grader.checks.variations.calls import varied_calls
from grader.scheme.checks import GeneratedCheck

_DRAWN, _VARIED = 100, 120
_RUNS_OF_A_PROGRAM = 10
_LONGEST_VARIED = 2000


def fresh_inputs(check: PlannedCases, context: Context) -> list[Any]:
    """Draws more from the check's `inputs` or, failing that, varies its calls."""
    if isinstance(check.spec, GeneratedCheck):
        # Hypothesis is slow to import, and a scheme of examples has no use for it.
        from grader.checks.variations.drawn import drawn_inputs

        own = {repr(case.given) for case in check.cases}
        drawn = {repr(given): given for given in drawn_inputs(check.spec, context, _DRAWN)[::-1]}
        if fresh := [given for key, given in drawn.items() if key not in own]:
            return fresh
    calls = [case.call for case in check.cases if isinstance(case, CallCase)]
    short = [call for call in calls if call.size[0] < _LONGEST_VARIED]
    known = set(map(repr, calls))
    varied = varied_calls(short[:_VARIED], _VARIED, cautious=True)
    return [call for call in varied if repr(call) not in known]


def answered(inputs: Sequence[Any], judge: AnyJudge) -> list[Case]:
    """Returns a case for each input that the reference answers."""
    if judge.check.spec.runs_program:
        inputs = inputs[:_RUNS_OF_A_PROGRAM]
    if not inputs:
        return []
    with judge.start(judge.context.reference) as runner:
        cases = map(judge.case_from, inputs, runner.replay(inputs))
        return [case for case in cases if case]
