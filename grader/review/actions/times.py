"""Actions on when work is due, and when it came."""

from contextlib import suppress
from datetime import datetime

from grader.records.adjustments.decisions import Extension, Slot, Submitted
from grader.records.adjustments.extensions import extensions_for, owner_for
from grader.records.adjustments.lateness import local, shown
from grader.records.adjustments.sheet import WAIVED, WRITE_AN_EXTENSION
from grader.review.actions.base import Action, Conflict, OnSubmission, PendingChange, Refusal
from grader.review.classroom import Classroom
from grader.review.presence import Viewer
from grader.scheme.times import parse_length, parse_time


class SetExtension(OnSubmission, kw_only=True):
    text: str = ""
    remove: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result = self.result(room)
        summary, extension = _read_extension(self.text, self.remove, room)
        replaced = dict.fromkeys(extensions_for(room.decisions, result.id, result.origin))
        return PendingChange(summary, {**replaced, Slot.of(Extension, result.id): extension})


class ExtendMissing(Action, kw_only=True):
    """Gives an extension to someone who has handed in nothing."""

    person: str
    text: str = ""
    remove: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        if not (person := room.run.missing.get(self.person)):
            raise Conflict("Since the last regrade they are not missing. Look for their work.")
        summary, extension = _read_extension(self.text, self.remove, room)
        return PendingChange(summary, {Slot.of(Extension, owner_for(person)): extension})


class SetSubmitted(OnSubmission, kw_only=True):
    text: str = ""
    remove: bool = False

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        result = self.result(room)
        slot = Slot.of(Submitted, result.id)
        if self.remove:
            return PendingChange("Took back the time of handing in", {slot: None})
        time = _read_time(self.text, room, "Write it like `9 March 2026 17:00`.", needs_clock=True)
        summary = f"Set the time of handing in to {shown(time).strip()}"
        return PendingChange(summary, {slot: Submitted(time, result.version)})


def _read_extension(text: str, remove: bool, room: Classroom) -> tuple[str, Extension | None]:
    """Returns the summary of the change, and the extension that it leaves."""
    if remove:
        return "Took back the extension", None
    if not room.merger.has_deadline:
        raise Refusal("The scheme has no `late` policy, so an extension would change nothing.")
    text = " ".join(text.split())
    if text.lower() in WAIVED:
        return "Waived any late penalty", Extension("waived")
    with suppress(ValueError):
        length = parse_length(text)
        return f"Gave an extension of {text}", Extension(text, length=(length.days, length.hours))
    until = _read_time(text, room, WRITE_AN_EXTENSION)
    if late := room.merger.late:
        until = local(late, until)
        if until < late.deadline:
            raise Refusal(f"`{text}` is before the deadline, {shown(late.deadline)}.")
    return f"Gave an extension until {text}", Extension(text, until)


def _read_time(text: str, room: Classroom, advice: str, needs_clock: bool = False) -> datetime:
    late = room.merger.late
    try:
        return parse_time(text, needs_clock, near=late.deadline if late else None)
    except ValueError as error:
        raise Refusal(f"{error}. {advice}" if text.strip() else advice) from None
