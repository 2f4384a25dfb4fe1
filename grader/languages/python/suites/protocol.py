"""What a suite's worker is sent, and what it reports. The student may have written any report."""

from typing import Annotated, Literal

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
    runs_work_first: bool
    """The tests never import the notebook, and read the files that it writes."""
    finds_files: bool
    """Only ask pytest which files it would collect from the targets, which are folders."""
    own_clock: str
    """If time limits are to ignore load, the file that `worker/own_clock.py` needs."""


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
        "named",
        "network",
    ],
]
"""What a survey has reached for, and how.

`text` is a module that a test reads, and `run` one that a program loads. `output` and `change` are
files that are written. `named` is a word of a command, and `network` another machine.
"""


class Event(Struct, frozen=True):
    """One message, with one field set. Only `end` and `want` are answered."""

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
    children_want: list[Want] = []
    done: list[str] | None = None
    """In a survey, it lists the top-level modules that were imported."""
