"""What markers decide in `grader review`. The store holds these types as JSON.

Each decision fills one slot, which belongs to a submission or to the whole class. A change sets or
empties some slots together, and the decisions in force are those of the latest change to each.
"""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple, TypeVar

from msgspec import Struct

from grader.core.results.staff_feedback import Spot

CLASS = ""
"""The owner of rubric items and wordings, which no submission has as its id."""


class _Decision(Struct, frozen=True, omit_defaults=True, tag=str.lower):
    pass


class Item(_Decision, frozen=True):
    """A rubric item that was added in the app, or an edit to one of the scheme's."""

    criterion: str
    id: str
    title: str
    marks: Decimal
    in_scheme: tuple[str, Decimal] | None = None
    """The scheme's title and marks at the time of the edit."""
    key: int = 0
    """The item's number on the keyboard. With 0, the order in which items were made decides."""


class Start(_Decision, frozen=True):
    """Where a criterion's mark starts, before any item."""

    at: Literal["full", "zero"]


class Wording(_Decision, frozen=True):
    """The text of a comment. Comments with the same text share it."""

    text: str


class Mark(_Decision, frozen=True):
    """The mark for a manual criterion: the sum of its items, unless one is typed."""

    marker: str
    version: str
    out_of: Decimal
    items: tuple[str, ...] = ()
    typed: Decimal | None = None


class Override(_Decision, frozen=True):
    """The mark for a check, or the final mark."""

    marks: Decimal
    reason: str
    version: str
    group: str = ""
    automatic: Decimal | None = None
    """What the check, or all of them, had earned when the marker decided."""
    hand_in: str = ""
    """Names the files of work that no check ran on, since its `version` may not cover them."""


class Extension(_Decision, frozen=True):
    """A new deadline or a length of time. With neither, the late penalty is waived."""

    text: str
    until: datetime | None = None
    length: tuple[timedelta, timedelta] | None = None


class Submitted(_Decision, frozen=True):
    time: datetime
    version: str


class Anchor(Struct, frozen=True):
    """The lines that a comment was written on, with enough to find them in changed work."""

    file: str
    first: int
    last: int
    quote: str
    file_digest: str


class SpotAnchor(Struct, frozen=True):
    """An `Anchor` for a cell, a figure or lines of a file as it was handed in."""

    file: str
    spot: Spot
    quote: str
    digest: str
    """Of the figure, or else of the file."""
    hand_in: str


class Comment(_Decision, frozen=True):
    wording: str
    marker: str
    version: str
    check: str = ""
    anchor: Anchor | None = None
    spot_anchor: SpotAnchor | None = None


class Settled(_Decision, frozen=True):
    """The flags that a marker has looked into, on this version of the work."""

    flags: tuple[str, ...]
    version: str


class Shares(_Decision, frozen=True):
    """How the class is shared out."""

    markers: dict[str, str]
    """Each submission's marker, by its owner's key."""


Decision = (
    Item | Start | Wording | Mark | Override | Extension | Submitted | Comment | Settled | Shares
)
Kind = TypeVar("Kind", bound=_Decision)


class Slot(NamedTuple):
    owner: str
    """A submission's id, `CLASS`, or a person who had handed in nothing: see extensions.py."""
    name: str
    """The check, criterion, item, wording or comment. It is empty where there can be only one."""
    kind: str

    @classmethod
    def of(cls, kind: type[_Decision], owner: str, name: str = "") -> "Slot":
        return cls(owner, name, kind.__name__.lower())

    def is_of(self, *kinds: type[_Decision]) -> bool:
        return any(self.kind == kind.__name__.lower() for kind in kinds)


Entries = Mapping[Slot, Decision | None]


class ReviewChange(Struct, frozen=True):
    """What one keystroke or form did."""

    number: int
    revision: str
    """Random, so that two copies of a store that have grown apart are told apart."""
    marker: str
    time: datetime
    summary: str
    undoes: int | None
    entries: Entries
    is_chosen: bool = False
    """For an undo: it was chosen in the history, and is no step back or forward by a key."""


class Decisions:
    """Every change so far, and the decisions that they leave in force."""

    def __init__(self) -> None:
        self.changes: list[ReviewChange] = []
        self.by_owner: dict[str, dict[Slot, Decision]] = {}
        self.wording_uses = Counter[str]()
        self.item_uses = Counter[tuple[str, str]]()
        """By criterion and item."""
        self.markers: dict[str, str] = {}
        """Each marker's name as it was first spelt, by its case-folded form."""
        self._history: dict[str, list[ReviewChange]] = {}
        self._ranks: dict[Slot, int] = {}
        """The order in which slots were first filled."""

    @property
    def revision(self) -> str:
        return self.changes[-1].revision if self.changes else ""

    def apply(self, change: ReviewChange) -> None:
        self.changes.append(change)
        self.markers.setdefault(change.marker.casefold(), change.marker)
        for owner in {slot.owner for slot in change.entries}:
            self._history.setdefault(owner, []).append(change)
        for slot, new in change.entries.items():
            in_force = self.by_owner.setdefault(slot.owner, {})
            self._count(slot, in_force.get(slot), -1)
            self._count(slot, new, +1)
            if new is None:
                in_force.pop(slot, None)
                continue
            is_restored = slot in self._ranks and slot not in in_force
            self._ranks.setdefault(slot, len(self._ranks))
            in_force[slot] = new
            if is_restored:
                in_order = sorted(in_force, key=self._ranks.__getitem__)
                self.by_owner[slot.owner] = {filled: in_force[filled] for filled in in_order}

    def _count(self, slot: Slot, decision: Decision | None, step: int) -> None:
        if isinstance(decision, Comment):
            self.wording_uses[decision.wording] += step
        elif isinstance(decision, Mark):
            for item in decision.items:
                self.item_uses[slot.name, item] += step

    def at(self, slot: Slot) -> Decision | None:
        return self.by_owner.get(slot.owner, {}).get(slot)

    def get(self, kind: type[Kind], owner: str, name: str = "") -> Kind | None:
        found = self.at(Slot.of(kind, owner, name))
        return found if isinstance(found, kind) else None

    def all(self, kind: type[Kind], owner: str) -> dict[str, Kind]:
        """Returns an owner's decisions of one kind by name, the oldest first."""
        in_force = self.by_owner.get(owner, {})
        return {slot.name: made for slot, made in in_force.items() if isinstance(made, kind)}

    def versions_judged(self, owner: str, comments: bool = True) -> set[str]:
        """Returns the versions of the work that an owner's marks, times and `comments` are on."""
        return {
            made.version
            for made in self.by_owner.get(owner, {}).values()
            if isinstance(made, Mark | Override | Submitted)
            or (comments and isinstance(made, Comment))
        }

    def text_of(self, comment: Comment) -> str:
        wording = self.get(Wording, CLASS, comment.wording)
        assert wording, "no change removes a wording"
        return wording.text

    def uses_by_text(self) -> Counter[str]:
        """Counts the places of each comment. In a store of format 1, wordings may be alike."""
        uses = Counter[str]()
        for name, wording in self.all(Wording, CLASS).items():
            uses[wording.text] += self.wording_uses[name]
        return uses

    def history(self, owner: str) -> list[ReviewChange]:
        return self._history.get(owner, [])

    def as_of(self, slot: Slot, count: int) -> Decision | None:
        """Returns what a slot held after the first `count` changes."""
        last = self.last_change(slot, before=count + 1)
        return last.entries[slot] if last else None

    def last_change(self, slot: Slot, before: int | None = None) -> ReviewChange | None:
        """Finds the latest change to a slot, or the latest with a number below `before`."""
        for change in reversed(self.history(slot.owner)):
            if slot in change.entries and (before is None or change.number < before):
                return change
        return None
