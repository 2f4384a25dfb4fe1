"""What all actions share, and the reading of what a marker types."""

from dataclasses import dataclass
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from grader.core.results.model import CheckResult, SubmissionResult, tidy
from grader.core.values.digest import short_digest
from grader.core.values.text import printable
from grader.lms.numbers import parse_number
from grader.records.adjustments.decisions import (
    Comment,
    Decision,
    Entries,
    Item,
    Mark,
    ReviewChange,
    Slot,
)
from grader.records.adjustments.rubrics import Rubric
from grader.review.classroom import Classroom
from grader.review.presence import Viewer

NewEntries = dict[Slot, Decision | None]

_LONGEST_TEXT = 10_000


class Refusal(Exception):
    """The request cannot be met. The message is for the marker."""


class Conflict(Refusal):
    """The request was made from a screen that is out of date."""

    @classmethod
    def with_change(cls, change: ReviewChange, viewer: Viewer) -> "Conflict":
        who = "You, perhaps in another tab," if change.marker == viewer.marker else change.marker
        return cls(
            f"{who} changed this at {change.time.astimezone():%H:%M} ({change.summary}). "
            "The screen now shows that. To put yours in its place, do it again."
        )


@dataclass(frozen=True)
class PendingChange:
    summary: str
    """For the history. It names no student and quotes no comment, so it can stay anonymous."""
    entries: Entries
    undoes: int | None = None
    is_chosen: bool = False
    detail: str = ""
    """Said to the marker and not stored, so it may name students."""


class Action(Struct, kw_only=True, tag_field="action", tag=True):
    seen: int
    """How many changes there had been when the sender's screen was drawn."""

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        raise NotImplementedError

    def refuse_unseen(self, wanted: Entries, room: Classroom, viewer: Viewer) -> None:
        """Refuses to replace what the sender has not seen, unless it is what they want too."""
        for slot, new in wanted.items():
            last, now = room.decisions.last_change(slot), room.decisions.at(slot)
            if not last or last.number <= self.seen or agree(now, new):
                continue
            if not agree(now, room.decisions.as_of(slot, self.seen)):
                raise Conflict.with_change(last, viewer)


class OnSubmission(Action, kw_only=True):
    submission: str
    version: str

    def result(self, room: Classroom) -> SubmissionResult:
        """Returns the submission, if it is still the work that was on the screen."""
        result = room.run.by_handle.get(self.submission)
        if not result:
            raise Refusal("The last regrade did not find this submission.")
        if version_shown(result) != self.version:
            raise Conflict(
                "This work has been handed in again, and the screen now shows the new version. "
                "For a comment, click the number of the line or the cell where it now belongs."
            )
        return result


def agree(one: Decision | None, other: Decision | None) -> bool:
    """Returns True if two decisions come to the same, whoever made them."""
    if isinstance(one, Mark | Comment) and isinstance(other, Mark | Comment):
        return replace(one, marker="") == replace(other, marker="")
    return one == other


def version_shown(result: SubmissionResult) -> str:
    """Names the code on the screen. A regrade may read other code from the same files."""
    return short_digest((result.digest, result.hand_in, result.sources))


def rubric_of(room: Classroom, criterion: str) -> Rubric:
    if criterion not in room.merger.rubrics:
        raise Conflict(f"The scheme no longer has the criterion `{criterion}`.")
    return room.merger.rubrics[criterion]


def item_of(rubric: Rubric, name: str) -> Item:
    if name not in rubric.items:
        raise Conflict("That item has been deleted from the rubric.")
    return rubric.items[name]


def check_of(result: SubmissionResult, check_id: str) -> CheckResult:
    for check in result.checks:
        if check.id == check_id:
            return check
    raise Conflict(f"This submission has no check `{check_id}`.")


def read_number(text: str) -> Decimal:
    try:
        number = parse_number(text)
    except ValueError as error:
        raise Refusal(f"{error}." if text.strip() else "Give a number of marks.") from None
    if abs(number) > 10**9 or number != round(number, 4):
        raise Refusal(f"`{text}` is not a usable number of marks. Give at most four decimals.")
    return tidy(number)


def read_marks(text: str, most: Decimal) -> Decimal:
    marks = read_number(text)
    if not 0 <= marks <= most or text.strip().startswith("+"):
        raise Refusal(f"Give the mark itself, from 0 to {most}, and not a change to it.")
    return marks


def read_text(text: str, if_empty: str) -> str:
    """Trims what was typed, but keeps the indentation of its first line."""
    if len(text) > _LONGEST_TEXT:
        raise Refusal(f"That is {len(text):,} characters, and the most is {_LONGEST_TEXT:,}.")
    if not text.strip():
        raise Refusal(if_empty)
    return printable(text.replace("\r\n", "\n").rstrip().lstrip("\n"))


def read_reason(text: str) -> str:
    return read_text(text, "An override needs a reason, which the student will see.")
