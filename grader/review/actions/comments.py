"""Actions on one submission's comments."""

from collections.abc import Iterable
from secrets import token_hex

from msgspec.structs import replace

from grader.core.results.model import SubmissionResult
from grader.core.results.staff_feedback import Spot
from grader.core.values.text import plural
from grader.records.adjustments.anchors import anchor_at, anchor_on, lines_of
from grader.records.adjustments.decisions import CLASS, Comment, Slot, Wording
from grader.records.adjustments.hidden_cases import quotes_hidden_case
from grader.records.adjustments.merge import placed_comment
from grader.reports.hand_in.files import Work
from grader.review.actions.base import (
    Conflict,
    NewEntries,
    OnSubmission,
    PendingChange,
    Refusal,
    check_of,
    read_text,
)
from grader.review.classroom import Classroom
from grader.review.presence import Viewer


def wording_for(text: str, room: Classroom) -> tuple[str, NewEntries]:
    """Finds the wording that has this text. If there is none, also returns the entry to add it."""
    wording = Wording(read_text(text, "Write the comment first."))
    for name, known in room.decisions.all(Wording, CLASS).items():
        if known == wording:
            return name, {}
    name = token_hex(6)
    return name, {Slot.of(Wording, CLASS, name): wording}


def entry_for(
    comment: Comment, submission_id: str, room: Classroom, replaced: Slot | None = None
) -> NewEntries:
    """Returns the entries that leave a submission with this comment exactly once."""
    wanted = comment.wording, comment.check, comment.anchor, comment.spot_anchor
    for name, had in room.decisions.all(Comment, submission_id).items():
        if (had.wording, had.check, had.anchor, had.spot_anchor) == wanted:
            removal: NewEntries = {replaced: None} if replaced else {}
            return removal | {Slot.of(Comment, submission_id, name): had}
    return {replaced or Slot.of(Comment, submission_id, token_hex(6)): comment}


def refuse_hidden_cases(text: str, readers: Iterable[SubmissionResult]) -> None:
    if count := sum(quotes_hidden_case(text, reader.checks) for reader in readers):
        raise Refusal(
            f"That quotes a hidden case, which {plural(count, 'student')} would then see."
        )


class AddComment(OnSubmission, kw_only=True):
    text: str
    check: str = ""
    file: int | None = None
    """The file's number, since an anonymous screen does not have its name."""
    cell: int = 0
    first: int = 0
    last: int = 0
    figure: int = 0
    replaces: str = ""
    """The comment that is being moved here."""

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result = self.result(room)
        work = Work(result, room.run.hand_ins)
        wording, entries = wording_for(self.text, room)
        comment, where = Comment(wording, viewer.marker, result.version, self.check), "the whole"
        if self.check:
            where = check_of(result, self.check).title or self.check
        elif self.file is not None:
            comment = self._anchored(comment, work, self.file)
            where = result.where_is(placed_comment("", comment, work))
        moved = Slot.of(Comment, result.id, self.replaces) if self.replaces else None
        summary = f"Moved a comment to {where}" if moved else f"Commented on {where}"
        return PendingChange(summary, entries | entry_for(comment, result.id, room, moved))

    def _anchored(self, comment: Comment, work: Work, number: int) -> Comment:
        if 0 <= number < len(work.files):
            file, lines = work.files[number], (self.first, self.last) if self.first else None
            if lines and file.source is not None and not self.cell:
                if 1 <= self.first <= self.last <= len(lines_of(file.source)):
                    return replace(comment, anchor=anchor_at(file.name, file.source, *lines))
            elif anchor := anchor_on(work, file, Spot(self.cell, lines, self.figure)):
                return replace(comment, spot_anchor=anchor)
        raise Refusal("The submission has no such lines, cell or figure.")


class EditComment(OnSubmission, kw_only=True):
    comment: str
    text: str
    everywhere: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result, decisions = self.result(room), room.decisions
        slot = Slot.of(Comment, result.id, self.comment)
        # The words to replace are those that the sender saw.
        seen, now = decisions.as_of(slot, self.seen), decisions.at(slot)
        if not (isinstance(seen, Comment) and isinstance(now, Comment)):
            raise Conflict("That comment has been deleted.")
        places = {slot: now}
        if self.everywhere:
            places |= {
                Slot.of(Comment, reader.id, name): other
                for reader in room.run.course.submissions
                for name, other in decisions.all(Comment, reader.id).items()
                if decisions.text_of(other) == decisions.text_of(seen)
            }
        if len(places) > 1:
            refuse_hidden_cases(self.text, (room.run.by_id[place.owner] for place in places))
        wording, entries = wording_for(self.text, room)
        for place, comment in places.items():
            entries |= entry_for(replace(comment, wording=wording), place.owner, room, place)
        count = f" in {plural(len(places), 'place')}" if self.everywhere else ""
        return PendingChange(f"Edited a comment{count}", entries)


class DeleteComment(OnSubmission, kw_only=True):
    comment: str

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        slot = Slot.of(Comment, self.result(room).id, self.comment)
        return PendingChange("Deleted a comment", {slot: None})
