"""Finds work whose mark is a matter of luck. The first run's mark stands, and staff are told."""

import time

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.dice import rolls_in
from grader.checks.plan import PlannedCheck
from grader.checks.run import run_code
from grader.core.results.model import CheckResult
from grader.languages.base import Observable, Program

_MAX_RERUNS = 8
_MAX_SECONDS = 10


def with_luck_flagged(
    result: CheckResult, check: PlannedCheck, program: Program, context: Context
) -> CheckResult:
    """Runs the check again if the work draws on chance or the clock, and flags another outcome."""
    if not isinstance(program, Observable) or program.chance == "none":
        return result
    failure = result.failure
    if failure and (failure.never_ran or failure.cause in ("missing", "rule")):
        return result
    # `random` starts from one seed for everyone, so a pass that comes from it always will.
    if program.chance == "seeded" and (not failure or failure.cause == "limit"):
        return result
    if program.chance == "seeded" and check.cases and rolls_in(check):
        return result  # The dice are fixed, whatever the seed.
    quick = Context(context.plan, context.folder, context.sandbox, explain_fully=False)
    deadline = time.monotonic() + _MAX_SECONDS
    for seed in range(1, _MAX_RERUNS + 1):
        verdict = run_code(check, program.with_seed(seed), quick)
        # With a fixed seed, only a pass shows that luck made the difference.
        counts = program.chance == "unseeded" or not verdict.failure
        if counts and (verdict.passed, not verdict.failure) != (result.cases_passed, not failure):
            flag = (
                f"{result.id}: the work draws on chance or the clock, and fails only sometimes. "
                f"It passed {result.cases_passed} of {result.cases} when marked, and "
                f"{verdict.passed} on another run."
            )
            return replace(result, flags=(*result.flags, flag))
        if time.monotonic() > deadline:
            break
    return result
