"""What became of a suite's tests on one build, before any weight or visibility is applied."""

from collections.abc import Mapping
from typing import NamedTuple

from grader.core.results.model import Cause, Failure
from grader.core.values.text import printable
from grader.languages.tracebacks import HANG_ADVICE
from grader.sandbox.process import Stopped

NOT_REPORTED = Failure("test", "This test did not run, so it has failed.", mistake="not reported")


class TestOutcome(NamedTuple):
    failure: Failure | None = None
    """None is a pass. A skipped test has failed."""
    seconds: float = 0
    """The CPU time that the test took."""
    score: float | None = None
    """The points that a test with a weight has given itself, in place of all or nothing."""


class SuiteOutcome(NamedTuple):
    tests: Mapping[str, TestOutcome]
    """By id. A test that is missing has failed."""
    flags: tuple[str, ...] = ()
    """What staff should look at before they trust these outcomes."""
    tampering: str = ""
    """Completes "The work ...", if it has changed what decides a pass. No mark is then given."""

    @property
    def passed(self) -> set[str]:
        return {test for test, outcome in self.tests.items() if not outcome.failure}


def stopped_failure(stopped: Stopped) -> Failure:
    advice = HANG_ADVICE if stopped.limit == "CPU time" else ""
    cause: Cause = "limit" if stopped.limit else "exception"
    summary = printable(f"Your code {stopped.what_happened}.{advice}")
    return Failure(cause, summary, limit=stopped.limit, mistake=f"stopped {stopped.limit}")
