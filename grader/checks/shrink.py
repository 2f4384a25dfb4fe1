"""Looks for a smaller failing call than the frozen cases hold. It explains, and never marks."""

from collections.abc import Sequence
from contextlib import suppress

from grader.checks.judge import Judge
from grader.checks.plan import Case, PlannedCheck
from grader.checks.replay import Outcome, case_from, run_one, start_worker
from grader.languages.worker import Call, Reply, Worker
from grader.sandbox.process import Stopped

MAX_CALLS = 300


class _Enough(BaseException):
    """Ends the search without Hypothesis taking it for a failure."""


def size(call: Call) -> tuple[int, str]:
    text = repr((call.args, call.kwargs))
    return len(text), text


def shrink(
    check: PlannedCheck,
    failing: Sequence[int],
    smallest: tuple[Case, Outcome],
    worker: Worker,
    judge: Judge,
) -> tuple[Case, Outcome]:
    key, small_cases = (check.spec.id, tuple(failing)), judge.context.small_cases
    # The mark is already known, and must not be lost to a failure in explaining it.
    with suppress(Exception):
        if not (known := small_cases.get(key)):
            smallest = _search(check, failing, smallest, worker, judge)
            small_cases[key] = smallest[0]
        elif known.call != smallest[0].call:
            outcome = run_one(worker, check.spec, known.call)
            if isinstance(outcome, Reply) and not judge.is_right(known, outcome):
                return known, outcome
    return smallest


def _search(
    check: PlannedCheck,
    failing: Sequence[int],
    smallest: tuple[Case, Outcome],
    worker: Worker,
    judge: Judge,
) -> tuple[Case, Outcome]:
    from hypothesis.errors import HypothesisException
    from hypothesis.strategies import SearchStrategy

    from grader.checks.generate import search, source_of

    spec, context = check.spec, judge.context
    strategy = source_of(spec, context)
    if not isinstance(strategy, SearchStrategy):
        return smallest
    known = {repr(case.call): False for case in check.cases}
    known |= {repr(check.cases[index].call): True for index in failing}

    def fails(call: Call) -> bool:
        nonlocal smallest
        if repr(call) not in known:
            if len(known) >= len(check.cases) + MAX_CALLS or not reference.process.running:
                raise _Enough
            case = case_from(spec, call, run_one(reference, spec, call))
            outcome = run_one(worker, spec, call)
            if isinstance(outcome, Stopped):
                raise _Enough
            wrong = known[repr(call)] = bool(case and not judge.is_right(case, outcome))
            if case and wrong and size(call) < size(smallest[0].call):
                smallest = case, outcome
        return known[repr(call)]

    with (
        start_worker(context.reference, check) as reference,
        suppress(_Enough, HypothesisException),
    ):
        search(strategy, spec, fails)
    return smallest
