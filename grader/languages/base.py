"""The few things that marking asks of a language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Literal, Protocol

from grader.core.results.model import Failure, Place, Repair
from grader.core.values.show import PYTHON, Notation
from grader.languages.protocol.worker import Worker
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.sandbox import Sandbox
from grader.scheme.model import Scheme
from grader.scheme.section import Section


@dataclass(frozen=True)
class Submission:
    """One student's files, held in memory under relative `/` paths."""

    id: str
    files: Mapping[str, bytes]
    flags: tuple[str, ...] = ()
    """What staff should know about how it was read."""
    problem: str = ""
    """Why it cannot be marked, if it could not be read whole."""
    unread: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)
    """Each file that had to be left out, and why. The rest may still be marked."""

    @cached_property
    def digest(self) -> str:
        hashes = [(name, sha256(self.files[name]).hexdigest()) for name in sorted(self.files)]
        return sha256(ascii((hashes, self.flags, self.problem)).encode()).hexdigest()


@dataclass(frozen=True)
class Assignment:
    """What a language needs to know in order to find and load a student's work."""

    scheme: Scheme
    folder: Path
    """What the scheme's paths are relative to."""
    functions: frozenset[str] = frozenset()
    """Those that the checks are known to call."""
    provided: Mapping[str, bytes] = field(default_factory=dict)
    starter: str = ""
    load_seconds: float = ResolvedLimits.seconds
    whole_program: bool = False
    """Some check runs it as a program, so top-level code is the task and no accident."""
    has_tests: bool = False
    """Staff's tests may ask for other names than `functions`, on paths the reference never took."""
    modules: frozenset[str] = frozenset()
    """Those that the types of the checks' arguments come from, which the work may not import."""


@dataclass(frozen=True)
class Violation:
    message: str
    mistake: str
    """See `Failure.mistake`."""
    place: Place | None = None
    certain: bool = True
    """If not, it is shown to staff and costs no marks."""


class NothingToMark(Exception):
    """The student's own doing, such as no code at all. Every check fails with this message."""

    def __init__(self, message: str, mistake: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.mistake, self.place = mistake, place


class Program(Protocol):
    """A submission that is ready to run."""

    @property
    def sources(self) -> Mapping[str, str]:
        """Returns the text of each file, for the report."""

    @property
    def repairs(self) -> Sequence[Repair]:
        """Lists what has been done so far to make it run."""

    @property
    def flags(self) -> Sequence[str]:
        """Lists what staff should know about the source, which costs no marks."""

    def start(self, bounds: ResolvedLimits, load: bool = True) -> Worker:
        """Starts a worker. `load` is False when only whole programs will be run in it."""

    def locate(self, function: str) -> Place | None:
        """Finds where the function is defined."""

    def inspect(
        self, function: str, forbid: Sequence[str], require: Sequence[str]
    ) -> list[Violation]:
        """Lists the rules that the function, or a helper that it reaches, breaks."""


Chance = Literal["none", "seeded", "unseeded"]
"""What it draws on: nothing, a generator that the worker seeds, or such as the clock."""


class Observable(ABC):
    """A program whose runs can be watched and varied. A language need not offer it."""

    @property
    @abstractmethod
    def chance(self) -> Chance: ...

    @property
    @abstractmethod
    def is_stateless(self) -> bool:
        """Tells whether a used worker is sure to answer as a fresh one would."""

    @property
    @abstractmethod
    def keeps_no_cache(self) -> bool:
        """Tells whether each call is sure to work out its answer afresh."""

    @abstractmethod
    def with_seed(self, seed: int) -> Program:
        """Returns the same program, with other luck."""

    @abstractmethod
    def with_dice_reading(self, reading: tuple[int, ...]) -> Program:
        """Returns the same program, for which fixed dice are numbered or dealt another way."""

    @abstractmethod
    def start_watched(self, bounds: ResolvedLimits) -> tuple[Worker, str]:
        """Starts a worker that notes what runs. Also names the function that reports it."""

    @abstractmethod
    def inspect_watching(
        self,
        function: str,
        forbid: Sequence[str],
        require: Sequence[str],
        watch: Callable[[], object],
    ) -> list[Violation]:
        """Does as `inspect`. In doubt it calls `watch`, which gives that report or None."""


class Notated(ABC):
    """A program whose student reads values otherwise than as Python writes them."""

    @abstractmethod
    def notation(self, function: str) -> Notation:
        """Returns how the function's calls and results are written."""


def notation_of(function: str, program: Program) -> Notation:
    return program.notation(function) if isinstance(program, Notated) else PYTHON


class Language(Protocol):
    name: str
    key: str
    """Its name in lower case, which heads its section of a scheme."""
    lexer: str
    """Its name in Pygments."""
    suffixes: tuple[str, ...]
    """Of its source files, with the dot."""
    options: type[Section] | None
    """What its section of a scheme may say."""
    libraries: tuple[str, ...]
    """The modules that it imports and that a student's bundle does not have."""

    def version(self) -> str:
        """Describes this machine's toolchain. Raises `GraderError` if there is none."""

    def is_code(self, path: str) -> bool:
        """Tells by its name whether a file is source code in this language."""

    def has_work(self, submission: Submission, assignment: Assignment) -> bool:
        """Tells whether the student has any file in it. Everyone is asked, so it must be quick."""

    def work(self, submission: Submission, assignment: Assignment) -> list[set[str]]:
        """Lists, for each file that the student has worked on, the functions written in it."""

    def prepare(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Program:
        """Finds and compiles the work. Raises `NothingToMark`, or else `GraderError`."""

    def how_to_repeat(self, failure: Failure, path: str) -> str:
        """Returns a line that tells the student how to repeat a failing call, or nothing."""
