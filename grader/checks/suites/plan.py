"""A `suite` or `doctests` check, with its tests frozen."""

from collections.abc import Iterable

from grader.checks.planned import PlannedCheck
from grader.languages.suites.frozen import FrozenSuite
from grader.scheme.checks import DoctestsCheck, QuestionCheck, SuiteCheck


class PlannedSuite(PlannedCheck, frozen=True, kw_only=True):
    has_tests = True

    spec: SuiteCheck | DoctestsCheck | QuestionCheck
    suite: FrozenSuite = FrozenSuite("", ())

    @property
    def is_open(self) -> bool:
        """Returns True if a student may see at once why any of the tests failed."""
        return not self.spec.hidden and all(test.is_open for test in self.suite.tests)

    @property
    def called(self) -> tuple[str, ...]:
        return self.suite.functions


def suites_of(checks: Iterable[PlannedCheck]) -> list[FrozenSuite]:
    return [check.suite for check in checks if isinstance(check, PlannedSuite)]
