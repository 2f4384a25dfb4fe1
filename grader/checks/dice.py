"""Checks with `dice`: what the reference must do with them, and when a failure is the student's."""

from math import factorial

from msgspec.structs import replace

from grader.checks.cases import run_cases
from grader.checks.context import Context
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Reference
from grader.checks.replay import replay, request_for, start_worker
from grader.checks.verdict import Verdict
from grader.errors import GraderError
from grader.languages.base import Observable, Program
from grader.languages.python.worker.dice import FIXED, MOST_RELABELLED, SHUFFLED
from grader.languages.worker import Reply
from grader.scheme.runs import Roll, rolls_of
from grader.scheme.yaml_file import Key


def rolls_in(check: PlannedCheck) -> list[Roll]:
    """Lists the rolls of the check, and those of each of its runs."""
    rolls = rolls_of(check.spec.dice)
    if check.spec.runs_program and check.cases[0].call.kwargs:
        rolls += [Roll(*each) for case in check.cases for each in case.call.kwargs.get("dice", ())]
    return rolls


def require_fixed_draws(check: PlannedCheck, reference: Reference, key: Key) -> None:
    """Refuses dice that the reference does not draw, or draws in a way that cannot be fixed."""
    ways = _ways_of_drawing(check, reference.context.reference)
    advice = "Dice fix `random`'s even draws. For others, remove them and use a `validator`."
    if unfixed := ways - {FIXED, SHUFFLED}:
        cause = f"the dice cannot fix the reference's call of `random.{min(unfixed)}`"
        raise reference.error((*key, "dice"), cause, advice)
    if FIXED not in ways:
        raise reference.error((*key, "dice"), "the reference never draws these dice", advice)


def run_with_dice(check: PlannedCheck, program: Program, context: Context) -> Verdict:
    """Runs the cases. If they fail, it tries the other readings of the dice that may be right."""
    verdict = run_cases(check, program, context)
    failure = verdict.failure
    if not failure or failure.never_ran or failure.cause == "missing":
        return verdict
    ways = _ways_of_drawing(check, program) if failure.cause != "limit" else set()
    variants = _variants(rolls_in(check), ways)
    if isinstance(program, Observable):
        for variant in variants:
            other = run_cases(check, program.with_dice_variant(*variant), context.unexplained)
            if not other.failure:
                return other
        is_in_doubt = bool(ways - {FIXED}) or (not ways and program.chance == "unseeded")
    else:
        is_in_doubt = ways != {FIXED} or bool(variants)
    # Any other exception is the student's own, whatever the dice were.
    if is_in_doubt and (failure.cause == "answer" or failure.error_type == "EOFError"):
        how = f"with `{min(ways - {FIXED})}`" if ways - {FIXED} else "in its own way"
        raise GraderError(
            f"The answer is not as expected, but the work draws on chance {how}, "
            "which the dice may not have fixed. Mark this check by hand."
        )
    if failure.error_type == "WrongDice":
        flag = f"{check.spec.id}: the work draws from another range than the dice have."
        return replace(verdict, flags=(*verdict.flags, flag))
    return verdict


def _variants(rolls: list[Roll], ways: set[str]) -> list[tuple[int, bool]]:
    """Lists other ways to number a few faces, and to deal from a shuffled list.

    Faces are renumbered only if each is rolled. Otherwise, a wrong number could pass for one.
    """
    few = {roll.faces for roll in rolls if 0 < roll.faces <= MOST_RELABELLED}
    rolled = {(roll.faces, roll.position) for roll in rolls}
    is_each_rolled = all((faces, face) in rolled for faces in few for face in range(faces))
    labellings = factorial(max(few, default=1)) if is_each_rolled and FIXED in ways else 1
    ends = (False, True) if SHUFFLED in ways else (False,)
    return [(labels, end) for labels in range(labellings) for end in ends][1:]


def _ways_of_drawing(check: PlannedCheck, program: Program) -> set[str]:
    request = request_for(check.spec, [case.call for case in check.cases])
    with start_worker(program, check) as worker:
        outcomes = list(replay(worker, request, len(check.cases)))
    return {way[:40] for each in outcomes if isinstance(each, Reply) for way in each.drew}
