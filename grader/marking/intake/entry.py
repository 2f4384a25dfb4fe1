"""A submission that has been found but not yet read."""

from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import replace

from grader.core.results.origin import Origin
from grader.languages.api import Submission
from grader.marking.intake.reader import FileReader


class Readable(Protocol):
    name: str
    is_folder: bool

    def add_to(self, reader: FileReader, name: str) -> None:
        """Adds a folder's contents under `name`, or a file as `name`."""


@dataclass
class Entry:
    """One student's or group's work, found but not yet read."""

    id: str
    origin: Origin | None
    files: list[tuple[str, Readable]] = field(default_factory=list)
    """Each under the name that the student gave it."""
    problem: str = ""
    beside: list[tuple[str, Readable]] = field(default_factory=list)
    """What came with the work, such as a receipt with a text entry. It is shown, and not marked."""
    _digest: str = field(default="", init=False, compare=False)

    def flag(self, message: str) -> None:
        origin = self.origin or Origin()
        self.origin = replace(origin, flags=(*origin.flags, message))

    def read(self, wanted: str) -> Submission:
        """Reads its files into memory. `wanted` is the scheme's file name."""
        if self.problem:
            return Submission(self.id, {}, problem=self.problem)
        reader = FileReader()
        self._add_files(reader, wanted)
        return reader.submission(self.id)

    def read_to_show(self, wanted: str) -> Submission:
        """Reads whatever a marker can look at, even of work that cannot be marked."""
        work, reader = self.read(wanted), FileReader()
        if work.problem:
            self._add_files(reader, wanted)
        for name, item in self.beside:
            item.add_to(reader, name)
        files, unread = reader.read_so_far()
        problem = work.problem if reader.refused else ""
        return Submission(
            self.id, {**files, **work.files}, problem=problem, unread=(*work.unread, *unread)
        )

    def digest(self, wanted: str) -> str:
        """Hashes the files. A run asks several times, and they are read only once for it."""
        self._digest = self._digest or self.read(wanted).digest
        return self._digest

    def _add_files(self, reader: FileReader, wanted: str) -> None:
        for name, item in self.files:
            item.add_to(reader, name)
