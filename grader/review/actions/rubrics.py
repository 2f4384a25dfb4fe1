"""Actions on a rubric, which change the mark of everyone who has the item."""

import secrets
from decimal import Decimal
from typing import Literal

from msgspec.structs import replace

from grader.core.results.model import tidy
from grader.core.values.text import plural
from grader.records.adjustments.decisions import CLASS, Item, Mark, Slot, Start
from grader.records.adjustments.rubrics import Rubric, item_slot
from grader.review.actions.base import (
    Action,
    Conflict,
    NewEntries,
    PendingChange,
    Refusal,
    item_of,
    read_number,
    read_text,
    rubric_of,
)
from grader.review.classroom import Classroom
from grader.review.presence import Viewer

_LONGEST_TITLE = 500


def marks_for(room: Classroom, criterion: str) -> dict[Slot, Mark]:
    """Returns every mark that has been given for a criterion in the app."""
    slots = (Slot.of(Mark, owner, criterion) for owner in room.decisions.by_owner)
    return {slot: mark for slot in slots if isinstance(mark := room.decisions.at(slot), Mark)}


def holders(room: Classroom, item: Item) -> dict[Slot, Mark]:
    marks = marks_for(room, item.criterion)
    return {slot: mark for slot, mark in marks.items() if item.id in mark.items}


def next_key(rubric: Rubric) -> int:
    return max((item.key for item in rubric.items.values()), default=0) + 1


def _how_many(marks: dict[Slot, Mark]) -> str:
    return plural(len(marks), "submission")


class _WithItem(Action, kw_only=True):
    criterion: str
    title: str
    marks: str
    effect: Literal["takes", "adds"]

    def read(self, rubric: Rubric) -> tuple[str, Decimal]:
        """Reads the title and the marks. A sign that is typed outranks `effect`."""
        title = " ".join(read_text(self.title, "Say what the item is for.").split())
        if len(title) > _LONGEST_TITLE:
            raise Refusal(
                f"An item has at most {_LONGEST_TITLE} characters. Put more in a comment."
            )
        marks = read_number(self.marks)
        if self.effect == "takes" and not self.marks.strip().startswith("+"):
            marks = tidy(-abs(marks))
        if abs(marks) > rubric.criterion.max_score:
            raise Refusal(f"The whole criterion is worth only {rubric.criterion.max_score}.")
        return title, marks


class AddItem(_WithItem, kw_only=True):
    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        rubric = rubric_of(room, self.criterion)
        title, marks = self.read(rubric)
        item = Item(self.criterion, secrets.token_hex(4), title, marks, key=next_key(rubric))
        summary = f"Added “{title}” ({marks:+}) to {rubric.criterion.title}"
        for other in rubric.items.values():
            if (other.title, other.marks) == (title, marks):
                return PendingChange(summary, {})
            if other.title == title:
                raise Conflict("The rubric already has an item with those words.")
        entries: NewEntries = {item_slot(item): item}
        # The first item says which way a rubric counts, unless that would move someone's mark.
        is_first = not any(other.marks for other in rubric.items.values())
        is_used = any(mark.items for mark in marks_for(room, self.criterion).values())
        takes = item.marks < 0 if item.marks else self.effect == "takes"
        if takes != rubric.starts_full and is_first and not (is_used or rubric.scheme_says_start):
            entries[Slot.of(Start, CLASS, self.criterion)] = Start("full" if takes else "zero")
        return PendingChange(summary, entries)


class EditItem(_WithItem, kw_only=True):
    item: str
    key: str = ""
    """If another item has this key, the two change places."""

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        rubric = rubric_of(room, self.criterion)
        old = item_of(rubric, self.item)
        title, marks = self.read(rubric)
        summary = (
            f"Changed “{old.title}” ({old.marks:+}) to “{title}” ({marks:+}) "
            f"for {_how_many(holders(room, old))}"
        )
        key = self.key.strip() or str(old.key)
        if not (key.isdecimal() and len(key) < 4 and int(key)):
            raise Refusal("A key is a whole number from 1 to 999.")
        entries = {item_slot(old): replace(old, title=title, marks=marks, key=int(key))}
        if int(key) != old.key:
            moved = f"Gave “{title}” the key {int(key)}"
            is_reworded = (title, marks) != (old.title, old.marks)
            summary = f"{summary}, and gave it the key {int(key)}" if is_reworded else moved
            for other in rubric.items.values():
                if other.key == int(key):
                    entries[item_slot(other)] = replace(other, key=old.key)
        return PendingChange(summary, entries)


class DeleteItem(Action, kw_only=True):
    criterion: str
    item: str

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        rubric = rubric_of(room, self.criterion)
        if not (item := rubric.items.get(self.item)):
            return PendingChange("Deleted an item", {})
        if item.in_scheme:
            raise Refusal("This item is in the scheme. Remove it there, and run `grader grade`.")
        entries: NewEntries = {item_slot(item): None}
        if len(rubric.items) == 1:  # The criterion is then as fresh as it began.
            entries[Slot.of(Start, CLASS, self.criterion)] = None
        for slot, mark in (marks := holders(room, item)).items():
            left = tuple(name for name in mark.items if name != item.id)
            entries[slot] = replace(mark, items=left) if left or mark.typed is not None else None
        return PendingChange(f"Deleted “{item.title}” from {_how_many(marks)}", entries)


class SetStart(Action, kw_only=True):
    criterion: str
    at: Literal["full", "zero"]

    def edit(self, room: Classroom, viewer: Viewer) -> PendingChange:
        rubric = rubric_of(room, self.criterion)
        if rubric.scheme_says_start:
            raise Refusal("The scheme's `start` decides this. Change it there.")
        summed = {s: m for s, m in marks_for(room, self.criterion).items() if m.typed is None}
        start = rubric.criterion.max_score if self.at == "full" else 0
        summary = f"Made {rubric.criterion.title} start from {start} for {_how_many(summed)}"
        return PendingChange(summary, {Slot.of(Start, CLASS, self.criterion): Start(self.at)})
