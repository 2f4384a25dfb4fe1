"""What planning has frozen of one check. Each kind adds its own fields."""

import dataclasses
from decimal import Decimal
from typing import ClassVar, Self

from msgspec import Struct
from msgspec.structs import replace

from grader.core.results.model import CheckInfo, total
from grader.languages.api import USUAL, StartOptions
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import AnyCheck


class PlannedCheck(Struct, frozen=True, kw_only=True, tag=True, tag_field="kind", dict=True):
    """By itself, this is a check that has only rules, or that the reference has yet to answer."""

    has_cases: ClassVar[bool] = False
    """Whether the check replays frozen cases, whose calls are therefore known."""
    has_tests: ClassVar[bool] = False
    """Whether the check runs staff's tests, which may ask anything of the work."""

    spec: AnyCheck
    limits: ResolvedLimits
    options: StartOptions = USUAL
    cases_digest: str = ""
    modules: tuple[str, ...] = ()
    """The modules that define the types of the arguments which the check passes."""
    warnings: tuple[str, ...] = ()
    """For staff: what planning found that does not stop marking."""

    @property
    def called(self) -> tuple[str, ...]:
        """Names the functions and classes that the check itself calls."""
        return ()

    @property
    def marked(self) -> frozenset[str]:
        """Names the functions and classes that the check's marks are for."""
        return frozenset(filter(None, [*self.called, self.spec.function]))

    @property
    def info(self) -> CheckInfo:
        spec, marks = self.spec, total([self.spec.marks])
        return CheckInfo(
            spec.id, spec.label, marks, spec.hidden, self.cases_digest, extra=spec.extra
        )

    def within(self, seconds: float) -> Self:
        """Returns the check with at most this much CPU time."""
        seconds = min(self.limits.seconds, seconds)
        return replace(self, limits=dataclasses.replace(self.limits, seconds=seconds))

    def pass_or_fail(self) -> Self:
        """Returns the check with no marks to share out, so that it stops as soon as it can."""
        return replace(self, spec=replace(self.spec, partial=False, marks=Decimal(0)))
