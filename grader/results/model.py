"""The result of one check, one submission and one class.

Marks are exact decimal fractions, so the numbers that a reader sees add up to the total.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from hashlib import sha256
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from grader.results.origin import Origin, Person
from grader.results.picture import Picture

FORMAT = 1

CheckStatus = Literal["passed", "partial", "failed", "skipped", "grader_error"]
Cause = Literal["answer", "exception", "limit", "test", "missing", "rule"]


class Place(Struct, frozen=True, omit_defaults=True):
    """A line of the student's own code."""

    file: str
    line: int
    function: str = ""


class Failure(Struct, frozen=True, omit_defaults=True):
    """Why marks were lost. Every field is text that is safe to print."""

    cause: Cause
    summary: str
    call: str = ""
    stdin: str | None = None
    expected: str = ""
    returned: str = ""
    raised: str = ""
    printed: str = ""
    diff: str = ""
    limit: str = ""
    places: tuple[Place, ...] = ()
    """Outermost first, as in a traceback."""
    picture: Picture | None = None


class CheckResult(Struct, frozen=True, omit_defaults=True):
    id: str
    status: CheckStatus
    score: Decimal
    max_score: Decimal
    message: str
    title: str = ""
    hidden: bool = False
    hint: str = ""
    failure: Failure | None = None
    cases: int = 0
    cases_passed: int | bool = 0
    """Stored files have `true` for a check that has only rules. It is read as 1."""
    fingerprint: str = ""
    """Equal for submissions that are wrong in the same way on the same cases."""
    misconception: str = ""
    flags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "cases_passed", int(self.cases_passed))

    @property
    def group(self) -> str:
        """A name shared by all who are wrong in this way. It owes nothing to the classmates."""
        if not self.failure:
            return ""
        way = self.fingerprint
        if way in ("", "rule"):
            way = re.sub(r"line \d+", "", self.failure.summary)
        return f"group-{sha256(ascii((self.id, way)).encode()).hexdigest()[:8]}"

    def for_student(self) -> "CheckResult":
        """A hidden check keeps its marks and its hint, and loses all that depends on its inputs."""
        shown = replace(self, flags=(), fingerprint="")
        if self.status == "grader_error":
            return replace(shown, message="The grader could not run this check.")
        if not self.hidden or not self.failure or self.failure.cause in ("missing", "rule"):
            return shown
        message = "This check is hidden, so its inputs are not shown."
        if self.failure.limit:
            message += f" Your code went over the {self.failure.limit} limit."
        return replace(shown, message=message, failure=None, cases=0, cases_passed=0)


class Repair(Struct, frozen=True, omit_defaults=True):
    """Something done to a submission so that it could be marked."""

    kind: Literal["file", "encoding", "syntax", "top-level"]
    message: str
    place: Place | None = None


class Adjustment(Struct, frozen=True, omit_defaults=True):
    """A part of the total that is not a check."""

    kind: str
    """`repairs`, `manual`, `late` or `override`."""
    reason: str
    change: Decimal
    id: str = ""
    """The manual criterion, or the check that is overridden."""


class SubmissionResult(Struct, frozen=True, omit_defaults=True):
    id: str
    status: Literal["graded", "not_graded"]
    score: Decimal | None
    """The final mark. None if it is not graded, or if staff have yet to give a part of it."""
    flags: tuple[str, ...]
    report: str | None
    checks: tuple[CheckResult, ...]
    reason: str = ""
    """Why it is `not_graded`."""
    repairs: tuple[Repair, ...] = ()
    adjustments: tuple[Adjustment, ...] = ()
    sources: dict[str, str] = {}
    digest: str = ""
    """Of the files as they were handed in."""
    origin: Origin | None = None
    language: str = ""
    automatic: Decimal | None = None
    """The sum of the checks, once `grade` has applied what staff decided."""
    awaiting: tuple[str, ...] = ()
    """The columns of adjustments.csv that staff must fill in before there is a final mark."""
    comments: tuple[str, ...] = ()
    """From staff, for the student."""
    adjusted_version: str = ""
    """The `version` that staff had before them when they decided."""

    @property
    def version(self) -> str:
        """Starts with a letter, so that a spreadsheet leaves it alone."""
        return f"v{self.digest[:7]}"

    @property
    def name(self) -> str:
        origin = self.origin or Origin()
        return origin.group or ", ".join(person.name for person in origin.people if person.name)

    @property
    def label(self) -> str:
        """An LMS's id alone tells a reader nothing, and a name alone may be two people's."""
        return self.id if self.name in self.id else f"{self.name} ({self.id})"

    def for_student(self) -> "SubmissionResult":
        checks = tuple(check.for_student() for check in self.checks)
        broken = any(check.status == "grader_error" for check in checks)
        reason = "The grader could not run every check." if broken else self.reason
        origin = self.origin and replace(self.origin, flags=())
        return replace(self, checks=checks, flags=(), reason=reason, origin=origin)


class CheckInfo(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    max_score: Decimal
    hidden: bool
    cases_digest: str
    limits: dict[str, float] = {}
    """As they were enforced."""
    basis: dict[str, str] = {}
    """A hash of each thing that the check's marks depend on."""


class CriterionInfo(Struct, frozen=True):
    id: str
    title: str
    max_score: Decimal


class Move(Struct, frozen=True):
    """A mark that differs from that of the last finished run."""

    id: str
    label: str
    before: str
    after: str
    """Each is a number, a number `so far`, `not graded` or `absent`."""
    why: str


class Results(Struct, frozen=True):
    format: int
    title: str
    max_score: Decimal
    grader: str
    isolation: str
    checks: tuple[CheckInfo, ...]
    submissions: tuple[SubmissionResult, ...]
    missing: tuple[Person, ...] = ()
    """Those on the roster who handed in nothing. They have no mark, which is not a zero."""
    unassigned: tuple[str, ...] = ()
    """Files in the download that belong to no submission."""
    manual: tuple[CriterionInfo, ...] = ()
    notices: tuple[str, ...] = ()
    """What staff should know that concerns no single submission."""
    moves: tuple[Move, ...] = ()
    versions: dict[str, str] = {}
    """Of the grader and of each language."""
    files: dict[str, str] = {}
    """The SHA-256 of the scheme and of each staff file, by its path from the scheme."""
    adjustments_digest: str = ""
    """The SHA-256 of the adjustments file that was applied."""


def not_graded(submission_id: str, reason: str) -> SubmissionResult:
    return SubmissionResult(submission_id, "not_graded", None, (reason,), None, (), reason)


def total(marks: Iterable[Decimal]) -> Decimal:
    return tidy(sum(marks, Decimal(0)))


def tidy(marks: Decimal) -> Decimal:
    """The same number, written without trailing zeros or an exponent."""
    return Decimal(f"{marks.normalize():f}") if marks else Decimal(0)
