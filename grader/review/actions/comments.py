"""Actions on one submission's comments."""

import secrets
from collections.abc import Iterable

from msgspec.structs import replace

from grader.core.results.model import SubmissionResult
from grader.core.values.text import plural
from grader.records.adjustments.anchors import anchor_at, lines_of
from grader.records.adjustments.decisions import CLASS, Anchor, Comment, Decision, Slot, Wording
from grader.records.adjustments.hidden_cases import quotes_hidden_case
from grader.review.actions.base import (
    Conflict,
    OnSubmission,
    PendingChange,
    Refusal,
    check_of,
    read_text,
)
from grader.review.classroom import Classroom
from grader.review.presence import Viewer


def wording_for(text: str, room: Classroom) -> tuple[str, dict[Slot, Decision]]:
    """Finds the wording that has this text. If there is none, also returns the entry to add it."""
    wording = Wording(read_text(text, "Write the comment first."))
    for name, each in room.decisions.all(Wording, CLASS).items():
        if each == wording:
            return name, {}
    name = secrets.token_hex(6)
    return name, {Slot.of(Wording, CLASS, name): wording}


def entry_for(comment: Comment, submission_id: str, room: Classroom) -> dict[Slot, Decision]:
    """Returns the entry that adds a comment, or none if a save that was sent twice added it."""
    same = comment.wording, comment.check, comment.anchor
    existing = room.decisions.all(Comment, submission_id).values()
    if any((each.wording, each.check, each.anchor) == same for each in existing):
        return {}
    return {Slot.of(Comment, submission_id, secrets.token_hex(6)): comment}


def refuse_hidden_cases(text: str, readers: Iterable[SubmissionResult]) -> None:
    if count := sum(quotes_hidden_case(text, each.checks) for each in readers):
        raise Refusal(
            f"That quotes a hidden case, which {plural(count, 'student')} would then see."
        )


class AddComment(OnSubmission, kw_only=True):
    text: str
    check: str = ""
    file: int | None = None
    """Its place among the sources, since an anonymous screen does not have its name."""
    first: int = 0
    last: int = 0

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result, anchor, where = self.result(room), None, "the whole"
        if self.check:
            where = check_of(result, self.check).title or self.check
        elif self.file is not None:
            anchor = self._anchor(result, self.file)
            where = result.place(anchor.file, self.first).label
            if self.last > self.first:
                where += f" to {result.place(anchor.file, self.last).label}"
        wording, entries = wording_for(self.text, room)
        comment = Comment(wording, viewer.marker, result.version, self.check, anchor)
        return PendingChange(f"Commented on {where}", entries | entry_for(comment, result.id, room))

    def _anchor(self, result: SubmissionResult, number: int) -> Anchor:
        if 0 <= number < len(result.sources):
            file, source = list(result.sources.items())[number]
            if 1 <= self.first <= self.last <= len(lines_of(source)):
                return anchor_at(file, source, self.first, self.last)
        raise Refusal("The submission has no such lines.")


class _OnComment(OnSubmission, kw_only=True):
    comment: str

    def find(self, room: Classroom) -> tuple[Slot, Comment]:
        result = self.result(room)
        if not (comment := room.decisions.get(Comment, result.id, self.comment)):
            raise Conflict("That comment has been deleted.")
        return Slot.of(Comment, result.id, self.comment), comment


class EditComment(_OnComment, kw_only=True):
    text: str
    everywhere: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        slot, comment = self.find(room)
        shared = Slot.of(Wording, CLASS, comment.wording)
        self.refuse_unseen([slot, shared], room, viewer)
        if not self.everywhere:
            wording, entries = wording_for(self.text, room)
            return PendingChange(
                "Edited a comment", entries | {slot: replace(comment, wording=wording)}
            )
        text = read_text(self.text, "Write the comment first.")
        readers = [
            result
            for result in room.run.course.submissions
            for other in room.decisions.all(Comment, result.id).values()
            if other.wording == comment.wording
        ]
        if len(readers) > 1:
            refuse_hidden_cases(text, readers)
        return PendingChange(
            f"Edited a comment in {plural(len(readers), 'place')}", {shared: Wording(text)}
        )


class DeleteComment(_OnComment, kw_only=True):
    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        return PendingChange("Deleted a comment", {self.find(room)[0]: None})
