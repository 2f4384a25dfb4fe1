"""Source rules: `forbid` and `require`."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.core.results.model import Place
from grader.languages.capabilities.base import Capability
from grader.languages.protocol.worker import Worker
from grader.sandbox.channel import ResolvedLimits


@dataclass(frozen=True)
class Violation:
    message: str
    mistake: str
    """See `Failure.mistake`."""
    place: Place | None = None
    certain: bool = True
    """If not, the violation is shown to staff and costs no marks."""


class Workload(NamedTuple):
    """A function's cases, for a language that watches them run where the source leaves a doubt."""

    limits: ResolvedLimits
    run: Callable[[Worker], bool]
    """Makes the calls, and returns False if they were cut short."""


class Rules(Capability):
    does = "apply `forbid` and `require`"

    @abstractmethod
    def inspect(
        self,
        function: str,
        forbid: Sequence[str],
        require: Sequence[str],
        workload: Workload | None = None,
    ) -> list[Violation]:
        """Lists the rules that the function, or a helper that it reaches, breaks."""

    def recursion_depth(self, workload: Workload) -> int | None:
        """Measures how deeply the calls recurse: 1 is not at all, and None is unknown."""
        return None

    @property
    def keeps_no_cache(self) -> bool:
        """Returns True if each call is sure to work out its answer afresh."""
        return False

    @property
    def starts_with_empty_caches(self) -> bool:
        """Returns True if loading the work leaves no answer for its first call to find."""
        return False
