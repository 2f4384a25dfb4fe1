"""Undoing a change, which is itself a change: the history only grows."""

from grader.records.adjustments.decisions import (
    Decision,
    Decisions,
    Item,
    ReviewChange,
    Slot,
    Start,
    Wording,
)
from grader.review.actions.base import Action, Conflict, PendingChange, Refusal
from grader.review.actions.rubrics import holders
from grader.review.classroom import Classroom
from grader.review.presence import Viewer


def undone(decisions: Decisions) -> set[int]:
    """Returns the numbers of the changes that have been undone, and not redone."""
    numbers: set[int] = set()
    for change in reversed(decisions.changes):
        if change.undoes and change.number not in numbers:
            numbers.add(change.undoes)
    return numbers


class Undo(Action, kw_only=True):
    change: int | None = None
    """Without it, the marker's own latest change is meant."""

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        change = self._change(room.decisions, viewer)
        entries: dict[Slot, Decision | None] = {}
        for slot, made in change.entries.items():
            earlier = room.decisions.last_change(slot, before=change.number)
            before = earlier.entries[slot] if earlier else None
            if isinstance(made, Wording) and not before:
                continue  # Other comments may have come to share it.
            if isinstance(made, Start) and len(change.entries) > 1:
                continue  # It came with a first item, and later items count from it too.
            if room.decisions.at(slot) != made:
                later = room.decisions.last_change(slot)
                assert later
                raise Refusal(f"{later.marker} has changed that since ({later.summary}).")
            if isinstance(made, Item) and not (before or made.in_scheme):
                _refuse_if_applied(made, change, room)
            entries[slot] = before
        verb, original = "Undid", change
        while original.undoes:
            verb = "Redid" if verb == "Undid" else "Undid"
            original = room.decisions.changes[original.undoes - 1]
        return PendingChange(f"{verb}: {original.summary}", entries, change.number)

    def _change(self, decisions: Decisions, viewer: Viewer) -> ReviewChange:
        for unseen in decisions.changes[self.seen :]:
            # An undo that is sent twice must not go back two steps.
            if unseen.marker == viewer.marker and not self.change:
                raise Conflict.with_change(unseen, viewer)
        gone = undone(decisions)
        for change in reversed(decisions.changes):
            is_own = change.marker == viewer.marker and not change.undoes
            is_meant = change.number == self.change if self.change else is_own
            if is_meant and change.number not in gone:
                return change
        raise Refusal("That has been undone already." if self.change else "Nothing to undo.")


def _refuse_if_applied(item: Item, adding: ReviewChange, room: Classroom) -> None:
    if holders(room, item).keys() - adding.entries.keys():
        raise Refusal(f"“{item.title}” has been applied since. Delete the item instead.")
