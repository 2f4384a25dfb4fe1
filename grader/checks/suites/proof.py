"""Proves a suite against the reference: a test counts only if the reference passes it."""

import dataclasses
import logging
import math
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from grader.checks.reference import Answered, Reference
from grader.checks.suites.plan import PlannedSuite
from grader.core.errors import InputError
from grader.core.results.model import Failure
from grader.core.values.digest import short_digest
from grader.core.values.text import plural, printable
from grader.languages.capabilities.base import require
from grader.languages.capabilities.testing import FoundTests, TestRunner
from grader.languages.suites.frozen import FrozenSuite, PlannedTest
from grader.languages.suites.outcomes import NOT_REPORTED, SuiteOutcome, TestOutcome
from grader.scheme.locations import Key

_MOST_NAMED = 5
_TIME_TO_SPARE = 2
"""The least multiple of the reference's time that a test gets, since one run's time varies."""


def proven_suite(
    check: PlannedSuite, found: FoundTests, reference: Reference, key: Key
) -> Answered[PlannedSuite]:
    """Returns the check with the tests that count. Raises `InputError` if there is none."""
    build = require(reference.context.reference, TestRunner)
    spec, suite = check.spec, found.suite
    error = partial(reference.error, (*key, spec.key))
    suite = replace(suite, found=suite.found or tuple(test.id for test in suite.tests))
    if not suite.found:
        advice = "Write `file`, `file::name` or `file::Class::name`."
        raise error(f"there is no test in {', '.join(spec.test_paths)}", advice)
    outcome = found.outcome or build.run_tests(suite, check.limits)
    lost = _lost_tests(suite, outcome, error)
    tests = [
        replace(test, seconds=outcome.tests[test.id].seconds)
        for test in suite.tests
        if test.id not in lost and not test.leaderboard
    ]
    if not tests:
        name, why = next(iter(lost.items()), (suite.found[0], "it is for a leaderboard"))
        cause = f"the reference passes none of the tests. {name}: {why}"
        raise error(printable(cause, 1000), found.advice)
    suite = replace(suite, tests=tuple(tests))
    reference.ask_for_main_file(suite.functions)  # These help to find the file to mark.
    warnings = (
        *_lost_warning(spec.id, lost, suite),
        *found.warnings,
        *_short_scores(spec.id, suite, outcome),
    )
    check = replace(
        check, suite=suite, cases_digest=_digest(suite), warnings=tuple(map(printable, warnings))
    )
    slowest = max(tests, key=lambda test: test.seconds)
    check = _with_time_to_spare(check, slowest)
    for warning in check.warnings:
        logging.getLogger(__name__).warning("Warning: %s", warning)
    return Answered(check, slowest.seconds)


def _lost_tests(
    suite: FrozenSuite, outcome: SuiteOutcome, error: Callable[[str, str], InputError]
) -> dict[str, str]:
    """Says why the reference fails each test that it does. Refuses one that our limits stop."""
    lost = {}
    for test in suite.found:
        if failure := outcome.tests.get(test, TestOutcome(NOT_REPORTED)).failure:
            lost[test] = _in_a_line(failure)
            # Its marks would go to the other tests, though it may pass for staff at home.
            if failure.cause == "limit":
                cause = printable(f"{test} cannot run in marking: {lost[test]}", 1000)
                raise error(cause, "Raise `limits`, or make the test smaller.")
    return lost


def _in_a_line(failure: Failure) -> str:
    return " ".join(filter(None, [failure.summary, failure.raised]))


def _digest(suite: FrozenSuite) -> str:
    # Times and temporary names vary from run to run, and which libraries are loaded is no mark.
    steady = tuple(replace(test, seconds=0) for test in suite.tests)
    return short_digest(replace(suite, tests=steady, libraries=(), consulted=(), outputs=()))


def _lost_warning(check_id: str, lost: dict[str, str], suite: FrozenSuite) -> Iterator[str]:
    if lost:
        named = [f"{test} ({printable(why, 200)})" for test, why in lost.items()]
        more = f"; and {len(lost) - _MOST_NAMED} more" if len(lost) > _MOST_NAMED else ""
        yield (
            f"In `{check_id}`, the reference does not pass {len(lost)} of "
            f"{plural(suite.collected, 'test')}, so these count for nobody: "
            f"{'; '.join(named[:_MOST_NAMED])}{more}."
        )


def _short_scores(check_id: str, suite: FrozenSuite, outcome: SuiteOutcome) -> Iterator[str]:
    for test in suite.tests:
        score = outcome.tests[test.id].score
        if score is not None and score < (test.weight or 0):
            yield (
                f"In `{check_id}`, {test.id} gives the reference itself only "
                f"{score:g} of its {test.weight:g} points."
            )


def _with_time_to_spare(check: PlannedSuite, slowest: PlannedTest) -> PlannedSuite:
    """Raises a limit so near the reference's time that a copy of the reference might fail."""
    limits = check.limits
    limit = limits.call_seconds or limits.seconds
    needed = math.ceil(10 * _TIME_TO_SPARE * slowest.seconds) / 10
    if needed <= limit:
        return check
    warning = printable(
        f"In `{check.spec.id}`, {slowest.id} takes the reference over half of its {limit:g} s, so "
        "each test gets twice what that one took. To allow slower work, raise `limits`."
    )
    limits = dataclasses.replace(
        limits, seconds=max(needed, limits.seconds), call_seconds=limits.call_seconds and needed
    )
    return replace(check, limits=limits, warnings=(*check.warnings, warning))
