"""Replays a check's frozen cases, and explains the smallest failure."""

from contextlib import ExitStack

from msgspec.structs import replace

from grader.checks.calls.explain import explain
from grader.checks.calls.fingerprints import wrong_answers
from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import (
    Outcome,
    arguments_of,
    plain,
    replay,
    request_for,
    run_one,
    start_worker,
)
from grader.checks.context import Batch, Context
from grader.checks.former_groups import former_fingerprint
from grader.checks.hooks import CallRecord, draw
from grader.checks.plan import PlannedCheck
from grader.checks.programs.pauses import with_pauses_settled
from grader.checks.shrink import shrink, size
from grader.checks.verdict import MAX_RESTARTS, Verdict
from grader.core.results.model import Failure
from grader.core.values.digest import short_digest
from grader.languages.base import Observable, Program
from grader.languages.protocol.worker import Reply, Worker

_KEEPS_STATE = (
    " On its own this call works: something is left over from earlier calls, such as a global "
    "variable or a default argument that gets changed."
)
_ONLY_NOISE = (
    "each wrong number is within 1e-12 of the expected one. If that is only rounding, give the "
    "check a `tolerance`."
)
_ONLY_PROMPTS = (
    "the output is right but for lines that are printed just before a read. If those are prompts, "
    "mark it by hand."
)


def run_cases(check: PlannedCheck, program: Program, context: Context) -> Verdict:
    judge, batch = Judge(check.spec, context), _batch(check, context)
    with ExitStack() as workers:
        outcomes, worker = _outcomes(check, batch.request, program, workers)
        if check.spec.runs_program:
            outcomes = with_pauses_settled(check.cases, outcomes, judge, program)
        wrong = {
            index: outcome
            for index, outcome in enumerate(outcomes)
            if not judge.is_right(check.cases[index], outcome)
        }
        fingerprint = former = former_fingerprint(check, wrong, judge) if wrong else ""
        # A stored bundle knows its misconceptions by the fingerprints of its own release.
        if wrong and not judge.lenient:
            fingerprint = short_digest(wrong_answers(check, wrong, judge))
        failure = None
        if wrong:
            if all(judge.differs_by_noise(check.cases[each], wrong[each]) for each in wrong):
                judge.flags.add(f"{check.spec.id}: {_ONLY_NOISE}")
            if all(judge.differs_by_prompts(check.cases[each], wrong[each]) for each in wrong):
                judge.flags.add(f"{check.spec.id}: {_ONLY_PROMPTS}")
            is_stateless = isinstance(program, Observable) and program.is_stateless
            used = worker if is_stateless and worker.process.running else None
            failure = _smallest_failure(check, wrong, program, context, used)
    return Verdict(
        len(outcomes) - len(wrong),
        len(check.cases),
        failure,
        fingerprint,
        batch.functions,
        tuple(sorted(judge.flags)[:3]),
        former_fingerprint=former,
    )


def _batch(check: PlannedCheck, context: Context) -> Batch:
    spec = check.spec
    if spec.id not in context.batches:
        context.batches[spec.id] = Batch(
            request_for(spec, [case.call for case in check.cases]),
            tuple(dict.fromkeys(case.call.function for case in check.cases)),
        )
    return context.batches[spec.id]


def _outcomes(
    check: PlannedCheck, request: bytes, program: Program, workers: ExitStack
) -> tuple[list[Outcome], Worker]:
    """Runs the cases. If the worker is stopped, the rest may have no outcome."""
    spec = check.spec
    outcomes: list[Outcome] = []
    restarts = MAX_RESTARTS if spec.partial else 0
    for _ in range(1 + restarts):
        worker = workers.enter_context(start_worker(program, check))
        outcomes += replay(worker, request, len(check.cases) - len(outcomes))
        if len(outcomes) == len(check.cases):
            break
        request = request_for(spec, [case.call for case in check.cases[len(outcomes) :]])
    return outcomes, worker


def _smallest_failure(
    check: PlannedCheck,
    wrong: dict[int, Outcome],
    program: Program,
    context: Context,
    used_worker: Worker | None,
) -> Failure:
    """Explains one failure. Without `used_worker` it is retried, in case others caused it."""
    # A judge of its own, so that the calls made here add no flag to the mark.
    spec, judge = check.spec, Judge(check.spec, context)
    answered = [index for index, outcome in wrong.items() if isinstance(outcome, Reply)]
    index = min(answered or wrong, key=lambda index: size(check.cases[index].call))
    case, outcome = check.cases[index], wrong[index]
    keeps_state = False
    retry = isinstance(outcome, Reply) and outcome.missing is None and not outcome.ran_out
    if retry and context.explain_fully:
        with used_worker or start_worker(program, check) as worker:
            again = outcome if used_worker else run_one(worker, spec, case.call)
            keeps_state = judge.is_right(case, again)
            can_shrink = spec.compare and context.has_reference
            if isinstance(again, Reply) and not keeps_state and can_shrink:
                case, outcome = shrink(check, answered, (case, outcome), worker, judge, program)
    failure = explain(case, outcome, judge, program)
    if context.plan.scheme.locate and context.explain_fully:
        context.failing_cases.setdefault(program, {})[spec.id] = case, outcome
    may_be_luck = isinstance(program, Observable) and program.chance == "unseeded"
    if keeps_state and not spec.runs_program and not may_be_luck:
        summary, variant = failure.summary + _KEEPS_STATE, f"{failure.variant} keeps state"
        failure = replace(failure, summary=summary, self_evident=False, variant=variant)
    if failure.cause != "answer" or not isinstance(outcome, Reply):
        return failure
    values = plain(outcome.value), plain(case.value)
    record = CallRecord(case.call.function, *arguments_of(case.call), *values)
    return replace(failure, picture=draw(record, context))
