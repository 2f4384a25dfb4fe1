"""What loading, planning, marking and bundling ask of a kind of check."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar, Generic, TypeVar

from grader.checks.context import Context
from grader.checks.needs import Need
from grader.checks.planned import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.checks.verdict import Verdict
from grader.languages.api import Build
from grader.languages.capabilities.base import Capability
from grader.languages.capabilities.lending import Lender
from grader.languages.capabilities.rules import Rules
from grader.languages.suites.targets import Test
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import Check
from grader.scheme.locations import Key, Locations

Spec = TypeVar("Spec", bound=Check)
Planned = TypeVar("Planned", bound=PlannedCheck)
ASSERT_SOMETHING = (
    "Make its tests assert what the work returns or does. Printing a failure fails none."
)


class Kind(ABC, Generic[Spec, Planned]):
    capability: ClassVar[type[Capability]]
    """What every check of the kind needs of a language."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    @property
    def libraries(self) -> tuple[str, ...]:
        """Lists the distributions that a bundle needs in order to run the check."""
        return ()

    def needs(self) -> Iterator[Need]:
        """Yields each capability that the check needs."""
        yield self.spec.key, self.capability
        if self.spec.forbid or self.spec.require:
            yield "forbid" if self.spec.forbid else "require", Rules
        if self.spec.follow_through:
            yield "follow_through", Lender

    def validate(self, at: Locations, key: Key) -> None:
        """Raises `InputError` for whatever can be seen to be wrong without running anything."""

    @property
    def functions(self) -> set[str]:
        """Names the student's functions that the scheme itself says the check calls."""
        return set()

    @property
    def tests(self) -> tuple[Test, ...]:
        """Lists the staff's tests that run in the trusted process."""
        return ()

    @property
    def support_names(self) -> dict[str, str]:
        """Returns each name that the check takes from the support file, by its key."""
        return {}

    @property
    def paths(self) -> tuple[str, ...]:
        """Lists the files and folders that the check names."""
        return tuple(test.file for test in self.tests)

    def for_bundle(self, moved: Callable[[str], str]) -> Spec:
        """Returns the spec without what planning has used up, and with its files `moved`."""
        return self.spec

    @abstractmethod
    def plan(self, limits: ResolvedLimits, reference: Reference, key: Key) -> Answered[Planned]:
        """Runs the reference, and freezes whatever marking will need."""

    @abstractmethod
    def run(self, check: Planned, build: Build, context: Context) -> Verdict:
        """Runs the work. The caller applies source rules and gives the mark."""

    def passed_parts(self, check: Planned, build: Build, context: Context) -> list[str]:
        """Names the tests, examples or runs that the work passes. Generated cases have no names."""
        return []

    def why_hollow_passes(self, check: Planned) -> tuple[str, str]:
        """Returns what to tell staff if work that does nothing passes: the cause, and the mend."""
        cause = f"the check `{self.spec.id}` passes a hollow copy of the reference"
        return f"{cause}, which does nothing", ASSERT_SOMETHING
