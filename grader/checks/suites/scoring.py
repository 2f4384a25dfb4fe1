"""Runs a planned suite on a student's work, and turns what became of its tests into a verdict."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.suites.plan import PlannedSuite
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError
from grader.core.results.model import Failure, TestResult, tidy, total
from grader.core.values.digest import short_digest
from grader.core.values.text import printable
from grader.languages.capabilities.testing import TestRunner
from grader.languages.suites.frozen import FrozenSuite, PlannedTest
from grader.languages.suites.outcomes import NOT_REPORTED, TestOutcome


def run_suite(check: PlannedSuite, build: TestRunner, context: Context) -> Verdict:
    """Raises `GraderError` if the work has changed what decides whether a test passes."""
    suite = check.suite
    # With no marks to share out and nobody to read about the other tests, one hang decides it.
    gives_up = not (context.explain_fully or check.spec.marks)
    outcome = build.run_tests(suite, check.limits, check.options, gives_up)
    if outcome.tampering:
        # The runner's own words could quote a hidden test.
        change = printable(outcome.tampering, 200) if check.is_open else "changes the test runner"
        raise GraderError(
            f"The work {change}, so its test results cannot be trusted. A marker must read it and "
            "set the mark."
        )
    missing = TestOutcome(NOT_REPORTED)
    results = tuple(
        _scored(test, outcome.tests.get(test.id, missing), suite.is_weighted, build)
        for test in suite.tests
    )
    seconds = sum(test.seconds for test in outcome.tests.values())
    return verdict_of(suite, results, outcome.flags, seconds)


def verdict_of(
    suite: FrozenSuite,
    results: tuple[TestResult, ...],
    flags: tuple[str, ...] = (),
    seconds: float = 0,
) -> Verdict:
    """Adds up the results of a suite's tests."""
    failed = [(test, test.failure) for test in results if test.failure]
    mistakes = [(test.id, failure.mistake) for test, failure in failed]
    # The failure that stands for the check is one that its student may see, if there is any.
    shown = [failure for test, failure in failed if test.is_open] or [f for _, f in failed]
    return Verdict(
        len(results) - len(failed),
        len(results),
        shown[0] if shown else None,
        short_digest(mistakes) if mistakes else "",
        suite.functions,
        flags,
        seconds,
        tests=results,
        points=_points(results) if suite.is_weighted else None,
    )


def failed_results(suite: FrozenSuite, failure: Failure) -> tuple[TestResult, ...]:
    """Fails every test of a suite for one reason."""
    weights = [_decimal(test.weight or 0) if suite.is_weighted else None for test in suite.tests]
    return tuple(
        _result(test, failure, None if weight is None else Decimal(0), weight)
        for test, weight in zip(suite.tests, weights, strict=True)
    )


def _result(
    test: PlannedTest, failure: Failure | None, score: Decimal | None, weight: Decimal | None
) -> TestResult:
    return TestResult(
        id=printable(test.id),
        title=printable(test.title, 200),
        failure=failure,
        score=score,
        max_score=weight,
        visibility=printable(test.visibility),
        message_instead=printable(test.hide_errors),
    )


def with_failures(verdict: Verdict, failed: Sequence[TestResult]) -> Verdict:
    """Returns a suite's verdict with these results in place of those of the same tests."""
    by_id = {test.id: test for test in failed}
    results = tuple(by_id.get(test.id, test) for test in verdict.tests)
    failures = [test.failure for test in results if test.failure]
    points = _points(results) if verdict.points else None
    passed = len(results) - len(failures)
    return replace(verdict, passed=passed, failure=failures[0], tests=results, points=points)


def _points(results: tuple[TestResult, ...]) -> tuple[Decimal, Decimal]:
    earned = total(test.score or Decimal(0) for test in results)
    return earned, total(test.max_score or Decimal(0) for test in results)


def _scored(
    test: PlannedTest, outcome: TestOutcome, is_weighted: bool, build: TestRunner
) -> TestResult:
    failure, score, weight = outcome.failure, None, None
    if is_weighted:
        # As on Gradescope, a test with no weight among others that have one is worth nothing.
        weight = _decimal(test.weight or 0)
        score = Decimal(0) if failure else weight
        if outcome.score is not None:
            score = _decimal(outcome.score)
        if score < weight and not failure:
            summary = f"This test gave {score} of its {weight} points."
            failure = Failure("test", summary, mistake=f"score {score}")
    if failure and not failure.places:
        places = filter(None, map(build.locate, test.functions))
        failure = replace(failure, places=tuple(places)[-1:])
    return _result(test, failure, score, weight)


def _decimal(points: float) -> Decimal:
    return tidy(round(Decimal(repr(points)), 6))
