"""Replays a check's frozen cases, and explains the smallest failure."""

from contextlib import ExitStack
from typing import Any

from msgspec.structs import replace

from grader.checks.cases.judge import AnyJudge, Runner
from grader.checks.cases.shrink import shrink
from grader.checks.hooks import draw
from grader.checks.verdict import MAX_RESTARTS, Verdict
from grader.core.results.model import Failure
from grader.core.values.digest import short_digest
from grader.languages.api import Build
from grader.sandbox.process import Stopped


def run_cases(judge: AnyJudge, build: Build) -> Verdict:
    check = judge.check
    with ExitStack() as runners:
        outcomes, runner = _outcomes(judge, build, runners)
        outcomes = judge.settled(outcomes, build)
        wrong = {
            index: outcome
            for index, outcome in enumerate(outcomes)
            if not judge.is_right(check.cases[index], outcome)
        }
        failure, fingerprint, former = None, "", ""
        if wrong:
            former = judge.former_fingerprint(wrong)
            # A bundle of format 1 knows its misconceptions by the fingerprints of its own release.
            fingerprint = former if judge.lenient else short_digest(judge.wrong_answers(wrong))
            doubts = (judge.doubt_about(check.cases[index], wrong[index]) for index in wrong)
            if (doubt := next(doubts)) and all(doubts):
                judge.flags.add(f"{check.spec.id}: {doubt}")
            used = runner if build.is_stateless and runner.running else None
            if not used:
                runners.close()  # Its machine is then free for another fork of the loaded work.
            # A judge of its own, so that the calls made there add no flag to the mark.
            failure = _smallest_failure(judge.like(), wrong, build, used)
    if judge.context.explain_fully and (luck := judge.luck_in(outcomes, build)):
        judge.flags.add(f"{check.spec.id}: a run passes only by luck. {luck}")
    return Verdict(
        len(outcomes) - len(wrong),
        len(check.cases),
        failure,
        fingerprint,
        check.called,
        tuple(sorted(judge.flags)[:3]),
        former_fingerprint=former,
    )


def _outcomes(
    judge: AnyJudge, build: Build, runners: ExitStack
) -> tuple[list[Any], Runner[Any, Any]]:
    """Runs the cases. If the runner is stopped, the rest may have no outcome."""
    cases, remaining = judge.check.cases, None
    outcomes: list[Any] = []
    restarts = MAX_RESTARTS if judge.check.spec.partial else 0
    for _ in range(1 + restarts):
        runner = runners.enter_context(judge.start(build))
        outcomes += runner.replay(remaining)
        if len(outcomes) == len(cases):
            break
        remaining = [case.given for case in cases[len(outcomes) :]]
    return outcomes, runner


def _smallest_failure(
    judge: AnyJudge, wrong: dict[int, Any], build: Build, used: Runner[Any, Any] | None
) -> Failure:
    """Explains one failure. Without a `used` runner it is retried, in case others caused it."""
    check, context = judge.check, judge.context
    answered = [index for index, outcome in wrong.items() if not isinstance(outcome, Stopped)]
    index = min(answered or wrong, key=lambda index: check.cases[index].size)
    case, outcome = check.cases[index], wrong[index]
    passes_alone = False
    if answered and context.explain_fully and judge.is_worth_retrying(outcome):
        with used or judge.start(build) as runner:
            again = outcome if used else runner.run_one(case.given)
            passes_alone = judge.is_right(case, again)
            can_shrink = check.spec.is_generated and context.has_reference
            if can_shrink and not passes_alone and not isinstance(again, Stopped):
                case, outcome = shrink(judge, answered, (case, outcome), runner, build)
    failure = judge.explain(case, outcome, build)
    if context.plan.scheme.locate and context.explain_fully:
        context.failing_cases.setdefault(build, {})[check.spec.id] = case, outcome
    if passes_alone:
        failure = judge.keeps_state(failure, build)
    if failure.cause != "answer" or isinstance(outcome, Stopped):
        return failure
    return replace(failure, picture=draw(judge.record(case, outcome), context))
