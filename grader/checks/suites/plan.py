"""A `suite` or `doctests` check, with its tests frozen."""

from grader.checks.planned import PlannedCheck
from grader.checks.suites.frozen import FrozenSuite
from grader.scheme.checks import DoctestsCheck, SuiteCheck


class PlannedSuite(PlannedCheck, frozen=True, kw_only=True):
    spec: SuiteCheck | DoctestsCheck
    suite: FrozenSuite = FrozenSuite("unittest", ())

    @property
    def called(self) -> tuple[str, ...]:
        return tuple(self.suite.functions)
