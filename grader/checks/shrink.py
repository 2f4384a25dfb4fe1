"""Looks for a smaller failing call than the frozen cases hold. It explains, and never marks.

Hypothesis's next call depends only on which earlier ones failed. So a search is recorded, and for
the next student its calls are sent in one batch. If the same ones fail, their own search would have
gone the same way, and otherwise it is made. No result depends on who was marked before.
"""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from weakref import WeakKeyDictionary

from msgspec import Struct

from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import (
    Outcome,
    case_from,
    replay,
    request_for,
    run_one,
    start_worker,
)
from grader.checks.context import Context
from grader.checks.plan import Case, PlannedCheck
from grader.languages.base import Program
from grader.languages.protocol.worker import Call, Worker
from grader.sandbox.process import Stopped

MAX_CALLS = 300
MAX_RUNS = 40
"""Of a whole program, where each starts two processes."""


class _Enough(BaseException):
    """Ends the search without Hypothesis taking it for a failure."""


def size(call: Call) -> tuple[int, str]:
    text = repr((call.args, call.kwargs))
    return len(text), text


class Search(Struct, frozen=True):
    """The calls that one search made, in order."""

    request: bytes
    cases: list[Case | None]
    """None where the reference gave no answer."""
    failed: list[bool]


Searches = dict[str, list[Search]]
"""By a check's id and which of its frozen cases failed."""
_searches: WeakKeyDictionary[Context, Searches] = WeakKeyDictionary()


def searches_in(context: Context) -> Searches:
    return _searches.setdefault(context, {})


def shrink(
    check: PlannedCheck,
    failing: Sequence[int],
    smallest: tuple[Case, Outcome],
    worker: Worker,
    judge: Judge,
    program: Program,
) -> tuple[Case, Outcome]:
    """Returns the smallest failure. `worker` has answered `smallest`, or else keeps no state."""
    searches = searches_in(judge.context).setdefault(f"{check.spec.id} {list(failing)}", [])
    # The mark is already known, and must not be lost to a failure in explaining it.
    with suppress(Exception), ExitStack() as workers:
        candidates = list(searches)
        while candidates:
            search = candidates[0]
            failed, found = _repeat(search, smallest, worker, judge)
            if failed == search.failed:
                return found
            candidates = [each for each in candidates[1:] if each.failed[: len(failed)] == failed]
            worker.process.close()
            worker = workers.enter_context(start_worker(program, check))
            run_one(worker, check.spec, smallest[0].call)
        return _search(check, failing, smallest, worker, judge, searches)
    return smallest


def _repeat(
    search: Search, smallest: tuple[Case, Outcome], worker: Worker, judge: Judge
) -> tuple[list[bool], tuple[Case, Outcome]]:
    """Returns which calls fail, up to the first that goes otherwise, and the smallest of those."""
    failed: list[bool] = []
    outcomes = replay(worker, search.request, len(search.cases)) if search.cases else iter(())
    for case, outcome, expected in zip(search.cases, outcomes, search.failed, strict=False):
        if isinstance(outcome, Stopped):
            break
        failed.append(bool(case and not judge.is_right(case, outcome)))
        if failed[-1] != expected:
            break
        if case and expected and size(case.call) < size(smallest[0].call):
            smallest = case, outcome
    return failed, smallest


def _search(
    check: PlannedCheck,
    failing: Sequence[int],
    smallest: tuple[Case, Outcome],
    worker: Worker,
    judge: Judge,
    searches: list[Search],
) -> tuple[Case, Outcome]:
    """Searches with Hypothesis, and adds to `searches` unless the student's code cut it short."""
    from hypothesis.errors import HypothesisException
    from hypothesis.strategies import SearchStrategy

    from grader.checks.generate import search, source_of

    spec, context = check.spec, judge.context
    strategy = source_of(spec, context)
    if not isinstance(strategy, SearchStrategy):
        searches.append(Search(b"", [], []))
        return smallest
    calls: list[Call] = []
    cases: list[Case | None] = []
    was_stopped = False
    most = MAX_RUNS if spec.runs_program else MAX_CALLS
    known = {repr(case.call): False for case in check.cases}
    known |= {repr(check.cases[index].call): True for index in failing}

    def fails(call: Call) -> bool:
        nonlocal smallest, was_stopped
        if repr(call) not in known:
            if len(known) >= len(check.cases) + most or not reference.process.running:
                raise _Enough
            case = case_from(spec, call, run_one(reference, spec, call))
            outcome = run_one(worker, spec, call)
            if isinstance(outcome, Stopped):
                was_stopped = True
                raise _Enough
            calls.append(call)
            cases.append(case)
            wrong = known[repr(call)] = bool(case and not judge.is_right(case, outcome))
            if case and wrong and size(call) < size(smallest[0].call):
                smallest = case, outcome
        return known[repr(call)]

    with (
        start_worker(context.reference, check) as reference,
        suppress(_Enough, HypothesisException),
    ):
        search(strategy, spec, fails)
    if not was_stopped:
        failed = [known[repr(call)] for call in calls]
        searches.append(Search(request_for(spec, calls), cases, failed))
    return smallest
