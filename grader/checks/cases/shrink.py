"""Looks for a smaller failing input than the frozen cases hold. It explains, and never marks.

Hypothesis's next input depends only on which earlier ones failed. So a search is recorded, and for
the next student its inputs are sent in one batch. If the same ones fail, their own search would
have gone the same way, and otherwise it is made. No result depends on who was marked before.
"""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from grader.checks.cases.judge import AnyJudge, Runner
from grader.checks.cases.plan import Case, Failing
from grader.languages.api import Build
from grader.sandbox.process import Stopped


class _Enough(BaseException):
    """Ends the search without Hypothesis taking it for a failure."""


class _Try(NamedTuple):
    """One input of a recorded search."""

    given: Any
    case: Case | None
    """None where the reference gave no answer."""
    failed: bool


def shrink(
    judge: AnyJudge,
    failing: Sequence[int],
    smallest: Failing,
    runner: Runner[Any, Any],
    build: Build,
) -> Failing:
    """Returns the smallest failure. `runner` has answered `smallest`, or else keeps no state."""
    key = shrink, judge.check.spec.id, *failing
    searches: list[list[_Try]] = judge.context.prepared.setdefault(key, [])
    # The mark is already known, and must not be lost to a failure in explaining it.
    with suppress(Exception), ExitStack() as runners:
        candidates = list(searches)
        while candidates:
            failed, found = _repeat(candidates[0], smallest, runner, judge)
            if failed == _failures(candidates[0]):
                return found
            candidates = [s for s in candidates[1:] if _failures(s[: len(failed)]) == failed]
            runner.close()
            runner = runners.enter_context(judge.start(build))
            runner.run_one(smallest[0].given)
        return _search(judge, failing, smallest, runner, searches)
    return smallest


def _failures(search: Sequence[_Try]) -> list[bool]:
    return [attempt.failed for attempt in search]


def _repeat(
    search: Sequence[_Try], smallest: Failing, runner: Runner[Any, Any], judge: AnyJudge
) -> tuple[list[bool], Failing]:
    """Returns which inputs fail, up to the first that goes otherwise, and the smallest of those."""
    failed: list[bool] = []
    outcomes = runner.replay([attempt.given for attempt in search]) if search else iter(())
    for (_, case, failed_before), outcome in zip(search, outcomes, strict=False):
        if isinstance(outcome, Stopped):
            break
        failed.append(bool(case and not judge.is_right(case, outcome)))
        if failed[-1] != failed_before:
            break
        if case and failed_before and case.size < smallest[0].size:
            smallest = case, outcome
    return failed, smallest


def _search(
    judge: AnyJudge,
    failing: Sequence[int],
    smallest: Failing,
    runner: Runner[Any, Any],
    searches: list[list[_Try]],
) -> Failing:
    """Searches with Hypothesis, and adds to `searches` unless the student's code cut it short."""
    from hypothesis.errors import HypothesisException
    from hypothesis.strategies import SearchStrategy

    from grader.checks.cases.generate import search, source_of

    check, context = judge.check, judge.context
    strategy = source_of(check.spec, context)
    tries: list[_Try] = []
    if not isinstance(strategy, SearchStrategy):
        searches.append(tries)
        return smallest
    was_stopped = False
    known = {repr(case.given): False for case in check.cases}
    known |= {repr(check.cases[index].given): True for index in failing}

    def fails(given: Any) -> bool:
        nonlocal smallest, was_stopped
        if repr(given) not in known:
            if len(tries) >= judge.most_shrinking_tries or not reference.running:
                raise _Enough
            case = judge.case_from(given, reference.run_one(given))
            outcome = runner.run_one(given)
            if isinstance(outcome, Stopped):
                was_stopped = True
                raise _Enough
            wrong = known[repr(given)] = bool(case and not judge.is_right(case, outcome))
            tries.append(_Try(given, case, wrong))
            if case and wrong and case.size < smallest[0].size:
                smallest = case, outcome
        return known[repr(given)]

    with judge.start(context.reference) as reference, suppress(_Enough, HypothesisException):
        search(strategy, check.spec, fails)
    if not was_stopped:
        searches.append(tries)
    return smallest
