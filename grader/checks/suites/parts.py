"""Marks a suite a part at a time, so that no visible result comes from beside a hidden test."""

from collections.abc import Iterator

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.scoring import failed_results, run_suite, verdict_of
from grader.checks.verdict import Verdict
from grader.core.results.model import Failure, TestResult
from grader.core.values.text import printable
from grader.languages.api import NothingToMark
from grader.languages.capabilities.testing import TestRunner
from grader.languages.suites.frozen import FrozenSuite


def run_in_parts(check: PlannedSuite, build: TestRunner, context: Context) -> Verdict:
    suite = check.suite
    if check.is_open and not suite.parts:
        return run_suite(check, build, context)
    results: dict[str, TestResult] = {}
    flags: dict[str, None] = {}
    seconds = 0.0
    for tests, decided in _runs(suite):
        part = replace(check, suite=tests)
        if part.is_open:
            verdict = run_suite(part, build, context)
        elif suite.is_question:  # The work is loaded before a worker is sent any of its tests.
            verdict = _run_hidden(part, build, context)
        else:
            verdict = _run_hidden(part, build.for_hidden_tests(), context)
        results |= {result.id: result for result in verdict.tests if result.id in decided}
        flags |= dict.fromkeys(verdict.flags)
        seconds += verdict.cpu_seconds
    ordered = tuple(results[printable(test.id)] for test in suite.tests)
    return verdict_of(suite, ordered, tuple(flags), seconds)


def _runs(suite: FrozenSuite) -> Iterator[tuple[FrozenSuite, set[str]]]:
    """Yields each set of tests to run, and the ids of the results that it decides."""
    undecided = {test.id for test in suite.tests}
    for part in suite.parts:
        if decided := undecided.intersection(part.tests):
            undecided -= decided
            yield suite.narrowed_to(part), set(map(printable, decided))
    if undecided:
        # A hidden test may build on the visible ones, so those run again, in their usual places.
        yield suite, set(map(printable, undecided))


def _run_hidden(check: PlannedSuite, build: TestRunner, context: Context) -> Verdict:
    try:
        return run_suite(check, build, context)
    except NothingToMark as nothing:
        # Its message may quote a hidden test, and the cause `missing` would have it shown.
        failure = Failure(
            "exception", printable(str(nothing), 1000), mistake=printable(nothing.mistake, 1000)
        )
        return verdict_of(check.suite, failed_results(check.suite, failure))
