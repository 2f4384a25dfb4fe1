"""Looks for a smaller failing call than the frozen cases hold. It explains, and never marks."""

from collections.abc import Sequence
from contextlib import suppress

from grader.checks.context import Context
from grader.checks.judge import Judge
from grader.checks.plan import Case, PlannedCheck
from grader.checks.replay import Outcome, run_one, start_worker
from grader.languages.worker import Call, Reply, Worker
from grader.sandbox.process import Stopped
from grader.scheme.model import Check

MOST_CALLS = 300


class _Enough(BaseException):
    """Ends the search without Hypothesis taking it for a failure."""


def size(call: Call) -> tuple[int, str]:
    text = repr((call.args, call.kwargs))
    return len(text), text


def case_from(spec: Check, call: Call, reply: Outcome) -> Case | None:
    """The case that the reference's reply makes, or None if the reference gave no answer."""
    if not isinstance(reply, Reply):
        return None
    if reply.raised:
        allowed = [name for name in reply.raised.types if name in spec.raises]
        return Case(call, raises=allowed[0]) if allowed else None
    before = [*call.args, *call.kwargs.values()]
    arguments = {"ignored": None, "unchanged": before, "changed": reply.arguments}[spec.arguments]
    printed = reply.printed if spec.prints == "compared" else None
    return Case(call, reply.value, None, arguments, printed) if reply.returned else None


def shrink(
    check: PlannedCheck,
    failing: Sequence[int],
    smallest: tuple[Case, Outcome],
    worker: Worker,
    context: Context,
) -> tuple[Case, Outcome]:
    spec, judge = check.spec, Judge(check.spec, context)
    key = spec.id, tuple(failing)
    # The mark is already known, and must not be lost to a failure in explaining it.
    with suppress(Exception):
        if known := context.small_cases.get(key):
            if known.call == smallest[0].call:
                return smallest
            outcome = run_one(worker, spec, known.call)
            fails = isinstance(outcome, Reply) and judge.objection(known, outcome) is not None
            return (known, outcome) if fails else smallest
        smallest = _search(check, failing, smallest, worker, context)
        context.small_cases[key] = smallest[0]
    return smallest


def _search(
    check: PlannedCheck,
    failing: Sequence[int],
    smallest: tuple[Case, Outcome],
    worker: Worker,
    context: Context,
) -> tuple[Case, Outcome]:
    from hypothesis.errors import HypothesisException
    from hypothesis.strategies import SearchStrategy

    from grader.checks.generate import search, source_of

    spec, judge = check.spec, Judge(check.spec, context)
    strategy = source_of(spec, context)
    if not isinstance(strategy, SearchStrategy):
        return smallest
    known = {repr(case.call): False for case in check.cases}
    known |= {repr(check.cases[index].call): True for index in failing}

    def fails(call: Call) -> bool:
        nonlocal smallest
        if repr(call) not in known:
            if len(known) >= len(check.cases) + MOST_CALLS or not reference.process.running:
                raise _Enough
            case = case_from(spec, call, run_one(reference, spec, call))
            outcome = run_one(worker, spec, call)
            if isinstance(outcome, Stopped):
                raise _Enough
            wrong = known[repr(call)] = bool(case and judge.objection(case, outcome) is not None)
            if case and wrong and size(call) < size(smallest[0].call):
                smallest = case, outcome
        return known[repr(call)]

    with (
        start_worker(context.reference, check) as reference,
        suppress(_Enough, HypothesisException),
    ):
        search(strategy, spec, fails)
    return smallest
