"""A check whose cases are frozen."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

from grader.checks.planned import PlannedCheck
from grader.scheme.runs import Roll


class Case(Protocol):
    """An input, with the reference's answer."""

    @property
    def given(self) -> Any:
        """Returns the input: a `Call` or a `RunInput`."""

    @property
    def function(self) -> str:
        """Names the function or variable that the case is about, or else the whole program."""

    @property
    def size(self) -> tuple[int, str]:
        """Orders cases from the simplest."""


Failing = tuple[Case, Any]
"""A case, and its wrong outcome."""


class PlannedCases(PlannedCheck, frozen=True, kw_only=True):
    has_cases = True

    cases: Sequence[Case] = ()
    draws: tuple[str, ...] = ()
    """The ways in which the reference draws the check's dice."""

    @cached_property
    def called(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(case.function for case in self.cases))

    @property
    def rolls(self) -> list[Roll]:
        """Lists every roll that the check fixes."""
        raise NotImplementedError
