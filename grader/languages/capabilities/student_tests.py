"""Running a student's tests on versions of the reference, and measuring what they cover."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Literal, NamedTuple

from grader.core.results.model import Place
from grader.languages.api import Assignment, Build
from grader.languages.capabilities.base import Capability
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.sandbox import Sandbox

Files = Mapping[str, bytes]
Ending = Literal["passed", "failed", "skipped", "stopped", "pried"]
"""`stopped` ended the process. `pried` reached for the version's code, and not for its answers."""


class Definition(NamedTuple):
    """A function or a method, as its source has it."""

    name: str
    """`f`, or `Class.f`."""
    line: int
    meaning: str
    """Equal for two that differ only in layout and comments."""
    asserts: bool
    uses: frozenset[str]
    """The names in it, through which it may reach another that asserts."""


class Unreadable(Exception):
    """A file that is not valid source."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class TestFiles(NamedTuple):
    targets: tuple[str, ...]
    files: Files
    """The targets, and whatever else the student handed in beside them."""
    copies: tuple[str, ...] = ()
    """The files that are the student's own code for the scheme's `file`."""


class RunSettings(NamedTuple):
    limits: ResolvedLimits
    """`seconds` is for all of the tests together."""
    left_out: Set[str] = frozenset()
    seed: int = 0
    """For the language's own random generator."""
    salt: int = 0
    """Varies whatever could tell versions apart and cannot be made equal, such as addresses."""


class Verdicts(NamedTuple):
    """Ids are `file::Class::name[number]`. A test may have made them up, so none is ever shown."""

    found: Sequence[str]
    ended: Mapping[str, Ending]
    not_loaded: Set[str]
    seconds: float = 0


class Gap(NamedTuple):
    """Lines that no test runs, or a branch that none takes."""

    place: Place
    last_line: int
    is_branch: bool = False
    """Then `last_line` is the line that it never goes on to, or 0 for leaving the function."""


class OwnRun(NamedTuple):
    """The tests on the student's own code. That worker holds no secret, so all may be shown."""

    verdicts: Verdicts
    labels: Mapping[str, str]
    """Each test's name with its parameters, by id."""
    reached: int
    reachable: int
    """These two count lines and branches together."""
    gaps: Sequence[Gap]


class Bench(ABC):
    """Runs tests on versions that they can tell apart only by what each does."""

    def __init__(self, versions: Sequence[Files], assignment: Assignment, sandbox: Sandbox) -> None:
        """The first version is the reference. In a student's bundle it has no files."""
        self.versions, self.assignment, self.sandbox = versions, assignment, sandbox

    @staticmethod
    @abstractmethod
    def definitions(data: bytes) -> list[Definition]:
        """Lists a file's functions and methods. Raises `Unreadable`."""

    @staticmethod
    @abstractmethod
    def looks_like_tests(path: str) -> bool:
        """Returns True for a name that the language's users give to a file of tests."""

    @abstractmethod
    def run(
        self, version: int, tests: TestFiles, settings: RunSettings, is_last: Callable[[str], bool]
    ) -> Verdicts:
        """May end at a test that is `stopped`, or at a failed one for which `is_last` is true."""

    def can_load(self, version: int, limits: ResolvedLimits) -> bool:
        """Returns False if tests could not even import a version that builds."""
        return True

    def measure(self, work: Build, tests: TestFiles, settings: RunSettings) -> OwnRun | None:
        """Runs the tests on the student's own code. Returns None without `Coverage`."""
        return None


class StudentTests(Capability):
    does = "run a student's tests on wrong versions"

    @classmethod
    @abstractmethod
    def bench_type(cls) -> type[Bench]: ...


class Coverage(StudentTests):
    """The language's `Bench` has a `measure` of its own."""

    does = "measure what tests cover"
