"""A scheme with its cases frozen and the reference's answers filled in. Everyone gets the same."""

from decimal import Decimal
from typing import TypeVar

from msgspec import Struct

from grader.checks.calls.plan import PlannedCalls
from grader.checks.planned import PlannedCheck
from grader.checks.programs.plan import PlannedRuns
from grader.checks.scripted.plan import PlannedScript
from grader.checks.student_tests.plan import PlannedStudentTests
from grader.checks.style.plan import PlannedStyle
from grader.checks.suites.plan import PlannedSuite
from grader.core.results.extra_credit import capped
from grader.core.results.model import total
from grader.scheme.checks import CallsCheck, ScriptedCheck
from grader.scheme.model import Scheme

AnyPlanned = (
    PlannedCheck
    | PlannedCalls
    | PlannedRuns
    | PlannedScript
    | PlannedSuite
    | PlannedStudentTests
    | PlannedStyle
)
Planned = TypeVar("Planned", bound=PlannedCheck)
NOTEBOOK_LOAD_SECONDS = 60
"""A notebook does its real work at the top level, as it is loaded."""


class KnownMistake(Struct, frozen=True):
    """A misconception, reduced to how it answers: its source is not needed again."""

    name: str
    hint: str
    fingerprints: dict[str, str]
    """By check id; empty where it is right on every case."""


class FilePlan(Struct, frozen=True):
    """How one file of a project is found and loaded. Hidden checks have had their say in it."""

    functions: tuple[str, ...]
    starter: str
    load_seconds: float
    whole_program: bool


class Plan(Struct, frozen=True):
    scheme: Scheme
    checks: tuple[AnyPlanned, ...]
    functions: frozenset[str]
    provided: dict[str, bytes]
    starter: str
    mistakes: tuple[KnownMistake, ...] = ()
    has_tests: bool = False
    files_read: tuple[str, ...] = ()
    """What staff code imported or opened while it was planned, by paths from the scheme."""
    files: dict[str, FilePlan] = {}
    """Each that has a check, if the checks are on more than the scheme's own file."""
    outputs: tuple[str, ...] = ()
    """The files under `provide` that the reference writes, and so are not in `provided`."""
    is_format_1: bool = False
    """The plan is from a bundle of format 1, and is judged as `migrations` says."""

    def checks_of(self, kind: type[Planned]) -> list[Planned]:
        return [check for check in self.checks if isinstance(check, kind)]

    @property
    def load_seconds(self) -> float:
        """Returns what a top-level statement may take: at least the slowest call allowed."""
        limits = [check.limits for check in self.checks]
        if stated := [limit.load_seconds for limit in limits if limit.load_seconds]:
            return max(stated)
        slowest = max(limit.call_seconds or limit.seconds for limit in limits)
        files = self.scheme.file, self.scheme.reference
        is_notebook = any(file.endswith(".ipynb") for file in files)
        return max(slowest, NOTEBOOK_LOAD_SECONDS) if is_notebook else slowest

    def strict_types(self, spec: CallsCheck | ScriptedCheck) -> bool:
        return self.scheme.strict_types if spec.strict_types is None else spec.strict_types

    @property
    def max_score(self) -> Decimal:
        return total(check.spec.marks for check in self.checks if not check.spec.extra)

    @property
    def highest_score(self) -> Decimal:
        """Returns the maximum together with all the extra credit that the checks can give."""
        extra = (check.spec.marks for check in self.checks if check.spec.extra)
        return total([self.max_score, capped(extra, self.scheme.extra_cap)])
