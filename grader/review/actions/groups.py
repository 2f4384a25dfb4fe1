"""Actions on a mistake group. Each member gets a decision of their own, in one change.

What is given is for those who are ticked and no others, so giving it again takes it from the rest.
"""

from grader.core.results.model import SubmissionResult
from grader.core.values.digest import short_digest
from grader.core.values.text import plural
from grader.records.adjustments.decisions import Comment, Override, Slot
from grader.records.adjustments.merge import automatic_mark
from grader.reports.mistakes import Group
from grader.review.actions.base import (
    Action,
    Conflict,
    NewEntries,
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
    return short_digest([(member.id, member.version) for member in group.members])


class _OnGroup(Action, kw_only=True):
    group: str
    version: str
    check: str
    left_out: frozenset[str] = frozenset()
    remove: bool = False

    def members(self, room: Classroom) -> tuple[list[SubmissionResult], list[SubmissionResult]]:
        """Returns the group's members who are ticked, and the others."""
        group = room.run.groups.get(self.group)
        if not group or version_of(group) != self.version:
            raise Conflict("A regrade has changed who is in this group. Look through it again.")
        ticked: list[SubmissionResult] = []
        others: list[SubmissionResult] = []
        for member in group.members:
            is_out = self.remove or room.run.handle(member.id) in self.left_out
            (others if is_out else ticked).append(member)
        if not ticked and not self.remove:
            raise Refusal("Everyone in the group is left out.")
        return ticked, others


def _summary(given: str, count: int, taken_from: int) -> str:
    summary = f"{given} for {plural(count, 'submission')}"
    return f"{summary}, and took it from {taken_from}" if taken_from else summary


class CommentOnGroup(_OnGroup, kw_only=True):
    text: str
    replaces: str = ""
    """The wording that is being edited or removed."""

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        ticked, others = self.members(room)
        check = check_of([*ticked, *others][0], self.check)
        refuse_hidden_cases(self.text, ticked)
        wording, entries = (self.replaces, {}) if self.remove else wording_for(self.text, room)
        losers = set()
        for member in *ticked, *others:
            for name, had in room.decisions.all(Comment, member.id).items():
                if had.check == check.id and had.wording in (wording, self.replaces):
                    entries[Slot.of(Comment, member.id, name)] = None
                    losers.add(member.id)
        for member in ticked:
            comment = Comment(wording, viewer.marker, member.version, check.id)
            entries |= entry_for(comment, member.id, room)
            losers.discard(member.id)
        title = check.title or check.id
        if self.remove:
            count = plural(len(losers), "submission")
            return PendingChange(f"Took a comment on {title} from {count}", entries)
        return PendingChange(_summary(f"Commented on {title}", len(ticked), len(losers)), entries)


class MarkGroup(_OnGroup, kw_only=True):
    marks: str
    reason: str

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        ticked, others = self.members(room)
        check = check_of([*ticked, *others][0], self.check)
        entries: NewEntries = {
            Slot.of(Override, member.id, check.id): None
            for member in others
            if (had := room.decisions.get(Override, member.id, check.id)) and had.group
        }
        title, taken = check.title or check.id, len(entries)
        if self.remove:
            summary = f"Took the group's mark for {title} from {plural(taken, 'submission')}"
            return PendingChange(summary, entries)
        marks, reason = read_marks(self.marks, check.max_score), read_reason(self.reason)
        refuse_hidden_cases(reason, ticked)
        for member in ticked:
            # A mark that was given to one student was given with more care than this one.
            own = room.decisions.get(Override, member.id, check.id)
            if not own or own.group:
                slot = Slot.of(Override, member.id, check.id)
                earned = automatic_mark(member, check.id)
                entries[slot] = Override(marks, reason, member.version, self.group, earned)
        count = len(entries) - taken
        summary = _summary(f"Set the mark for {title} to {marks}", count, taken)
        if kept := len(ticked) - count:
            summary += f"; {kept} kept a mark of their own"
        return PendingChange(summary, entries)
