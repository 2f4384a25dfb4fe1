"""What a suite's worker is sent, and what it reports. The student may have written any report."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from grader.languages.protocol.worker import Raised
from grader.languages.suites.frozen import PlannedTest


class Request(Struct, frozen=True):
    runner: str
    targets: tuple[str, ...]
    found: tuple[str, ...]
    """The tests that the reference has. In a survey or an unplanned suite, none is known."""
    left_out: list[str]
    """Tests, or whole files, that an earlier worker has dealt with."""
    file: str
    student_files: list[str]
    modules: dict[str, str]
    """For those of them that the loader knows, the name that it knows each by."""
    course_files: list[str]
    folders: list[str]
    """To be made, since some may be empty."""
    settings: str
    ignore_addopts: bool
    plugins: tuple[str, ...]
    docstrings: dict[str, str]
    imports: tuple[str, ...]
    survey: bool
    """Describe the tests, and ask for the files that they reach for."""
    watch_equality: bool
    finds_files: bool
    """Only ask pytest which files it would collect from the targets, which are folders."""


class Problem(Struct, frozen=True):
    """Why a test did not pass."""

    raised: Raised | None = None
    skipped: str | None = None
    test_line: tuple[str, int] | None = None
    """The last line of the course's own code that was reached."""
    compared: list[str] = []
    for_equality: bool = False
    """Whether the two that were `compared` should have been equal."""
    part: str = ""
    """Which subtest it was."""
    example: str = ""
    want: str = ""
    got: str = ""
    """These three are a doctest's."""


class TestReport(Struct, frozen=True):
    test: str
    problem: Problem | None
    score: Annotated[float, Meta(ge=-1e9, le=1e9)] | None = None
    """What the test gave itself with gradescope-utils' `set_score`."""
    printed: str = ""
    output_size: int = 0
    skips: int = 0
    functions: list[str] = []
    wildcards: list[str] = []


class Collected(Struct, frozen=True):
    tests: list[PlannedTest]
    needs_pytest: bool
    plugins: list[str]
    """The modules of the installed plugins that pytest has loaded."""


Want = tuple[
    str,
    Literal[
        "file",
        "database",
        "module",
        "listing",
        "text",
        "run",
        "output",
        "change",
        "process",
        "network",
    ],
]
"""What a survey has reached for, and how.

`text` is a module that a test reads, and `run` one that a program loads. `output` and `change` are
files that are written. `process` and `network` are attempts at what the sandbox refuses.
"""


class Spawn(Struct, frozen=True):
    """A test starts a Python command."""

    program: dict[str, Any]
    """Passed on to the new worker as it is."""
    files: dict[str, str]
    """The test's folder, in hexadecimal."""


class Resume(Struct, frozen=True):
    """A test waits for its command, having written some more input."""

    child: int
    typed: str
    is_last: bool
    timeout: float | None
    kill: bool


class Turn(Struct, frozen=True):
    """What a command did before it ended, or else stopped for more input."""

    output: tuple[str, str] = ("", "")
    status: int | None = None
    changes: dict[str, str | None] = {}
    timed_out: bool = False


class ChildEvent(Struct, frozen=True):
    turn: Turn | None = None
    want: Want | None = None


class Event(Struct, frozen=True):
    """One message, with one field set. Only `end`, `want`, `spawn` and `resume` are answered."""

    loading: str | None = None
    """A test file, or the empty name for what all of them need."""
    not_loaded: tuple[str, Problem] | None = None
    importing: Literal["to load", "in a test"] | None = None
    imported: Literal["", "syntax", "other"] | None = None
    """The kind of error that ended the import of the student's module, if any did."""
    collected: Collected | None = None
    start: str | None = None
    end: TestReport | None = None
    reach: str | None = None
    """Something that a guard noticed."""
    want: Want | None = None
    spawn: Spawn | None = None
    resume: Resume | None = None
    done: list[str] | None = None
    """In a survey, it lists the top-level modules that were imported."""
