"""Runs a suite in as many processes as it takes, so that a hang or a crash costs one test."""

from collections.abc import Callable
from typing import Generic, TypeVar

from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.outcomes import SuiteOutcome, TestOutcome, stopped_failure
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.process import Stopped

Report = TypeVar("Report")
_FULL_PRICE_HANGS = 3
"""After so many tests have run out of time, the rest get only a multiple of the reference's."""
_HURRIED_MULTIPLE, _HURRIED_SECONDS = 20, 0.5
_MOST_UNPLANNED_TESTS = 1000
_TIME_LIMITS = ("CPU time", "wall-clock time")


class Progress(Generic[Report]):
    """How far the tests have got. A `Report` is whatever the language learns of one test.

    With `gives_up`, the run ends at the first hang or crash in a test that counts.
    """

    def __init__(self, suite: FrozenSuite, limits: ResolvedLimits, gives_up: bool = False) -> None:
        self._suite, self._limits, self._gives_up = suite, limits, gives_up
        self._reference_seconds = {test.id: test.seconds for test in suite.tests}
        self._hangs = 0
        self.tests = [test.id for test in suite.tests]
        """The ids to run, in order. For an unplanned suite, the language sets those it finds."""
        self.most_reports: float = 2 * suite.collected if suite.tests else _MOST_UNPLANNED_TESTS
        """Bounds the processes and the reports, since each renews the time limit."""
        self.ended: dict[str, Report | Stopped] = {}
        self.not_loaded: dict[str, Report | Stopped] = {}
        """By test file. The empty name stands for all of them."""
        self.running: str | None = None
        """The test that has started and not ended."""
        self.loading: str | None = None
        """The test file that is being loaded."""

    def run(self, run_process: Callable[[], None]) -> None:
        """Calls `run_process` again after each `Stopped`, until every test has had its turn.

        That function starts one process for the `pending` tests. It gives each test its
        `allowance`, and calls `start` and `end` as the process reports.
        """
        processes = 0
        while (processes := processes + 1) <= self.most_reports + len(self._suite.targets):
            before = self._settled
            self.running = self.loading = None
            try:
                run_process()
            except Stopped as stopped:
                self._blame(stopped, got_nowhere=before == self._settled)
            else:
                if not self.running:
                    return
                self._blame(Stopped("ended the run of the tests"), got_nowhere=False)
            if self._gives_up and self.running in self._reference_seconds:
                return
            if before == self._settled or not self.pending() or "" in self.not_loaded:
                return

    def pending(self) -> list[str]:
        return [
            test
            for test in self.tests
            if test not in self.ended and test.partition("::")[0] not in self.not_loaded
        ]

    def allowance(self) -> float:
        """Returns the CPU time that the next test may take."""
        seconds = self._limits.call_seconds or self._limits.seconds
        test = next(iter(self.pending()), "") if self._hangs >= _FULL_PRICE_HANGS else ""
        if test not in self._reference_seconds:
            return seconds
        hurried = round(_HURRIED_MULTIPLE * self._reference_seconds[test], 1)
        return min(seconds, max(hurried, _HURRIED_SECONDS))

    def start(self, test: str) -> None:
        self.loading, self.running = None, test

    def end(self, test: str, report: Report) -> None:
        self.ended[test], self.running = report, None

    def expects(self, test: str) -> bool:
        """Returns False for a report that no honest runner would send."""
        return test not in self.ended and len(self.ended) <= self.most_reports

    def report_of(self, test: str) -> Report | Stopped | None:
        """Returns how the test ended, or else why its file was not loaded."""
        file = test.partition("::")[0]
        return self.ended.get(test) or self.not_loaded.get(file) or self.not_loaded.get("")

    def outcome(self: "Progress[TestOutcome]") -> SuiteOutcome:
        """Sums up a run whose reports are outcomes already."""
        outcomes = {}
        for test in self.tests:
            report = self.report_of(test)
            if isinstance(report, Stopped):
                outcomes[test] = TestOutcome(stopped_failure(report))
            elif report:
                outcomes[test] = report
        return SuiteOutcome(outcomes)

    @property
    def _settled(self) -> int:
        return len(self.ended) + len(self.not_loaded)

    def _blame(self, stopped: Stopped, got_nowhere: bool) -> None:
        """Decides which tests a lost process costs."""
        self._hangs += stopped.limit in _TIME_LIMITS
        if self.running:
            self.ended[self.running] = stopped
        elif self.loading is not None:
            self.not_loaded[self.loading] = stopped
        elif got_nowhere and (pending := self.pending()):
            self.ended[pending[0]] = stopped  # In its class's or its module's set-up.
