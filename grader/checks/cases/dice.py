"""Checks with `dice`: what the reference must do with them, and when a failure is the student's."""

from collections.abc import Iterator, Set
from itertools import pairwise, product
from math import factorial
from typing import Any

from msgspec.structs import replace

from grader.checks.cases.judge import AnyJudge
from grader.checks.cases.replay import run_cases
from grader.checks.reference import Reference
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError
from grader.languages.api import Build
from grader.languages.capabilities.base import require
from grader.languages.capabilities.running import FixedDice
from grader.languages.protocol.dice import (
    BY_PLACE,
    FIXED,
    MOST_RELABELLED,
    OWN_ORDER,
    REPEATED,
    SAMPLED,
    SHUFFLED,
    Reading,
)
from grader.sandbox.process import Stopped
from grader.scheme.locations import Key
from grader.scheme.runs import Roll

_MOST_SPARE = 2
_DRAWS_AGAIN = " It draws a new random value where the task keeps the one that it has."


def draws_of_reference(judge: AnyJudge, reference: Reference, key: Key) -> tuple[str, ...]:
    """Lists how the reference draws the dice, and refuses any that it does not or cannot."""
    ways = _ways_of_drawing(judge, reference.context.reference)
    advice = "Dice fix `random`'s even draws. For others, remove them and use a `validator`."
    if unfixed := _unfixed(ways):
        cause = f"the dice cannot fix the reference's call of `random.{min(unfixed)}`"
        raise reference.error((*key, "dice"), cause, advice)
    if FIXED not in ways:
        raise reference.error((*key, "dice"), "the reference never draws these dice", advice)
    return tuple(sorted(ways))


def deals_from_the_end(judge: AnyJudge, build: Build, ways: Set[str]) -> bool:
    """Returns True if the rolls decide the answers only when they end a shuffled list."""

    def is_decided(from_end: bool) -> bool:
        readings = (Reading(from_end=from_end, filler=filler) for filler in range(4))
        outcomes = (_outcomes(with_reading(judge, reading), build) for reading in readings)
        return all(first == second for first, second in pairwise(outcomes))

    if SHUFFLED not in ways or not require(build, FixedDice).reads_dice_other_ways:
        return False
    return not is_decided(from_end=False) and is_decided(from_end=True)


def with_reading(judge: AnyJudge, reading: Reading) -> AnyJudge:
    options = replace(judge.check.options, dice_reading=reading)
    return judge.like(replace(judge.check, options=options))


def run_with_dice(judge: AnyJudge, build: Build) -> Verdict:
    """Runs the cases and, if they fail, tries the other readings of the dice that may be right."""
    check, verdict = judge.check, run_cases(judge, build)
    failure = verdict.failure
    if failure and (failure.never_ran or failure.cause == "missing"):
        return verdict
    if not require(build, FixedDice).reads_dice_other_ways:
        if failure:
            ways = _ways_of_drawing(judge, build) if failure.cause != "limit" else set()
            _refuse_if(ways != {FIXED} or _labellings(check.rolls) > 1, verdict, ways)
        return verdict
    # Rolls that repeat would hide a secret number that is drawn afresh for each guess.
    usual = Reading(no_repeats=bool(check.draws) and REPEATED not in check.draws)
    if not failure and (not usual.no_repeats or _passes(judge, build, usual)):
        return verdict
    ways = set() if failure and failure.cause == "limit" else _ways_of_drawing(judge, build)
    for reading in _other_readings(usual, check.rolls, ways):
        if right := _passes(judge, build, reading):
            return right
    if not failure:
        verdict = run_cases(with_reading(judge, usual), build)
        if verdict.failure and not _unfixed(ways):
            said = replace(verdict.failure, summary=verdict.failure.summary + _DRAWS_AGAIN)
            flag = f"{check.spec.id}: the work draws more often than the reference does."
            verdict = replace(verdict, failure=said, flags=(*verdict.flags, flag))
    elif deals_from_the_end(judge, build, ways):
        verdict = run_cases(with_reading(judge, Reading(from_end=True)), build)
    is_in_doubt = _is_in_doubt(ways, set(check.draws)) if ways else build.chance == "unseeded"
    _refuse_if(is_in_doubt, verdict, ways)
    if verdict.failure and verdict.failure.error_type == "WrongDice":
        flag = f"{check.spec.id}: the work draws from another range than the dice have."
        return replace(verdict, flags=(*verdict.flags, flag))
    return verdict


def _passes(judge: AnyJudge, build: Build, reading: Reading) -> Verdict | None:
    """Returns the verdict if it is a pass. Spare draws must make no difference to that."""
    quick = judge.like(context=judge.context.unexplained)
    for filler in (0, 1) if reading.spare else (0,):
        verdict = run_cases(with_reading(quick, reading._replace(filler=filler)), build)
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
    readings = (Reading(*choice, no_repeats=usual.no_repeats) for choice in choices)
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


def _is_in_doubt(ways: Set[str], expected: Set[str]) -> bool:
    """Returns True if right work that draws in these ways could answer unlike the reference."""
    if _unfixed(ways) or OWN_ORDER in ways:
        return True
    # A place in a deck is the same card only if both have listed the deck alike.
    if any(way.startswith(BY_PLACE) for way in ways ^ expected):
        return True
    # It may shuffle by its own method, such as swapping or sorting by `random()`.
    if SHUFFLED in expected:
        return SHUFFLED not in ways
    if SAMPLED in expected and REPEATED in ways - expected:
        return True
    # One shuffle gives no face twice, and so cannot stand for rolls that repeat.
    return SHUFFLED in ways and REPEATED in expected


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


def _ways_of_drawing(judge: AnyJudge, build: Build) -> set[str]:
    results = (outcome for outcome in _outcomes(judge, build) if not isinstance(outcome, Stopped))
    return {way[:40] for result in results for way in result.drew}


def _outcomes(judge: AnyJudge, build: Build) -> list[Any]:
    with judge.start(build) as runner:
        return list(runner.replay())
