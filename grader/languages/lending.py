"""What follow-through marks ask of a language. One that cannot lend need not offer it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from contextlib import ExitStack

from msgspec import Struct

from grader.core.errors import GraderError
from grader.languages.base import Assignment, Program, Submission
from grader.sandbox.sandbox import Sandbox


class CannotLend(GraderError):
    """The reference has no helper that could be lent. It is for staff to mend."""


class Loan(Struct, frozen=True):
    """Some of the reference's helpers, and the work that is to be run with them."""

    helpers: Sequence[str]
    marked: Set[str]
    """The functions that the check calls, which are never lent."""
    submission: Submission
    program: Program
    reference: Program
    """The scheme's, which is in Python."""
    assignment: Assignment
    sandbox: Sandbox
    workers: ExitStack
    """For any that the loan needs, which end with it."""


class Lender(ABC):
    @abstractmethod
    def lend(self, loan: Loan) -> tuple[Program, tuple[str, ...]]:
        """Returns the work with those of the helpers that it uses lent, and their names."""
