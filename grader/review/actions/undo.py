"""Undoing a change, which is itself a change: the history only grows.

An undo puts back what each slot held before. A student whose slot has changed again since is left
as they are, and is named.
"""

from msgspec.structs import replace

from grader.records.adjustments.decisions import (
    CLASS,
    Decisions,
    Item,
    Mark,
    ReviewChange,
    Slot,
    Start,
    Wording,
)
from grader.records.adjustments.rubrics import item_slot
from grader.review.actions.base import Action, Conflict, NewEntries, PendingChange, Refusal, agree
from grader.review.actions.rubrics import holders, next_key
from grader.review.classroom import Classroom
from grader.review.labels import name_owners
from grader.review.presence import Viewer


def undone(decisions: Decisions) -> set[int]:
    """Returns the numbers of the changes that have been undone, and not redone."""
    numbers: set[int] = set()
    for change in reversed(decisions.changes):
        if change.undoes and change.number not in numbers:
            numbers.add(change.undoes)
    return numbers


def _is_step(change: ReviewChange) -> bool:
    """Returns True for an undo or a redo by key. One chosen in the history is like any change."""
    return bool(change.undoes and not change.is_chosen)


class _Step(Action, kw_only=True):
    def own_changes(self, decisions: Decisions, viewer: Viewer) -> list[ReviewChange]:
        """Lists the marker's changes that still stand, the latest first."""
        marker, gone = viewer.marker.casefold(), undone(decisions)
        own = [change for change in decisions.changes if change.marker.casefold() == marker]
        if own and own[-1].number > self.seen:  # Sent twice, it must not go two steps.
            raise Conflict.with_change(own[-1], viewer)
        return [change for change in reversed(own) if change.number not in gone]


class Undo(_Step, kw_only=True):
    change: int | None = None
    """Without it, the marker's own latest change is meant."""

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        changes = room.decisions.changes
        if self.change:
            if not 0 < self.change <= len(changes) or self.change in undone(room.decisions):
                raise Refusal("That has been undone already.")
            return _reversal(changes[self.change - 1], room, viewer, is_chosen=True)
        for change in self.own_changes(room.decisions, viewer):
            if not _is_step(change):
                return _reversal(change, room, viewer)
        raise Refusal("Nothing to undo.")


class Redo(_Step, kw_only=True):
    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        changes, standing = room.decisions.changes, self.own_changes(room.decisions, viewer)
        for change in standing:
            if not _is_step(change):
                break
            if change.undoes and not _is_step(changes[change.undoes - 1]):
                return _reversal(change, room, viewer)
        raise Refusal("Nothing to redo.")


def _reversal(
    change: ReviewChange, room: Classroom, viewer: Viewer, is_chosen: bool = False
) -> PendingChange:
    entries = _earlier_entries(change, room)
    obstacles = _obstacles(change, entries, room)
    kept = {slot: old for slot, old in entries.items() if slot.owner not in obstacles}
    left = "; ".join(
        f"{name_owners(room, viewer, (o for o in obstacles if obstacles[o] == cause))}: {cause}"
        for cause in list(dict.fromkeys(obstacles.values()))[:3]
    )
    if obstacles and (CLASS in obstacles or not kept):
        raise Refusal(f"Not undone. {obstacles.get(CLASS) or left}.")
    _fit_rubrics(kept, room, viewer)
    verb, original = "Undid", change
    while original.undoes:
        verb = "Redid" if verb == "Undid" else "Undid"
        original = room.decisions.changes[original.undoes - 1]
    affected = {slot.owner for slot in kept or change.entries} - obstacles.keys()
    for old in kept.values():
        if isinstance(old, Item):
            affected.update(slot.owner for slot in holders(room, old))
    detail = f" For {names}." if (names := name_owners(room, viewer, affected)) else ""
    detail += f" Left as it is for {left}." if obstacles else ""
    return PendingChange(f"{verb}: {original.summary}", kept, change.number, is_chosen, detail)


def _earlier_entries(change: ReviewChange, room: Classroom) -> NewEntries:
    entries: NewEntries = {}
    for slot, made in change.entries.items():
        before = room.decisions.as_of(slot, change.number - 1)
        if slot.is_of(Start) and len(change.entries) > 1 and room.decisions.at(slot) != made:
            continue  # It only came with an item, and someone has since chosen it outright.
        # A new wording stays, since other comments may have come to share it.
        if before != made and not (isinstance(made, Wording) and not before):
            entries[slot] = before
    return entries


def _obstacles(change: ReviewChange, entries: NewEntries, room: Classroom) -> dict[str, str]:
    """Says, by owner, why their slots cannot be put back."""
    restored = {(old.criterion, old.id) for old in entries.values() if isinstance(old, Item)}
    obstacles = {}
    for slot, old in entries.items():
        now, later = room.decisions.at(slot), room.decisions.last_change(slot)
        rubric, handle = room.merger.rubrics.get(slot.name), room.run.handle(slot.owner)
        if later and not (agree(now, change.entries[slot]) or agree(now, old)):
            obstacles[slot.owner] = f"{later.marker} has changed that since ({later.summary})"
        elif slot.owner != CLASS and slot.owner not in room.run.by_owner:
            if handle not in room.run.missing:
                obstacles[slot.owner] = "the last regrade did not find their work"
        elif isinstance(old, Mark) and rubric:
            gone = [name for name in old.items if name not in rubric.items]
            if any((slot.name, name) not in restored for name in gone):
                obstacles[slot.owner] = "an item of that mark has since been deleted"
    return obstacles


def _fit_rubrics(entries: NewEntries, room: Classroom, viewer: Viewer) -> None:
    """Keeps the items that come and go from disturbing those that others have added since."""
    for slot, old in list(entries.items()):
        item = old or room.decisions.at(slot)
        if not isinstance(item, Item) or not (rubric := room.merger.rubrics.get(item.criterion)):
            continue
        others = [o for o in rubric.items.values() if o.id != item.id]
        if old:
            staying = (other for other in others if item_slot(other) not in entries)
            if any(other.key == item.key for other in staying):
                entries[slot] = replace(item, key=next_key(rubric))
        elif not item.in_scheme:
            if users := [held.owner for held in holders(room, item).keys() - entries.keys()]:
                names = name_owners(room, viewer, users)
                raise Refusal(
                    f"“{item.title}” has since been applied to {names}. Delete the item instead."
                )
            start = Slot.of(Start, CLASS, item.criterion)
            if not others:
                entries[start] = None
            elif any(not other.in_scheme for other in others):  # They count from it too.
                entries.pop(start, None)
        if old and any(not other.in_scheme for other in others):
            entries.pop(Slot.of(Start, CLASS, item.criterion), None)
