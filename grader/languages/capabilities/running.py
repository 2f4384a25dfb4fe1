"""The two ways to run work: as a whole program, and a function at a time."""

from abc import abstractmethod
from typing import ClassVar

from grader.languages.api import USUAL, StartOptions
from grader.languages.capabilities.base import Capability
from grader.languages.protocol.runs import RunRequest, StartedRun
from grader.languages.protocol.worker import Raised, Worker
from grader.sandbox.channel import ResolvedLimits


class Command(Capability):
    does = "run a whole program"
    start_up_seconds: ClassVar[float] = 0.03
    """Roughly what a run pays for having a process to itself. It is not charged."""
    status_shows_failure: ClassVar[bool] = True
    """If not, as where `main` must return some number, only `runs` looks at the exit status."""

    @abstractmethod
    def start_run(
        self, request: RunRequest, limits: ResolvedLimits, options: StartOptions
    ) -> StartedRun:
        """Starts the program in a process of its own, with its input and its files."""

    def crash_in(self, errors: str, status: int) -> Raised | None:
        """Reads an uncaught exception, or the like, from what a run wrote to standard error."""
        return None


class Sanitizers(Command):
    does = "check a program's use of memory"

    @property
    @abstractmethod
    def sanitized(self) -> Command | None:
        """Returns a build whose runs raise `UNDEFINED_BEHAVIOUR`, or None if none can be made."""

    @property
    @abstractmethod
    def flags_luck(self) -> bool:
        """Returns True if staff want to hear of such errors in runs that pass."""


class Prompts(Capability):
    """A program's output has the marks and notes of `protocol/marks.py` in it."""

    does = "see where a program reads its input"


class FixedDice(Capability):
    does = "fix what a random generator gives"
    reads_dice_other_ways: ClassVar[bool] = False
    """Whether the worker honours `StartOptions.dice_reading`."""


class Functions(Capability):
    does = "call single functions"

    @abstractmethod
    def start(self, limits: ResolvedLimits, options: StartOptions = USUAL) -> Worker:
        """Starts a worker that has loaded the work, and speaks `protocol/worker.py`."""

    @property
    def is_pure(self) -> bool:
        """Returns True if the source shows that no call can leave anything behind, anywhere."""
        return False

    def may_return_a_value(self, function: str) -> bool:
        """Returns True if the source shows that the function sometimes returns something."""
        return False
