"""Finds work whose mark is a matter of luck. The first run's mark stands, and staff are told."""

import time

from msgspec.structs import replace

from grader.checks.cases.plan import PlannedCases
from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.run import run_code
from grader.core.results.model import CheckResult
from grader.languages.api import Build
from grader.scheme.checks import QuestionCheck

_MAX_RERUNS = 8
_MAX_SECONDS = 10


def flag_flaky_result(
    result: CheckResult, check: PlannedCheck, build: Build, context: Context
) -> CheckResult:
    """Runs the check again if the work draws on chance or the clock, and flags another outcome."""
    if build.chance == "none":
        return result
    if isinstance(check.spec, QuestionCheck):
        return result  # Each other seed would run the whole notebook again, for each question.
    failure = result.failure
    if failure and (failure.never_ran or failure.cause in ("missing", "rule")):
        return result
    # `random` starts from one seed for everyone, so a pass that comes from it always will.
    if build.chance == "seeded" and (not failure or failure.cause == "limit"):
        return result
    if build.chance == "seeded" and isinstance(check, PlannedCases) and check.rolls:
        return result  # The dice are fixed, whatever the seed.
    deadline = time.monotonic() + _MAX_SECONDS
    for seed in range(1, _MAX_RERUNS + 1):
        reseeded = replace(check, options=replace(check.options, seed=seed))
        verdict = run_code(reseeded, build, context.unexplained)
        # With a fixed seed, only a pass shows that luck made the difference.
        counts = build.chance == "unseeded" or not verdict.failure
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
