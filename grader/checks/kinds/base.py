"""What loading, planning, marking and bundling ask of a kind of check."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar, NamedTuple

from grader.checks.calls.cases import run_cases
from grader.checks.context import Context
from grader.checks.dice import planned_with_dice, rolls_in, run_with_dice
from grader.checks.plan import PlannedCheck
from grader.checks.programs.planning import validate_options
from grader.checks.reference import Answered, Reference
from grader.checks.source_rules import with_recursion_seen
from grader.checks.verdict import Verdict
from grader.languages.base import Program
from grader.scheme.model import Check
from grader.scheme.runs import rolls_of
from grader.scheme.yaml_file import Key, Locations


class Test(NamedTuple):
    """Some of the staff's tests, written `file` or `file::name`."""

    file: str
    name: str = ""

    @classmethod
    def parse(cls, text: str) -> "Test":
        file, _, name = text.partition("::")
        return cls(file, name)

    def __str__(self) -> str:
        return f"{self.file}::{self.name}" if self.name else self.file


class Kind(ABC):
    key: ClassVar[str]
    """The key of a check that makes it this kind."""
    options: ClassVar[frozenset[str]] = frozenset()
    """The keys that go with it. One that no kind lists goes with every kind."""
    libraries: ClassVar[tuple[str, ...]] = ()
    """The distributions that a bundle needs in order to run it."""

    def __init__(self, spec: Check) -> None:
        self.spec = spec

    def validate(self, at: Locations, key: Key) -> None:
        """Raises `InputError` for whatever can be seen to be wrong without running anything."""
        try:
            rolls_of(self.spec.dice)
        except ValueError as error:
            advice = "Write `{rolls: [3, 5], of: 1..6}`, or `{rolls: [tails], of: [heads, tails]}`."
            raise at.error((*key, "dice"), str(error), advice) from None

    @property
    def functions(self) -> set[str]:
        """Names the student's functions that the scheme itself says it calls."""
        return set()

    @property
    def tests(self) -> tuple[Test, ...]:
        """Lists the staff's tests that it runs in the trusted process."""
        return ()

    @property
    def paths(self) -> tuple[str, ...]:
        """Lists the files and folders that it names."""
        return tuple(test.file for test in self.tests)

    def with_files(self, moved: Callable[[str], str]) -> Check:
        """Returns the check with each of its files' paths changed."""
        return self.spec

    @abstractmethod
    def plan(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        """Runs the reference, and freezes whatever marking will need."""

    @abstractmethod
    def run(self, check: PlannedCheck, program: Program, context: Context) -> Verdict:
        """Runs a program. The caller applies source rules and gives the mark."""


class FrozenCases(Kind):
    """A kind that makes the same calls of everyone, and compares with the reference's answers."""

    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        validate_options(self.spec, at, key)

    def plan(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        answered = self.answer(check, reference, key)
        if rolls_in(answered.check):
            answered = planned_with_dice(answered, reference, key, partial(self.answer, check))
        return answered._replace(
            check=with_recursion_seen(answered.check, reference.context.reference)
        )

    @abstractmethod
    def answer(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        """Freezes the calls, with the reference's answers."""

    def run(self, check: PlannedCheck, program: Program, context: Context) -> Verdict:
        if rolls_in(check):
            return run_with_dice(check, program, context)
        return run_cases(check, program, context)


CALL_OPTIONS = frozenset(
    "partial validator tolerance any_order raises arguments prints dice cell ignore".split()
)
