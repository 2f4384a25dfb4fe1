"""A criterion's rubric: the scheme's items, with what markers have added and edited."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from msgspec.structs import replace

from grader.core.results.model import CriterionInfo, tidy, total
from grader.core.values.text import printable
from grader.records.adjustments.decisions import CLASS, Decisions, Item, Mark, Slot, Start
from grader.scheme.policy import Criterion


@dataclass(frozen=True)
class Rubric:
    criterion: CriterionInfo
    items: dict[str, Item]
    """By id, in the order of their keys, which each has."""
    starts_full: bool
    scheme_says_start: bool
    notices: tuple[str, ...]

    def marks(self, mark: Mark) -> Decimal | None:
        """Works out a mark, or returns None if it no longer fits the criterion."""
        most = self.criterion.max_score
        if mark.typed is not None:
            return mark.typed if mark.typed <= most else None
        if not all(name in self.items for name in mark.items):
            return None
        start = most if self.starts_full else Decimal(0)
        earned = total([start, *(self.items[name].marks for name in mark.items)])
        return max(Decimal(0), min(earned, most))


def item_slot(item: Item) -> Slot:
    return Slot.of(Item, CLASS, f"{item.criterion}/{item.id}")


def rubrics_of(
    criteria: Iterable[CriterionInfo], in_scheme: Iterable[Criterion], decisions: Decisions
) -> dict[str, Rubric]:
    written = {criterion.id: criterion for criterion in in_scheme}
    return {
        criterion.id: _rubric(criterion, written.get(criterion.id), decisions)
        for criterion in criteria
    }


def _rubric(criterion: CriterionInfo, written: Criterion | None, decisions: Decisions) -> Rubric:
    items, notices = {}, []
    for listed in written.rubric if written else ():
        title, marks = printable(listed.title), tidy(listed.marks)
        items[listed.id] = Item(criterion.id, listed.id, title, marks, (title, marks))
    # Extra credit has to be earned, or an item such as "Not attempted" would give all of it.
    only_adds = any(item.marks > 0 for item in items.values()) if items else criterion.extra
    for edit in decisions.all(Item, CLASS).values():
        if edit.criterion != criterion.id:
            continue
        if edit.in_scheme is None:
            items[edit.id] = edit
        elif current := items.get(edit.id):
            items[edit.id] = item = _latest(current, edit)
            if edit.marks not in (edit.in_scheme[1], item.marks):
                notices.append(
                    f"The rubric item `{item.id}` was made {edit.marks} in review, and then "
                    f"{item.marks} in the scheme. The scheme's counts."
                )
    stated, chosen = written and written.start, decisions.get(Start, CLASS, criterion.id)
    start = stated or (chosen and chosen.at) or ("zero" if only_adds else "full")
    return Rubric(
        criterion,
        _with_keys(items, criterion, written, decisions),
        start == "full",
        bool(stated),
        tuple(notices),
    )


def _with_keys(
    items: dict[str, Item],
    criterion: CriterionInfo,
    written: Criterion | None,
    decisions: Decisions,
) -> dict[str, Item]:
    """Gives each item its key. A deleted item leaves a gap, so that no other's key moves."""
    made = dict.fromkeys(item.id for item in written.rubric) if written else {}
    if any(not item.key and not item.in_scheme for item in items.values()):
        # A store of format 1 has no keys.
        for change in decisions.history(CLASS):
            for old in change.entries.values():
                if isinstance(old, Item) and old.criterion == criterion.id and not old.key:
                    made.setdefault(old.id)
    by_key: dict[int, Item] = {}
    for item in sorted(items.values(), key=lambda item: not item.key):
        key = item.key or list(made).index(item.id) + 1
        while key in by_key:
            key += 1
        by_key[key] = replace(item, key=key)
    return {item.id: item for _, item in sorted(by_key.items())}


def _latest(current: Item, edit: Item) -> Item:
    """Takes the title and the marks from the edit, unless the scheme has changed them since."""
    assert edit.in_scheme
    title, marks = edit.in_scheme
    return replace(
        current,
        key=edit.key,
        title=edit.title if current.title == title else current.title,
        marks=edit.marks if current.marks == marks else current.marks,
    )
