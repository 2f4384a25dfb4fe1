"""Two markers press keys from screens that may be stale, while the class is regraded.

After each step the app must agree with a plain model: a dict of values, and a list of changes.
"""

import random
import re
from dataclasses import dataclass
from decimal import Decimal

import pytest

STUDENTS, MOST = ("bob", "cy", "dee"), 3
GRADED = 4  # What each has from the checks, at first.


@dataclass(eq=False)
class Change:
    before: dict
    after: dict
    target: "Change | None" = None


class Model:
    """`values` has each student's mark as (items or a number, attempt), and each item's key."""

    def __init__(self):
        self.values, self.changes, self.costs = {}, [], {}
        self.attempts, self.automatic = dict.fromkeys(STUDENTS, 0), GRADED
        self.done, self.redoable = {"Kim": [], "Lee": []}, {"Kim": [], "Lee": []}

    @property
    def items(self):
        return {name: key for name, key in self.values.items() if name in self.costs and key}

    def holders(self, item):
        marks = {name: self.values.get(name) for name in STUDENTS}
        return [name for name, mark in marks.items() if item in items_in(mark)]

    def mark(self, student):
        if not (value := self.values.get(student)):
            return None
        if isinstance(value[0], int):
            return value[0]
        return max(MOST - sum(self.costs[item] for item in value[0]), 0)

    def total(self, student):
        return self.automatic + (self.mark(student) or 0)

    def is_undone(self, change):
        return any(c.target is change and not self.is_undone(c) for c in self.changes)

    def record(self, marker, after, target=None, is_step=False):
        after = {name: new for name, new in after.items() if new != self.values.get(name)}
        change = Change({name: self.values.get(name) for name in after}, after, target)
        self.values |= after
        self.changes.append(change)
        if not is_step:
            self.done[marker].append(change)
            self.redoable[marker].clear()
        return change

    def change(self, marker, wanted, seen):
        """Returns the status that the app must answer with."""
        for name, new in wanted.items():
            if self.values.get(name) not in (new, seen.get(name)):
                return 409
        self.record(marker, wanted)
        return 200

    def reversal(self, change):
        """Returns what an undo sets, or None if it must be refused."""
        back = {}
        for name, old in change.before.items():
            restored = {item for item in self.costs if change.before.get(item)}
            is_free = self.values.get(name) in (change.after[name], old)
            if name in self.costs and not is_free:
                return None
            if is_free and (name in self.costs or items_in(old) <= {*self.items, *restored}):
                back[name] = old
        for item in self.costs.keys() & back.keys():
            if not back[item] and set(self.holders(item)) - back.keys():
                return None
            if back[item] in (key for other, key in self.items.items() if other != item):
                back[item] = max(self.items.values()) + 1
        return back if back or not change.before else None


def items_in(mark):
    return mark[0] if mark and isinstance(mark[0], frozenset) else frozenset()


class Marker:
    def __init__(self, tab, model, dice):
        self.tab, self.name, self.model, self.dice = tab, tab.marker, model, dice
        self.look()

    def look(self, student=None):
        """Draws a screen, which must show what the model has."""
        model, self.student = self.model, student or self.dice.choice(STUDENTS)
        self.tab.on(self.student)
        self.seen, self.attempt = dict(model.values), model.attempts[self.student]
        self.total = model.total(self.student)
        assert Decimal(re.search(r"([\d.]+) <small>/", self.tab.html)[1]) == self.total
        shown = {title: key for key, title in self.tab.item_keys() if title in model.costs}
        typed = {item: "x" * ((key - 1) // 10) + str(key % 10) for item, key in model.items.items()}
        assert shown == typed

    def item_seen(self):
        """Returns an item on the screen, as its title and its id."""
        pattern = r'"item": "(\w+)", "items".*?<span>(item \d+)<'
        found = re.findall(pattern, self.tab.html)
        return self.dice.choice(found)[::-1] if found else (None, None)

    def set_mark(self, value):
        if self.attempt != self.model.attempts[self.student]:
            return 409
        wanted = {self.student: (value, self.attempt) if value not in (None, frozenset()) else None}
        return self.model.change(self.name, wanted, self.seen)

    def press(self):
        title, item = self.item_seen()
        if item:
            items = items_in(self.seen.get(self.student)) ^ {title}
            is_possible = {title, *items} <= self.model.items.keys()
            self.tab.press("design", item, self.set_mark(items) if is_possible else 409)

    def type_mark(self):
        marks = self.dice.randint(1, 2)
        self.tab.do("TypeMark", self.set_mark(marks), criterion="design", marks=str(marks))

    def clear(self):
        self.tab.do("ClearMark", self.set_mark(None), criterion="design")

    def add_item(self):
        model, title = self.model, f"item {len(self.model.costs)}"
        model.costs[title] = self.dice.randint(0, 2)
        model.record(self.name, {title: max(model.items.values(), default=0) + 1})
        cost = str(model.costs[title])
        self.tab.do("AddItem", criterion="design", title=title, marks=cost, effect="takes")

    def delete_item(self):
        title, item = self.item_seen()
        if item:
            wanted = {title: None}
            for student in self.model.holders(title):
                items, attempt = self.model.values[student]
                wanted[student] = (items - {title}, attempt) if items - {title} else None
            status = self.model.change(self.name, wanted, self.seen)
            self.tab.do("DeleteItem", status, criterion="design", item=item)

    def reverse(self, change, /, action, is_step=True, **fields):
        back = self.model.reversal(change) if change else None
        said = self.tab.do(action, 400 if back is None else 200, **fields)
        if back is None:
            return None
        assert all(f"({name})" in said for name in change.before if name in STUDENTS)
        return self.model.record(self.name, back, change, is_step)

    def last_standing(self, changes):
        return next((c for c in reversed(changes[self.name]) if not self.model.is_undone(c)), None)

    def undo(self):
        if step := self.reverse(self.last_standing(self.model.done), "Undo"):
            self.model.redoable[self.name].append(step)

    def redo(self):
        if self.model.redoable[self.name]:
            change = self.last_standing(self.model.redoable)
            if change:
                self.reverse(change, "Redo")

    def undo_in_history(self):
        standing = [c for c in self.model.changes[-6:] if not self.model.is_undone(c)]
        if standing:
            change = self.dice.choice(standing)
            self.reverse(change, "Undo", False, change=self.model.changes.index(change) + 1)


def regrade(lab, model, dice):
    if dice.random() < 0.5:
        student = dice.choice(STUDENTS)
        model.attempts[student] += 1
        lab.edit(f"class/{student}/lab.py", "def half", f"# {dice.random()}\ndef half")
    else:
        old, model.automatic = model.automatic, model.automatic + 1
        lab.edit("staff/scheme.yaml", f"halves, marks: {old}", f"halves, marks: {old + 1}")
    lab.grade()


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(seed, marks=pytest.mark.slow if seed < 1 else pytest.mark.thorough)
        for seed in range(12)
    ],
)
def test_the_app_agrees_with_a_plain_model(lab, tab, seed):
    dice, model = random.Random(seed), Model()
    markers = [Marker(tab, model, dice), Marker(tab.another("Lee"), model, dice)]
    steps = {"press": 8, "type_mark": 2, "clear": 1, "add_item": 2, "delete_item": 2}
    steps |= {"undo": 5, "redo": 3, "undo_in_history": 3}
    for number in range(1, 250):
        marker = dice.choice(markers)
        getattr(marker, *dice.choices(list(steps), list(steps.values())))()
        marker.look(marker.student if dice.random() < 0.6 else None)
        if number % 60 == 0:
            regrade(lab, model, dice)
        for other in markers:
            assert other.total == model.total(other.student) or other.tab.news()

    restarted = Marker(lab.open(), model, dice)
    for student in STUDENTS:
        restarted.look(student)
        given = [part["change"] for part in lab[student].get("adjustments", ())]
        assert given == [mark for mark in [model.mark(student)] if mark is not None]
