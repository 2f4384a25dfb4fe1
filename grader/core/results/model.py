"""The result of one check, one submission and one class.

Marks are exact decimal fractions, so the numbers that a reader sees add up to the total.
"""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from grader.core.results import notes
from grader.core.results.dialogue import Dialogue
from grader.core.results.groups import group_id, group_id_from_wording
from grader.core.results.origin import Origin, Person
from grader.core.results.picture import Picture
from grader.core.results.staff_feedback import AppliedItem, PlacedComment, Spot
from grader.core.values.difference import Difference
from grader.core.values.table_view import Tables

FORMAT = 1
IDENTITY = "identity"
"""What a total is `awaiting` while it is in doubt whose some decisions are."""
CONFIRMATION = "confirmation"
"""What it awaits while a mark from staff is for older work, or a check that has gone."""
EXTRA = " (extra credit)"

CheckStatus = Literal["passed", "partial", "failed", "skipped", "grader_error"]
Cause = Literal["answer", "exception", "limit", "test", "missing", "rule"]


class Place(Struct, frozen=True, omit_defaults=True):
    """A line of the student's own code."""

    file: str
    line: int
    function: str = ""
    cell: int = 0
    cell_line: int = 0
    """In a notebook, where the student sees it. `line` counts through the cells as one text."""

    @property
    def label(self) -> str:
        return f"cell {self.cell}, line {self.cell_line}" if self.cell else f"line {self.line}"

    @property
    def where(self) -> str:
        """Returns the words that place it in a sentence."""
        return f"in {self.label}" if self.cell else f"on {self.label}"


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
    error_type: str = ""
    """The class of the exception in `raised`."""
    self_evident: bool = False
    """The summary says no more than `expected` and `returned` do."""
    mistake: str = ""
    """What went wrong, with no wording or line number, so that it can name a group."""
    test_code: str = ""
    """The statement of a suite's test that failed."""
    compared: tuple[str, ...] = ()
    """The two values in its assertion, left first. Either may be the student's."""
    difference: Difference | None = None
    """Where the two that were `compared`, or else `expected` and `returned`, first differ."""
    is_variable: bool = False
    """`call` is the name of a variable, and `returned` its value."""
    tables: Tables | None = None
    """Shown in place of `expected` and `returned`, where the difference lies in a table."""
    has_other_answers: bool = False
    """`expected` is only one of the answers that a validator accepts."""
    variant: str = ""
    """What tells it from other mistakes that get the same cases wrong in the same way."""
    command: str = ""
    """The program and its arguments, quoted as for a POSIX shell."""
    files: tuple[tuple[str, str], ...] = ()
    """The name and the start of each file that the run was given."""
    dice: str = ""
    file: str = ""
    """In a project, the source that the check is on."""
    dialogues: tuple[Dialogue, ...] = ()
    """The screen, and any file that is wrong. They say all that `diff` does."""

    @property
    def never_ran(self) -> bool:
        """Tells whether the function is unwritten, or does not compile."""
        return self.error_type in ("NotImplementedError", "SyntaxError", "CompileError")


class TestResult(Struct, frozen=True, omit_defaults=True):
    """One test of a `suite` or `doctests` check."""

    id: str
    title: str = ""
    failure: Failure | None = None
    score: Decimal | None = None
    max_score: Decimal | None = None
    """These two are in the tests' own points, where they have weights."""
    visibility: str = "visible"
    """As on Gradescope: `visible`, `hidden`, `after_due_date` or `after_published`."""
    message_instead: str = ""
    """What the student is told in place of the failure, if the test hides its errors."""

    @property
    def label(self) -> str:
        """Returns its title, or else its name without its file."""
        return self.title or self.id.partition(".py::")[2] or self.id

    @property
    def is_open(self) -> bool:
        """Tells whether its student may see why it failed."""
        return self.visibility == "visible" and not self.message_instead


class Fix(Struct, frozen=True, omit_defaults=True):
    """A small edit that makes a failed check pass."""

    file: str
    lines: tuple[int, ...]
    """The student's own. For a line that is added, it is one beside it."""
    diff: str = ""
    """A unified diff of the file, for staff alone."""
    in_cells: tuple[Place, ...] = ()
    """The same lines, if they are a notebook's."""

    @property
    def places(self) -> tuple[Place, ...]:
        return self.in_cells or tuple(Place(self.file, line) for line in self.lines)

    @property
    def note(self) -> str:
        return notes.look_at([place.label for place in self.places])


class Step(Struct, frozen=True, omit_defaults=True):
    """One line of the student's, as it ran."""

    place: Place
    changed: tuple[tuple[str, str], ...] = ()
    """Each variable that it gave a new value, and that value."""
    printed: str = ""
    returned: str = ""
    raised: str = ""
    depth: int = 0
    """How many of the student's calls it is inside, besides the first."""
    skipped_before: int = 0
    """How many steps are left out between the one before and this."""


class Trace(Struct, frozen=True, omit_defaults=True):
    """The smallest failing call, a line at a time."""

    steps: tuple[Step, ...]
    place: Place | None = None
    summary: str = ""
    """These two name the `return` or the `print` that gave the wrong answer."""
    is_cut_short: bool = False
    """The call was still running when the last step was taken."""
    test: str = ""
    """The test of a suite whose last call it is."""


class Finding(Struct, frozen=True, omit_defaults=True):
    """One of many things that a check has to say, such as a linter's complaint."""

    message: str
    place: Place | None = None
    rule: str = ""
    cost: Decimal | None = None
    """The marks that it takes off, if it has a price of its own."""

    @property
    def text(self) -> str:
        cost = f" (−{self.cost})" if self.cost else ""
        return f"{self.rule} {self.message}{cost}".lstrip()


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
    former_groups: tuple[str, ...] = ()
    """What earlier graders called its group. Comments to those names still reach it."""
    tests: tuple[TestResult, ...] = ()
    followed_through: tuple[str, ...] = ()
    """The reference's helpers that were lent, if that earned the mark."""
    may_follow_through: tuple[str, ...] = ()
    """Those that the staff's run would lend, and a bundle cannot."""
    fix: Fix | None = None
    trace: Trace | None = None
    findings: tuple[Finding, ...] = ()
    extra: bool = False
    """Its marks add to the score, and not to the maximum."""

    def __post_init__(self) -> None:
        force_setattr(self, "cases_passed", int(self.cases_passed))

    @property
    def label(self) -> str:
        return f"{self.title or self.id}{EXTRA if self.extra else ''}"

    @property
    def group(self) -> str:
        """Names the group of all who are wrong in this way. It owes nothing to classmates."""
        if not self.failure:
            return ""
        if self.fingerprint not in ("", "rule"):
            return group_id(self.id, self.fingerprint + self.failure.variant)
        if self.failure.mistake:
            return group_id(self.id, self.failure.mistake)
        return group_id_from_wording(self.id, self.failure.summary)

    @property
    def place(self) -> Place | None:
        """Returns the student's line on which it failed."""
        return self.failure.places[-1] if self.failure and self.failure.places else None

    @property
    def follow_through_note(self) -> str:
        """Says how its mark depends on a helper, or may do so in the staff's run."""
        if self.followed_through:
            return notes.followed_through(self.followed_through, self.status == "passed")
        return notes.may_follow_through(self.may_follow_through) if self.may_follow_through else ""

    @property
    def hides_its_case(self) -> bool:
        """Tells whether its failure would give away the inputs of a hidden check."""
        return bool(self.hidden and self.failure and self.failure.cause not in ("missing", "rule"))


class Repair(Struct, frozen=True, omit_defaults=True):
    """Something done to a submission so that it could be marked."""

    kind: Literal["file", "encoding", "syntax", "top-level"]
    message: str
    place: Place | None = None
    problem: str = ""
    """What was wrong, without what was done about it."""
    cause: str = ""
    """For top-level code: `input`, `exit`, `error`, `stopped`, `shadowed` or `undefined`."""
    error_type: str = ""
    """The class of the exception, if the cause is `error`."""
    hidden: bool = False
    """It was needed only in a worker that held a hidden test, so it is for staff alone."""

    @property
    def is_needed_to_load(self) -> bool:
        """Tells whether `import` would have failed. Only such a repair is charged for."""
        return self.cause not in ("shadowed", "undefined")


class Adjustment(Struct, frozen=True, omit_defaults=True):
    """A part of the total that is not a check."""

    kind: str
    """`repairs`, `manual`, `extra_cap`, `late` or `override`."""
    reason: str
    change: Decimal
    id: str = ""
    """The manual criterion, or the check that is overridden."""


class DrawnFigure(Struct, frozen=True):
    """What a notebook's cell drew in marking."""

    file: str
    cell: int
    png: bytes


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
    staff_reads: dict[str, str] = {}
    """What staff code read in the marking process, on its way to the cache. It is never stored."""
    rubric_items: tuple[AppliedItem, ...] = ()
    placed_comments: tuple[PlacedComment, ...] = ()
    cell_edges: tuple[Place, ...] = ()
    """Where a notebook's cells begin and end in `sources`."""
    settled_flags: tuple[str, ...] = ()
    """Those that a marker has looked into, which are no longer among `flags`."""
    hand_in: str = ""
    """The key under which the marks folder keeps all that was handed in."""
    figures: tuple[DrawnFigure, ...] = ()
    """On their way to the cache and to the hand-in's copy. No file of results has them."""
    unmarked_digest: str | None = None
    """Of what was handed in and is not marked automatically, such as an LMS's text entry."""

    @property
    def version(self) -> str:
        return version_of(self.digest)

    @property
    def name(self) -> str:
        origin = self.origin or Origin()
        return origin.group or ", ".join(person.name for person in origin.people if person.name)

    @property
    def label(self) -> str:
        """Returns name and id, since an id alone says nothing and a name may be two people's."""
        return self.id if self.name in self.id else f"{self.name} ({self.id})"

    @property
    def known_as(self) -> list[str]:
        """Lists what staff may search for: its label, and each of its people's name and ids."""
        people = self.origin.people if self.origin else ()
        return [self.label, *(person.search_words for person in people)]

    @property
    def adjustments_in_effect(self) -> list[Adjustment]:
        """Lists the adjustments, without a late penalty that an override has cancelled."""
        is_overridden = any(part.kind == "override" and not part.id for part in self.adjustments)
        penalties = [part for part in self.adjustments if part.kind == "late" and part.change]
        return [part for part in self.adjustments if not (is_overridden and part in penalties)]

    def mark_set_by(self, override: Adjustment) -> Decimal:
        """Returns the mark that staff gave in an override, of a check or of the total."""
        earned = [check.score for check in self.checks if override.id in ("", check.id)]
        changes = [override] if override.id else self.adjustments
        return total([*earned, *(part.change for part in changes)])

    def place(self, file: str, line: int) -> Place:
        """Returns a line of `sources`, with its cell if it is in one."""
        above = [edge for edge in self.cell_edges if edge.file == file and edge.line <= line]
        if not above or not (edge := above[-1]).cell:
            return Place(file, line)
        return Place(file, line, cell=edge.cell, cell_line=edge.cell_line + line - edge.line)

    def where_is(self, comment: PlacedComment) -> str:
        """Says where in its file a comment is, as the student sees the file."""
        if not comment.lines:
            return comment.spot.label if comment.spot else ""
        first, last = (self.place(comment.file, line) for line in comment.lines)
        if first.cell != last.cell:
            return f"{first.label} to {last.label}"
        lines = (first.cell_line, last.cell_line) if first.cell else comment.lines
        return Spot(first.cell, lines).label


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
    extra: bool = False


class CriterionInfo(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    max_score: Decimal
    extra: bool = False

    @property
    def label(self) -> str:
        return f"{self.title}{EXTRA if self.extra else ''}"


class Change(Struct, frozen=True):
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
    moves: tuple[Change, ...] = ()
    versions: dict[str, str] = {}
    """Of the grader and of each language."""
    files: dict[str, str] = {}
    """The SHA-256 of the scheme and of each staff file, by its path from the scheme."""
    adjustments_digest: str = ""
    """The SHA-256 of the adjustments file that was applied."""
    review_revision: str = ""
    """Names the last change in review.sqlite that was applied."""
    record_entry: str = ""
    """Names the state of record.json that the marks were made with."""
    extra_cap: Decimal | None = None
    """The most that extra credit can add."""

    @property
    def automatic_max_score(self) -> Decimal:
        return total([self.max_score, *(-part.max_score for part in self.manual if not part.extra)])

    @property
    def highest_score(self) -> Decimal:
        """Returns the maximum together with all the extra credit that can be had."""
        parts: list[CheckInfo | CriterionInfo] = [*self.checks, *self.manual]
        extra = total(part.max_score for part in parts if part.extra)
        return total(
            [self.max_score, extra if self.extra_cap is None else min(extra, self.extra_cap)]
        )


def not_graded(submission_id: str, reason: str) -> SubmissionResult:
    return SubmissionResult(submission_id, "not_graded", None, (reason,), None, (), reason)


def version_of(digest: str) -> str:
    """Names a version of some work. It starts with a letter, so a spreadsheet leaves it alone."""
    return f"v{digest[:7]}"


def total(marks: Iterable[Decimal]) -> Decimal:
    return tidy(sum(marks, Decimal(0)))


def tidy(marks: Decimal) -> Decimal:
    """Returns the same number, written without trailing zeros or an exponent."""
    return Decimal(f"{marks.normalize():f}") if marks else Decimal(0)
