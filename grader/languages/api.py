"""What marking asks of a language: to build the work. `capabilities` has what it may also offer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import ClassVar, Literal

from msgspec import Struct

from grader.core.results.model import Failure, Place, Repair
from grader.core.values.show import PYTHON, Notation
from grader.languages.reader import Reader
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
    """What a language needs to know in order to find and build a student's work."""

    scheme: Scheme
    folder: Path
    """What the scheme's paths are relative to."""
    functions: frozenset[str] = frozenset()
    """The functions that the checks are known to call."""
    provided: Mapping[str, bytes] = field(default_factory=dict)
    starter: str = ""
    load_seconds: float = ResolvedLimits.seconds
    whole_program: bool = False
    """Some check runs the work as a program, so top-level code is the task and no accident."""
    has_tests: bool = False
    """Staff's tests may ask for other names than `functions`, on paths the reference never took."""
    modules: frozenset[str] = frozenset()
    """The modules that define the types of the checks' arguments, which the work may not import."""
    language: "Language" = field(kw_only=True)
    """That of the scheme's `file`, its starter and its reference."""

    @property
    def reference_path(self) -> Path:
        return self.folder / self.scheme.reference


class StartOptions(Struct, frozen=True, omit_defaults=True):
    """How one worker differs from the usual. A language ignores what it does not offer."""

    cell: str | None = None
    """A notebook is loaded no further than the cell of this name."""
    added_cells: bool = False
    """That cell takes in any that the student has added after it."""
    seed: int = 0
    dice_reading: tuple[int, ...] = ()
    """Another way to number or deal fixed dice; see `protocol/dice.py`."""


USUAL = StartOptions()


class NothingToMark(Exception):
    """The student's own doing, such as no code at all. Every check fails with this message."""

    def __init__(
        self,
        message: str,
        mistake: str,
        place: Place | None = None,
        sources: Mapping[str, str] | None = None,
    ) -> None:
        """`sources` is the work, if it was found, for the report to show."""
        super().__init__(message)
        self.sources = dict(sources or {})
        self.mistake, self.place = mistake, place


Chance = Literal["none", "seeded", "unseeded"]
"""What work draws on: nothing, a generator that the worker seeds, or such as the clock."""


class Build(ABC):
    """Work that is ready to run. Its class also extends each capability that it offers.

    Only `sources` is required. The rest improves the feedback, and has safe defaults.
    """

    language: ClassVar[str] = "this language"

    @property
    @abstractmethod
    def sources(self) -> Mapping[str, str]:
        """Returns the text of each of the student's files, for the report."""

    @property
    def repairs(self) -> Sequence[Repair]:
        """Lists what has been done so far to make the work run."""
        return ()

    @property
    def flags(self) -> Sequence[str]:
        """Lists what staff should know about the source, which costs no marks."""
        return ()

    @property
    def chance(self) -> Chance:
        """Says what the work is known to draw on. If anything, a check is run again for luck."""
        return "none"

    @property
    def is_stateless(self) -> bool:
        """Returns True if a used worker is sure to answer as a fresh one would."""
        return False

    def close(self) -> None:  # noqa: B027
        """Ends whatever is kept loaded between checks. The build can still be used afterwards."""

    def locate(self, function: str) -> Place | None:
        """Finds where the function is defined."""
        return None

    def locate_variable(self, name: str, options: StartOptions) -> Place | None:
        """Finds the last statement, of those that are loaded, to set or change the variable."""
        return self.locate(name)

    def notation(self, function: str) -> Notation:
        """Returns how the function's calls and results are written for the student."""
        return PYTHON

    def explain_missing_display(self, failure: Failure) -> Failure | None:
        """Returns the failure reworded, if its cause is that marking has no screen."""
        return None

    def place(self, file: str, line: int, function: str = "") -> Place:
        """Returns the place of a line of `sources`, with its cell if it is in a notebook."""
        return Place(file, line, function)

    @property
    def has_notebook(self) -> bool:
        return False

    def lacks_cell(self, name: str) -> bool:
        """Returns True if the work is a notebook in which no cell goes by the name."""
        return False

    def has_added_cells(self, name: str) -> bool:
        """Returns True if the student has added cells that follow on from the named one."""
        return False


class Language(ABC):
    name: str
    suffixes: tuple[str, ...]
    """The extensions of its source files, with the dot."""
    section: ClassVar[str] = ""
    options: ClassVar[type[Section] | None] = None
    """The key of its section of a scheme, and what that may say."""
    packages: tuple[str, ...] = ()
    """The Debian packages that a Gradescope image needs for it."""
    libraries: ClassVar[tuple[str, ...]] = ()
    """The Python modules that its support imports, and that a student's bundle does not have."""
    accepted_for: ClassVar[tuple[str, ...]] = ()
    """The other languages whose assignments may be handed in in this one."""
    worker_entry: ClassVar[str] = ""
    """The module that its workers begin in, if they are Python's."""

    @abstractmethod
    def version(self) -> str:
        """Describes this machine's toolchain. Raises `GraderError` if there is none."""

    @abstractmethod
    def build(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Build:
        """Finds and compiles the work. Raises `NothingToMark`, or else `GraderError`."""

    @property
    def key(self) -> str:
        """Returns the name that Pygments knows it by."""
        return self.name.lower()

    @property
    def to_install(self) -> str:
        """Returns what students must have, besides Python, to check their own work."""
        return "" if self.name == "Python" else self.name

    @property
    def build_type(self) -> type[Build]:
        """Returns the class of its builds, which says what the language offers."""
        from grader.languages.executable import Executable

        return Executable

    @property
    def reader(self) -> Reader:
        return Reader(self.key)

    def is_code(self, path: str) -> bool:
        return path.lower().endswith(self.suffixes)

    def is_entry_point(self, source: str) -> bool:
        """Returns True if a program is known to start in this file."""
        return False

    def has_python_tests(self, scheme: Scheme) -> bool:
        """Returns True if the scheme's suites are in Python, though the work is not."""
        return False

    def files_to_provide(self, scheme: Scheme) -> list[str]:
        """Lists the course's files that its section names. They join those under `provide`."""
        return []

    def has_work(self, submission: Submission, assignment: Assignment) -> bool:
        """Returns True if the student has any file in the language. It must be quick."""
        return any(map(self.is_code, submission.files))

    def work(self, submission: Submission, assignment: Assignment) -> list[set[str]]:
        """Lists, for each file that the student has worked on, the functions written in it."""
        return [set() for path in submission.files if self.is_code(path)]

    def how_to_repeat(self, failure: Failure, path: str) -> str:
        """Returns a line that tells the student how to repeat a failing call, or nothing."""
        return ""

    def knows_rule(self, rule: str, reference: Build, assignment: Assignment) -> bool:
        """Returns True if `forbid` or `require` could find the name in work in this language."""
        return False

    def closest_rule(self, rule: str, reference: Build, assignment: Assignment) -> str | None:
        """Suggests what was meant by a rule that no language knows."""
        return None
