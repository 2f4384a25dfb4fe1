"""What a suite's worker is sent, and what it reports. The student may have written any report."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from grader.checks.suites.frozen import PlannedTest, Runner
from grader.languages.worker import Raised


class Request(Struct, frozen=True):
    runner: Runner
    targets: tuple[str, ...]
    left_out: list[str]
    """Tests, or whole files, that an earlier worker has dealt with."""
    file: str
    student_files: list[str]
    course_files: list[str]
    settings: str
    ignore_addopts: bool
    plugins: tuple[str, ...]
    docstrings: dict[str, str]
    imports: tuple[str, ...]
    survey: bool
    """Describe the tests, and ask for the files that they reach for."""
    watch_equality: bool


class Problem(Struct, frozen=True):
    """Why a test did not pass."""

    raised: Raised | None = None
    skipped: str | None = None
    test_line: tuple[str, int] | None = None
    """The last line of the course's own code that was reached."""
    compared: list[str] = []
    part: str = ""
    """Which subtest it was."""
    example: str = ""
    want: str = ""
    got: str = ""
    """These three are a doctest's."""


class Outcome(Struct, frozen=True):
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
    end: Outcome | None = None
    reach: str | None = None
    """Something that a guard noticed."""
    want: tuple[str, Literal["file", "module", "listing"]] | None = None
    done: list[str] | None = None
    """In a survey, it lists the top-level modules that were imported."""
