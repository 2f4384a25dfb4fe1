"""The few things that marking asks of a language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Protocol

from grader.languages.worker import Worker
from grader.results.model import Place, Repair
from grader.sandbox.channel import Bounds
from grader.sandbox.sandbox import Sandbox
from grader.scheme.model import Scheme


@dataclass(frozen=True)
class Submission:
    """One student's files, held in memory under relative `/` paths."""

    id: str
    files: Mapping[str, bytes]
    flags: tuple[str, ...] = ()
    """What staff should know about how it was read."""
    problem: str = ""
    """Why it cannot be marked, if it could not be read whole."""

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
    load_seconds: float = Bounds.seconds
    whole_program: bool = False
    """Some check runs it as a program, so top-level code is the task and no accident."""


@dataclass(frozen=True)
class Violation:
    message: str
    place: Place | None = None


class NothingToMark(Exception):
    """The student's own doing, such as no code at all. Every check fails with this message."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.place = place


class Program(Protocol):
    """A submission that is ready to run."""

    @property
    def sources(self) -> Mapping[str, str]:
        """The text of each file, for the report."""

    @property
    def repairs(self) -> Sequence[Repair]:
        """What has been done so far to make it run."""

    def start(self, bounds: Bounds, load: bool = True) -> Worker:
        """A fresh worker. `load` is False when only whole programs will be run in it."""

    def locate(self, function: str) -> Place | None:
        """Where the function is defined."""

    def inspect(
        self, function: str, forbid: Sequence[str], require: Sequence[str]
    ) -> list[Violation]:
        """The rules that the function, or a helper that it reaches, breaks."""


class Language(Protocol):
    name: str

    def describe(self) -> str:
        """What this machine has, for `grader doctor`."""

    def claim(self, submission: Submission, assignment: Assignment) -> int:
        """How sure it is that the submission is in this language; 0 for not at all."""

    def prepare(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Program:
        """Raises `NothingToMark`, or `GraderError` if no fair mark can be given."""
