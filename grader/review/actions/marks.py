"""Actions on one submission's mark."""

from grader.core.results.model import SubmissionResult
from grader.core.values.digest import short_digest
from grader.core.values.text import plural
from grader.records.adjustments.decisions import Mark, Override, Settled, Slot
from grader.records.adjustments.merge import automatic_mark
from grader.review.actions.base import (
    Conflict,
    NewEntries,
    OnSubmission,
    PendingChange,
    Refusal,
    check_of,
    item_of,
    read_marks,
    read_reason,
    rubric_of,
)
from grader.review.classroom import Classroom
from grader.review.presence import Viewer


class SetItems(OnSubmission, kw_only=True):
    criterion: str
    items: frozenset[str]
    """All that the submission is to have."""
    item: str
    """The one that was pressed, for the summary."""

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result, rubric = self.result(room), rubric_of(room, self.criterion)
        items = sorted(item_of(rubric, name).id for name in self.items)
        verb = "Applied" if self.item in items else "Took off"
        summary = f"{verb} “{item_of(rubric, self.item).title}” in {rubric.criterion.title}"
        mark = Mark(viewer.marker, result.version, rubric.criterion.max_score, tuple(items))
        # With no item the criterion is unmarked, and not full marks.
        return PendingChange(
            summary, {Slot.of(Mark, result.id, self.criterion): mark if items else None}
        )


class TypeMark(OnSubmission, kw_only=True):
    criterion: str
    marks: str

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result, rubric = self.result(room), rubric_of(room, self.criterion)
        most = rubric.criterion.max_score
        mark = Mark(viewer.marker, result.version, most, typed=read_marks(self.marks, most))
        summary = f"Gave {mark.typed} for {rubric.criterion.title}"
        return PendingChange(summary, {Slot.of(Mark, result.id, self.criterion): mark})


class ClearMark(OnSubmission, kw_only=True):
    criterion: str

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result, rubric = self.result(room), rubric_of(room, self.criterion)
        slot = Slot.of(Mark, result.id, self.criterion)
        return PendingChange(f"Cleared the mark for {rubric.criterion.title}", {slot: None})


class SetOverride(OnSubmission, kw_only=True):
    check: str = ""
    marks: str = ""
    reason: str = ""
    remove: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result = self.result(room)
        slot = Slot.of(Override, result.id, self.check)
        what, most = "the final mark", room.run.course.highest_score
        if self.check:
            check = check_of(result, self.check)
            what, most = f"the mark for {check.title or check.id}", check.max_score
        if self.remove:
            return PendingChange(f"Took back the override of {what}", {slot: None})
        marks, reason = read_marks(self.marks, most), read_reason(self.reason)
        earned = automatic_mark(result, self.check)
        hand_in = "" if result.checks else result.hand_in
        override = Override(marks, reason, result.version, automatic=earned, hand_in=hand_in)
        entries: NewEntries = {slot: override}
        if result.status == "not_graded":  # The reason is a flag too, and this answers it.
            entries |= _settling([result.reason], result, room)
        return PendingChange(f"Set {what} to {override.marks}", entries)


class Settle(OnSubmission, kw_only=True):
    flags: str
    """A digest of the flags that were on the screen."""

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result = self.result(room)
        if not (flags := room.standings[result.id].flags_to_settle):
            slot = Slot.of(Settled, result.id)
            if room.decisions.at(slot) != room.decisions.as_of(slot, self.seen):
                return PendingChange("Settled the flags", {slot: room.decisions.at(slot)})
            raise Refusal("Nothing here can be settled except by giving a mark.")
        if short_digest(flags) != self.flags:
            raise Conflict("Its flags have changed. The screen now shows them.")
        return PendingChange(
            f"Settled {plural(len(flags), 'flag')}", _settling(flags, result, room)
        )


def _settling(flags: list[str], result: SubmissionResult, room: Classroom) -> NewEntries:
    earlier = room.standings[result.id].given.settled
    settled = Settled(tuple(dict.fromkeys([*earlier, *flags])), result.version)
    return {Slot.of(Settled, result.id): settled}
