"""What each kind of download is turned into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from grader.exchange.downloads.items import Item, Work
from grader.exchange.roster import Roster
from grader.languages.base import Submission
from grader.marking.files import FileReader
from grader.results.origin import Origin, Person

ONLY_TEXT = "Only a text entry or a link was handed in, so it needs a person to look at it."
NOBODYS = "its name does not say whose it is"
_PAPERWORK = (".csv", ".tsv", ".xls", ".xlsx", ".ods", ".yaml", ".yml", ".md")


@dataclass
class Attempt:
    """One student's or group's work, found but not yet read."""

    id: str
    origin: Origin | None
    files: list[tuple[str, Work]] = field(default_factory=list)
    """Each under the name that the student gave it."""
    problem: str = ""

    def flag(self, message: str) -> None:
        origin = self.origin or Origin()
        self.origin = replace(origin, flags=(*origin.flags, message))

    def read(self, wanted: str) -> Submission:
        """`wanted` is the scheme's file name."""
        if self.problem:
            return Submission(self.id, {}, problem=self.problem)
        reader = FileReader()
        self._add_files(reader, wanted)
        return reader.submission(self.id)

    def _add_files(self, reader: FileReader, wanted: str) -> None:
        for name, item in self.files:
            item.add_to(reader, name)


@dataclass
class Found:
    attempts: list[Attempt] = field(default_factory=list)
    unassigned: list[str] = field(default_factory=list)
    too_late: list[Person] = field(default_factory=list)
    """Those whose every attempt came after `before`."""

    def set_aside(self, item: Work, why: str) -> None:
        self.unassigned.append(f"{item.name}{'/' * item.is_folder}: {why}")


@dataclass(frozen=True)
class Request:
    roster: Roster | None
    before: datetime | None
    wanted: str
    """The scheme's file name."""


Reader = Callable[[Sequence[Item], Request], Found | None]
"""Gives None for a download that is not of its kind."""


def is_paperwork(item: Item) -> bool:
    """Such as a roster that staff saved beside the submissions."""
    return not item.is_folder and item.name.lower().endswith(_PAPERWORK)


def mostly(items: Sequence[Item], fits: Callable[[Item], object]) -> bool:
    """A few strays do not change what kind of download it is."""
    verdicts = [verdict for i in items if (verdict := bool(fits(i))) or not is_paperwork(i)]
    return any(verdicts) and 2 * sum(verdicts) >= len(verdicts)
