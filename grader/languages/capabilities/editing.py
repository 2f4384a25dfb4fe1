"""Changed copies of the work: hollow ones, mutants, and the small edits that might mend it.

`Editor` only reads and writes source. `Tracer` adds the running of it a line at a time, which the
search for a fix needs.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from grader.core.results.model import Place
from grader.languages.api import Build
from grader.languages.capabilities.base import Capability
from grader.languages.protocol.worker import Worker
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.sandbox import Sandbox

ALWAYS = 0
"""Stands for the line of an edit that matters whichever lines a call runs."""


class Unit(NamedTuple):
    """A top-level statement, or all of a program's file. It is compiled by itself."""

    module: str
    file: str
    first_line: int
    text: str
    """Whole lines, each with its newline."""
    names: frozenset[str] = frozenset()
    """The names that the unit defines."""


class Edit(NamedTuple):
    """New text for the characters of a unit from `start` to `end`."""

    cost: float
    """How unlikely a slip it undoes. 1 is a wrong operator."""
    line: int
    """The edit can change only a call that runs this line."""
    start: int
    end: int
    new: str
    is_slip: bool = False
    """Made to right code, the edit is a mistake that a student might make."""

    def applied_to(self, text: str) -> str:
        return text[: self.start] + self.new + text[self.end :]


class EditHints(NamedTuple):
    """What the checks and the reference suggest that a fix could be made of."""

    reference: tuple[str, ...] = ()
    """The text of the reference's units, if it is in the same language."""
    blanks: Sequence[object] = ()
    """The answers that stand for "nothing", such as `0` and `[]`, which the checks expect."""
    has_text: bool = False
    """Whether the checks give the work any strings."""
    is_program: bool = False


class Mutant(Struct, frozen=True):
    """The work with one slip in its file to mark. A plan can hold it."""

    place: Place
    within: str
    """What the changed top-level statement defines."""
    before: str
    after: str
    reached_by: tuple[str, ...]
    """Which of the functions and variables that were named depend on that statement."""
    data: bytes
    """The whole file, as it would be handed in."""


class FunctionName(NamedTuple):
    file: str
    name: str
    """`f`, or `Class.f`."""


class Hollow(NamedTuple):
    """Which hollow copy is meant. In the plainest, every function returns nothing."""

    only: FunctionName | None = None
    top_level: bool = False
    """Variables hold nothing too, and other top-level code is dropped."""
    tripwire: bool = False
    """Whatever would have done nothing ends the process, to show that it was reached."""
    says_true: bool = False
    """Functions answer True, for tests that expect a false answer."""


class Hollower(NamedTuple):
    functions: Sequence[FunctionName]
    """The work's functions and methods, apart from any that are empty already."""
    computes_variables: bool
    """Whether a top-level variable gets its value from one of those."""
    build: Callable[[Hollow], Build]


class Editor(Capability):
    does = "edit the source"

    @abstractmethod
    def units(self, functions: Set[str]) -> list[Unit]:
        """Lists the source that the functions need, in an order in which it can be run."""

    @abstractmethod
    def edits(self, hints: EditHints) -> Callable[[str], list[Edit]]:
        """Returns a function that lists the edits of a unit's text, the likeliest fix first."""

    @abstractmethod
    def rewritten(self, texts: Mapping[str, str]) -> Self:
        """Returns another build, in which some of `sources` have these texts."""

    @abstractmethod
    def as_saved(self, file: str) -> bytes:
        """Returns one of `sources` as it was handed in, or nothing if a notebook wrote it."""

    @abstractmethod
    def mutants(
        self, functions: Sequence[str], variables: Sequence[str] = (), prints: bool = False
    ) -> list[Mutant]:
        """Lists distinct mutants, in the order of their lines, for checks on these names.

        Top-level code is mutated if `PROGRAM` is among the functions or a variable depends on it.
        With `prints`, so is what functions print.
        """

    @abstractmethod
    def hollower(self, load_seconds: float) -> Hollower:
        """Returns the maker of copies that do nothing, each of which may take so long to load."""


class StepLimit(NamedTuple):
    """Ends the process after `most` lines of the work. The log gets a line for each `unit`."""

    most: int
    unit: int


Instrument = Literal["calls", "scripts", "last call"] | StepLimit
"""What is logged while tests run on the work.

- `calls`: each distinct use of a top-level name, for `authoring/audit/tested_calls.py`.
- `scripts`: every call in order, with the objects that they share, for `locating/scripts.py`.
- `last call`: the steps of the latest call, for `locating/tracing.py`.
"""


class Tracer(Editor):
    does = "follow the work a line at a time"

    @abstractmethod
    def start_trials(self, limits: ResolvedLimits, is_program: bool) -> Worker:
        """Starts a worker that runs edited units, and speaks as `locating/trials.py` does."""

    @abstractmethod
    def instrumented(self, instrument: Instrument, log: str, sandbox: Sandbox) -> Build:
        """Returns another build, in that sandbox, whose workers write a file called `log`."""

    @abstractmethod
    def return_at(self, place: Place) -> int | None:
        """Returns the first line of the `return` statement that the place is in, if any."""

    @property
    @abstractmethod
    def reaches_outside(self) -> bool:
        """Returns True if the work might use files or the network, so that edits could do harm."""
