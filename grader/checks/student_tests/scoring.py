"""The marks for a student's tests: a share for each bug that they expose, and any for coverage."""

from collections.abc import Set
from decimal import Decimal

from grader.checks.context import Context
from grader.checks.files_kind import Work
from grader.checks.student_tests import feedback
from grader.checks.student_tests.files import WrittenTests
from grader.checks.student_tests.hunt import Hunt, Reason, cases_given_up
from grader.checks.student_tests.plan import PlannedStudentTests
from grader.checks.student_tests.versions import bench_of
from grader.checks.verdict import Verdict
from grader.core.results.model import Failure, Finding
from grader.core.values.text import plural
from grader.languages.capabilities.student_tests import OwnRun, RunSettings, TestFiles

_MOST_OWN_RUNS = 6
"""Each leaves out the tests that have failed so far, which others may have needed."""


class Scoring:
    """Gathers one student's marks and findings."""

    def __init__(
        self, check: PlannedStudentTests, tests: TestFiles, written: WrittenTests, context: Context
    ) -> None:
        self._check, self._tests, self._written, self._context = check, tests, written, context
        self._bench = bench_of(check, context)
        self._findings: list[Finding] = list(feedback.unreadable_files(written))
        self._summary: list[str] = []
        self._flags: list[str] = []
        self._lost = Decimal(0)
        self._missed: list[int] = []
        self._unsound_on_own_code: dict[str, Reason] = {}

    def run_on_own_code(self, work: Work) -> OwnRun | None:
        """Measures coverage, for which only the tests that pass and assert something count."""
        check = self._check
        if not work.build or not (self._context.explain_fully or check.spec.coverage):
            return None
        unsound, own = self._unsound_on_own_code, None
        for _ in range(_MOST_OWN_RUNS):
            settings = RunSettings(check.limits, set(unsound))
            if not (own := self._bench.measure(work.build, self._tests, settings)):
                return None
            for test, ending in own.verdicts.ended.items():
                if ending != "passed" or not self._written.asserts(test):
                    unsound[test] = "no assertion" if ending == "passed" else ending
            stopped = {test for test, reason in unsound.items() if reason == "stopped"}
            for test in sorted(cases_given_up(stopped, own.verdicts)):
                unsound.setdefault(test, "not reached")
            if len(unsound) == len(settings.left_out):
                return own
        return own and own._replace(reached=0, gaps=())

    def hunt(self, own: OwnRun | None) -> None:
        check = self._check
        hunt = Hunt(self._bench, self._tests, check.limits, self._written.asserts)
        hunt.run()
        self._missed = [n for n in range(len(check.bugs)) if n + 1 not in hunt.exposed_by]
        self._lost += sum(check.shares[n] for n in self._missed)
        exposed = len(check.bugs) - len(self._missed)
        self._summary.append(f"Your tests expose {exposed} of {plural(len(check.bugs), 'bug')}.")
        self._note_files(hunt.not_loaded, "the model answer", bool(hunt.sound or hunt.set_aside))
        self._findings += feedback.bugs_missed([check.bugs[n] for n in self._missed])
        self._findings += feedback.tests_set_aside(hunt.set_aside, self._written, own)
        if "pried" in hunt.set_aside.values():
            self._flags.append("a test looks inside the model answer, or starts a program.")
        if not hunt.is_settled:
            self._flags.append("so many tests are flaky that some bugs may have gone uncounted.")

    def report_own_run(self, own: OwnRun | None) -> None:
        """Says what became of the tests where there is no reference to try them on."""
        if own:
            self._note_files(own.verdicts.not_loaded, "your code", bool(own.verdicts.found))
        unsound = self._unsound_on_own_code
        self._findings += feedback.tests_set_aside(
            unsound, self._written, own, are_on_own_code=True
        )

    def _note_files(self, not_loaded: Set[str], beside: str, has_tests: bool) -> None:
        files = [file for file in self._tests.targets if file in not_loaded]
        files = [file for file in files if file not in self._written.unreadable]
        self._findings += feedback.files_not_loaded(files, beside)
        if not (has_tests or not_loaded or self._written.unreadable):
            self._findings.append(Finding("No test was found. Is each named as a test must be?"))

    def credit_coverage(self, own: OwnRun | None) -> None:
        coverage = self._check.spec.coverage
        percent = Decimal(0)
        if own and own.verdicts.not_loaded and not own.reached:
            self._summary.append("Your tests cannot be loaded with your code, so they cover none.")
        elif own and own.reachable:
            percent = Decimal(100 * own.reached) / own.reachable
            self._findings += map(feedback.gap_in_coverage, own.gaps)
            aim = f" The target is {coverage.target:g}%." if coverage else ""
            self._summary.append(
                f"The tests that pass reach {int(percent)}% of the lines and branches in your "
                f"functions.{aim}"
            )
        elif coverage or not self._check.bugs:
            self._summary.append("Your tests reach no function of your own code.")
        if coverage:
            shortfall = 1 - percent / Decimal(repr(coverage.target))
            self._lost += coverage.marks * max(shortfall, Decimal(0))

    def verdict(self) -> Verdict:
        spec, summary, count = self._check.spec, " ".join(self._summary), len(self._check.bugs)
        mistake = f"bugs {self._missed}" if self._missed else "coverage"
        failure = Failure("test", summary, mistake=mistake) if self._lost or self._missed else None
        return Verdict(
            count - len(self._missed),
            count or 1,
            failure,
            flags=tuple(f"{spec.id}: {flag}" for flag in self._flags),
            points=(spec.marks - self._lost, spec.marks) if spec.marks else None,
            findings=tuple(dict.fromkeys(self._findings)),
            remark=summary,
        )
