"""Actions on one submission's mark."""

from contextlib import suppress
from datetime import datetime

from grader.adjustments.decisions import (
    Decision,
    Extension,
    Mark,
    Override,
    Settled,
    Slot,
    Submitted,
)
from grader.adjustments.lateness import local, shown
from grader.adjustments.merge import automatic_mark
from grader.adjustments.rubrics import Rubric
from grader.results.model import SubmissionResult
from grader.review.actions.base import (
    Conflict,
    Edit,
    OnSubmission,
    Refusal,
    check_of,
    read_marks,
    read_reason,
    rubric_of,
)
from grader.review.classroom import Classroom
from grader.review.presence import Viewer
from grader.scheme.times import parse_length, parse_time
from grader.values.digest import short_digest
from grader.values.text import plural


class ToggleItem(OnSubmission, kw_only=True):
    criterion: str
    item: str

    def edit(self, room: Classroom, viewer: Viewer) -> Edit:
        result, rubric = self.result(room), rubric_of(room, self.criterion)
        if not (item := rubric.items.get(self.item)):
            raise Conflict("That item has been deleted from the rubric.")
        old = room.decisions.get(Mark, result.id, self.criterion)
        had = old.items if old else ()
        items = [name for name in rubric.items if (name in had) != (name == item.id)]
        verb = "Applied" if item.id in items else "Took off"
        summary = f"{verb} “{item.title}” in {rubric.criterion.title}"
        mark = mark_with(items, result, rubric, viewer)
        return Edit(summary, {Slot.of(Mark, result.id, self.criterion): mark})


def mark_with(
    items: list[str], result: SubmissionResult, rubric: Rubric, viewer: Viewer
) -> Mark | None:
    """Makes a mark from items. With none the criterion is unmarked, and not full marks."""
    most = rubric.criterion.max_score
    return Mark(viewer.marker, result.version, most, tuple(items)) if items else None


class TypeMark(OnSubmission, kw_only=True):
    criterion: str
    marks: str

    def edit(self, room: Classroom, viewer: Viewer) -> Edit:
        result, rubric = self.result(room), rubric_of(room, self.criterion)
        most, old = rubric.criterion.max_score, room.decisions.get(Mark, result.id, self.criterion)
        items = tuple(name for name in rubric.items if old and name in old.items)
        mark = Mark(viewer.marker, result.version, most, items, read_marks(self.marks, most))
        summary = f"Gave {mark.typed} for {rubric.criterion.title}"
        return Edit(summary, {Slot.of(Mark, result.id, self.criterion): mark})


class ClearMark(OnSubmission, kw_only=True):
    criterion: str

    def edit(self, room: Classroom, viewer: Viewer) -> Edit:
        result, rubric = self.result(room), rubric_of(room, self.criterion)
        slot = Slot.of(Mark, result.id, self.criterion)
        return Edit(f"Cleared the mark for {rubric.criterion.title}", {slot: None})


class SetOverride(OnSubmission, kw_only=True):
    check: str = ""
    marks: str = ""
    reason: str = ""
    remove: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> Edit:
        result = self.result(room)
        slot = Slot.of(Override, result.id, self.check)
        what, most = "the final mark", room.run.course.max_score
        if self.check:
            check = check_of(result, self.check)
            what, most = f"the mark for {check.title or check.id}", check.max_score
        if self.remove:
            return Edit(f"Took back the override of {what}", {slot: None})
        marks, reason = read_marks(self.marks, most), read_reason(self.reason)
        earned = automatic_mark(result, self.check)
        override = Override(marks, reason, result.version, automatic=earned)
        entries: dict[Slot, Decision] = {slot: override}
        if result.status == "not_graded":  # The reason is a flag too, and this answers it.
            entries |= _settling([result.reason], result, room)
        return Edit(f"Set {what} to {override.marks}", entries)


class SetExtension(OnSubmission, kw_only=True):
    text: str = ""
    remove: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> Edit:
        slot, text = Slot.of(Extension, self.result(room).id), " ".join(self.text.split())
        if self.remove:
            return Edit("Took back the extension", {slot: None})
        if not (room.merger.late or room.merger.cut_off):
            raise Refusal("The scheme has no `late` policy, so an extension would change nothing.")
        if text.lower() in ("waived", "waive"):
            return Edit("Waived any late penalty", {slot: Extension("waived")})
        with suppress(ValueError):
            length = parse_length(text)
            extension = Extension(text, length=(length.days, length.hours))
            return Edit(f"Gave an extension of {text}", {slot: extension})
        advice = (
            "Write a length such as `2 days`, a time such as `9 March 2026 17:00`, or `waived`."
        )
        until = _read_time(text, room, advice)
        if (late := room.merger.late) and (until := local(late, until)) < late.deadline:
            raise Refusal(f"`{text}` is before the deadline, {shown(late.deadline)}.")
        return Edit(f"Gave an extension until {text}", {slot: Extension(text, until)})


class SetSubmitted(OnSubmission, kw_only=True):
    text: str = ""
    remove: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> Edit:
        result = self.result(room)
        slot = Slot.of(Submitted, result.id)
        if self.remove:
            return Edit("Took back the time of handing in", {slot: None})
        time = _read_time(self.text, room, "Write it like `9 March 2026 17:00`.", needs_clock=True)
        summary = f"Set the time of handing in to {shown(time).strip()}"
        return Edit(summary, {slot: Submitted(time, result.version)})


class Settle(OnSubmission, kw_only=True):
    flags: str
    """A digest of those that were on the screen."""

    def edit(self, room: Classroom, viewer: Viewer) -> Edit:
        result = self.result(room)
        if not (flags := room.standings[result.id].flags_to_settle):
            raise Refusal("Nothing here can be settled except by giving a mark.")
        if short_digest(flags) != self.flags:
            raise Conflict("Its flags have changed. The screen now shows them.")
        return Edit(f"Settled {plural(len(flags), 'flag')}", _settling(flags, result, room))


def _settling(flags: list[str], result: SubmissionResult, room: Classroom) -> dict[Slot, Decision]:
    earlier = room.standings[result.id].given.settled
    settled = Settled(tuple(dict.fromkeys([*earlier, *flags])), result.version)
    return {Slot.of(Settled, result.id): settled}


def _read_time(text: str, room: Classroom, advice: str, needs_clock: bool = False) -> datetime:
    late = room.merger.late
    try:
        return parse_time(text, needs_clock, near=late.deadline if late else None)
    except ValueError as error:
        raise Refusal(f"{error}. {advice}" if text.strip() else advice) from None
