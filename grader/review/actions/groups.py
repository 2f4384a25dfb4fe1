"""Actions on a mistake group. Each member gets a decision of their own, in one change."""

from grader.core.results.model import SubmissionResult
from grader.core.values.digest import short_digest
from grader.core.values.text import plural
from grader.records.adjustments.decisions import Comment, Decision, Override, Slot
from grader.records.adjustments.merge import automatic_mark
from grader.reports.mistakes import Group
from grader.review.actions.base import (
    Action,
    Conflict,
    PendingChange,
    Refusal,
    check_of,
    read_marks,
    read_reason,
)
from grader.review.actions.comments import entry_for, refuse_hidden_cases, wording_for
from grader.review.classroom import Classroom
from grader.review.presence import Viewer


def version_of(group: Group) -> str:
    """Names who is in a group, and with which work."""
    return short_digest([(each.id, each.version) for each in group.members])


class _OnGroup(Action, kw_only=True):
    group: str
    version: str
    check: str
    left_out: frozenset[str] = frozenset()

    def members(self, room: Classroom) -> list[SubmissionResult]:
        group = room.run.groups.get(self.group)
        if not group or version_of(group) != self.version:
            raise Conflict("A regrade has changed who is in this group. Look through it again.")
        members = [one for one in group.members if room.run.handle(one.id) not in self.left_out]
        if not members:
            raise Refusal("Everyone in the group is left out.")
        return members


class CommentOnGroup(_OnGroup, kw_only=True):
    text: str

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        members = self.members(room)
        check = check_of(members[0], self.check)
        refuse_hidden_cases(self.text, members)
        wording, entries = wording_for(self.text, room)
        for each in members:
            comment = Comment(wording, viewer.marker, each.version, check.id)
            entries |= entry_for(comment, each.id, room)
        count = plural(len(members), "submission")
        return PendingChange(f"Commented on {check.title or check.id} for {count}", entries)


class MarkGroup(_OnGroup, kw_only=True):
    marks: str
    reason: str

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        members = self.members(room)
        check = check_of(members[0], self.check)
        marks, reason = read_marks(self.marks, check.max_score), read_reason(self.reason)
        refuse_hidden_cases(reason, members)
        entries: dict[Slot, Decision] = {}
        for each in members:
            # A mark that was given to one student was given with more care than this one.
            own = room.decisions.get(Override, each.id, check.id)
            if not own or own.group:
                slot = Slot.of(Override, each.id, check.id)
                earned = automatic_mark(each, check.id)
                entries[slot] = Override(marks, reason, each.version, self.group, earned)
        count = plural(len(entries), "submission")
        summary = f"Set the mark for {check.title or check.id} to {marks} for {count}"
        if kept := len(members) - len(entries):
            summary += f"; {kept} kept a mark of their own"
        return PendingChange(summary, entries)
