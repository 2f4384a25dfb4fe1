"""Checks with `dice`: what the reference must do with them, and when a failure is the student's."""

import copy
from collections.abc import Callable, Iterator, Set
from itertools import pairwise, product
from math import factorial

from msgspec.structs import replace

from grader.checks.calls.cases import run_cases
from grader.checks.calls.replay import Outcome, replay, request_for, start_worker
from grader.checks.context import Context
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError
from grader.languages.base import Observable, Program
from grader.languages.protocol.worker import Reply
from grader.languages.python.worker.dice import (
    BY_PLACE,
    FIXED,
    MOST_RELABELLED,
    OWN_ORDER,
    REPEATED,
    SAMPLED,
    SHUFFLED,
    Reading,
)
from grader.scheme.runs import Roll, rolls_of
from grader.scheme.yaml_file import Key

_MOST_SPARE = 2
_DRAWS_AGAIN = " It draws a new random value where the task keeps the one that it has."


def rolls_in(check: PlannedCheck) -> list[Roll]:
    """Lists the rolls of the check, and those of each of its runs."""
    rolls = rolls_of(check.spec.dice)
    if check.spec.runs_program and check.cases[0].call.kwargs:
        rolls += [Roll(*each) for case in check.cases for each in case.call.kwargs.get("dice", ())]
    return rolls


def planned_with_dice(
    answered: Answered, reference: Reference, key: Key, answer: Callable[[Reference, Key], Answered]
) -> Answered:
    """Notes how the reference draws the dice, and refuses any that it does not or cannot."""
    program = reference.context.reference
    ways = _ways_of_drawing(answered.check, program)
    advice = "Dice fix `random`'s even draws. For others, remove them and use a `validator`."
    if unfixed := _unfixed(ways):
        cause = f"the dice cannot fix the reference's call of `random.{min(unfixed)}`"
        raise reference.error((*key, "dice"), cause, advice)
    if FIXED not in ways:
        raise reference.error((*key, "dice"), "the reference never draws these dice", advice)
    if SHUFFLED in ways and isinstance(program, Observable) and _pops(answered.check, program):
        context = copy.copy(reference.context)
        context.reference = program.with_dice_reading(Reading(from_end=True))
        answered = answer(Reference(reference.source, context, reference.stored_cases), key)
    return answered._replace(check=replace(answered.check, draws=tuple(sorted(ways))))


def _pops(check: PlannedCheck, program: Observable) -> bool:
    """Tells whether the rolls decide its answers only when they are at the end of the list."""

    def is_decided(from_end: bool) -> bool:
        readings = (Reading(from_end=from_end, filler=filler) for filler in range(4))
        outcomes = (_outcomes(check, program.with_dice_reading(each)) for each in readings)
        return all(first == second for first, second in pairwise(outcomes))

    return not is_decided(from_end=False) and is_decided(from_end=True)


def run_with_dice(check: PlannedCheck, program: Program, context: Context) -> Verdict:
    """Runs the cases. If they fail, it tries the other readings of the dice that may be right."""
    verdict = run_cases(check, program, context)
    failure = verdict.failure
    if failure and (failure.never_ran or failure.cause == "missing"):
        return verdict
    if not isinstance(program, Observable):
        if failure:
            ways = _ways_of_drawing(check, program) if failure.cause != "limit" else set()
            _refuse_if(ways != {FIXED} or _labellings(rolls_in(check)) > 1, verdict, ways)
        return verdict
    # Rolls that repeat would hide a secret number that is drawn afresh for each guess.
    usual = Reading(no_repeats=bool(check.draws) and REPEATED not in check.draws)
    if not failure and (not usual.no_repeats or _passes(check, program, usual, context)):
        return verdict
    ways = set() if failure and failure.cause == "limit" else _ways_of_drawing(check, program)
    for reading in _other_readings(usual, rolls_in(check), ways):
        if right := _passes(check, program, reading, context):
            return right
    if not failure:
        verdict = run_cases(check, program.with_dice_reading(usual), context)
        if verdict.failure and not _unfixed(ways):
            said = replace(verdict.failure, summary=verdict.failure.summary + _DRAWS_AGAIN)
            flag = f"{check.spec.id}: the work draws more often than the reference does."
            verdict = replace(verdict, failure=said, flags=(*verdict.flags, flag))
    elif SHUFFLED in ways and _pops(check, program):
        verdict = run_cases(check, program.with_dice_reading(Reading(from_end=True)), context)
    is_in_doubt = _is_in_doubt(ways, set(check.draws)) if ways else program.chance == "unseeded"
    _refuse_if(is_in_doubt, verdict, ways)
    if verdict.failure and verdict.failure.error_type == "WrongDice":
        flag = f"{check.spec.id}: the work draws from another range than the dice have."
        return replace(verdict, flags=(*verdict.flags, flag))
    return verdict


def _passes(
    check: PlannedCheck, program: Observable, reading: Reading, context: Context
) -> Verdict | None:
    """Returns the verdict if it is a pass. Spare draws must make no difference to that."""
    for filler in (0, 1) if reading.spare else (0,):
        other = program.with_dice_reading(reading._replace(filler=filler))
        verdict = run_cases(check, other, context.unexplained)
        if verdict.failure:
            return None
    return verdict


def _other_readings(usual: Reading, rolls: list[Roll], ways: Set[str]) -> Iterator[Reading]:
    if FIXED not in ways:
        return
    kinds = {roll.faces for roll in rolls}
    choices = product(
        range(_labellings(rolls)),
        {False, SHUFFLED in ways},
        {False, 0 in kinds},
        {False, len(kinds) > 1},
    )
    readings = (Reading(*each, no_repeats=usual.no_repeats) for each in choices)
    yield from (reading for reading in readings if reading != usual)
    yield from (usual._replace(spare=count + 1) for count in range(_MOST_SPARE))


def _labellings(rolls: list[Roll]) -> int:
    """Counts the ways to number a few faces.

    Numbers are renumbered only if each is rolled. Otherwise, a wrong number could pass for one.
    """
    few = [roll for roll in rolls if 0 < roll.faces <= MOST_RELABELLED]
    rolled = {(roll.faces, roll.position) for roll in rolls}
    numbered = {roll.faces for roll in few if not roll.is_named}
    if all((faces, face) in rolled for faces in numbered for face in range(faces)):
        return factorial(max((roll.faces for roll in few), default=1))
    return 1


def _is_in_doubt(ways: Set[str], references: Set[str]) -> bool:
    """Tells whether right work that draws in these ways could answer unlike the reference."""
    if _unfixed(ways) or OWN_ORDER in ways:
        return True
    # A place in a deck is the same card only if both have listed the deck alike.
    if any(way.startswith(BY_PLACE) for way in ways ^ references):
        return True
    # It may shuffle by its own method, such as swapping or sorting by `random()`.
    if SHUFFLED in references:
        return SHUFFLED not in ways
    if SAMPLED in references and REPEATED in ways - references:
        return True
    # One shuffle gives no face twice, and so cannot stand for rolls that repeat.
    return SHUFFLED in ways and REPEATED in references


def _refuse_if(is_in_doubt: bool, verdict: Verdict, ways: Set[str]) -> None:
    failure = verdict.failure
    # Any other exception is the student's own, whatever the dice were.
    may_be_dice = failure and failure.error_type in ("EOFError", "WrongDice")
    if is_in_doubt and failure and (failure.cause == "answer" or may_be_dice):
        how = f"with `{min(_unfixed(ways))}`" if _unfixed(ways) else "in its own way"
        raise GraderError(
            f"The answer is not as expected, but the work draws on chance {how}, "
            "which the dice may not have fixed. Mark this check by hand."
        )


def _unfixed(ways: Set[str]) -> set[str]:
    """Keeps the names of the functions that made draws of their own."""
    known = {FIXED, SHUFFLED, SAMPLED, REPEATED, OWN_ORDER}
    return {way for way in ways - known if not way.startswith(BY_PLACE)}


def _ways_of_drawing(check: PlannedCheck, program: Program) -> set[str]:
    replies = (each for each in _outcomes(check, program) if isinstance(each, Reply))
    return {way[:40] for reply in replies for way in reply.drew}


def _outcomes(check: PlannedCheck, program: Program) -> list[Outcome]:
    request = request_for(check.spec, [case.call for case in check.cases])
    with start_worker(program, check) as worker:
        return list(replay(worker, request, len(check.cases)))
