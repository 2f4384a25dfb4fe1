"""Follow-through marks: running the work with some of the reference's helpers."""

from abc import abstractmethod
from collections.abc import Sequence, Set
from contextlib import ExitStack

from msgspec import Struct

from grader.core.errors import GraderError
from grader.languages.api import Build
from grader.languages.capabilities.base import Capability
from grader.sandbox.channel import ResolvedLimits


class CannotLend(GraderError):
    """The reference has no helper that could be lent. It is for staff to mend."""


class Loan(Struct, frozen=True):
    """Some of the reference's helpers."""

    reference: Build
    helpers: Sequence[str]
    marked: Set[str]
    """The functions that the check calls, which are never lent."""
    workers: ExitStack
    """For any worker that the loan needs, which ends with it."""
    broken: bool = False
    """Each helper only raises, to show which tests pass whatever it does."""


class Lender(Capability):
    does = "lend the reference's helpers"

    @abstractmethod
    def borrow(self, loan: Loan) -> tuple[Build, tuple[str, ...]]:
        """Returns the work with those of the helpers that it uses replaced, and their names."""

    @abstractmethod
    def helpers(self) -> Set[str]:
        """Names all that the work could lend, if it were the reference."""

    @abstractmethod
    def try_lending(
        self, helpers: Sequence[str], marked: Set[str], limits: ResolvedLimits | None
    ) -> None:
        """Raises `CannotLend` if the helpers cannot stand alone. With `limits`, it loads them."""

    def needed_by(self, helpers: Sequence[str]) -> Set[str]:
        """Names the helpers, and all else of the work's that they are known to use."""
        return set(helpers)

    def is_whole_program(self, function: str) -> bool:
        """Returns True if all that the program does is to call this function."""
        return False
