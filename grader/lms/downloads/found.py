"""What each kind of download is turned into."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from grader.core.results.origin import Person
from grader.lms.downloads.items import Item
from grader.lms.roster import Roster
from grader.marking.intake.entry import Entry, Readable

ONLY_TEXT = "Only a text entry or a link was handed in, so it needs a person to look at it."
NOBODYS = "its name does not say whose it is"
_PAPERWORK = (".csv", ".tsv", ".xls", ".xlsx", ".ods", ".yaml", ".yml", ".md")


@dataclass
class Found:
    entries: list[Entry] = field(default_factory=list)
    unassigned: list[str] = field(default_factory=list)
    too_late: list[Person] = field(default_factory=list)
    """Those whose every attempt came after `before`."""

    def set_aside(self, item: Readable, why: str) -> None:
        name = f"{item.name}/" if item.is_folder else item.name
        self.unassigned.append(f"{name}: {why}")


@dataclass(frozen=True)
class Request:
    roster: Roster | None
    before: datetime | None
    wanted: str
    """The scheme's file name."""
    extended: Mapping[str, datetime] = field(default_factory=dict)
    """A later `before` for each submission that has an extension."""

    def cut_off(self, submission_id: str) -> datetime | None:
        return self.extended.get(submission_id, self.before)


Reader = Callable[[Sequence[Item], Request], Found | None]
"""Gives None for a download that is not of its kind."""


def is_paperwork(item: Item) -> bool:
    """Returns True for a file such as a roster, which staff saved beside the submissions."""
    return not item.is_folder and item.name.lower().endswith(_PAPERWORK)


def mostly(items: Sequence[Item], fits: Callable[[Item], object]) -> bool:
    """Returns True if at least half the items fit, since a download may have a few strays."""
    verdicts = [verdict for i in items if (verdict := bool(fits(i))) or not is_paperwork(i)]
    return any(verdicts) and 2 * sum(verdicts) >= len(verdicts)
