"""A submission that has been found but not yet read."""

from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import replace

from grader.core.results.origin import Origin
from grader.core.values.digest import short_digest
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
    typed: str | None = None
    """The student's own words in what is `beside` the work, without the LMS's."""
    _digest: str = field(default="", init=False, compare=False)
    _unread_digest: str = field(default="", init=False, compare=False)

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
        """Hashes the files to mark. A run asks several times, so the answer is kept."""
        if not self._digest:
            work, reader = self.read(wanted), FileReader()
            self._digest = work.digest
            if work.problem:
                self._add_files(reader, wanted)
            if files := reader.read_so_far()[0]:
                self._unread_digest = Submission(self.id, files).digest
        return self._digest

    def unmarked_digest(self, wanted: str) -> str | None:
        """Hashes what `digest` leaves out: typed text, and the files of work that cannot be marked.

        Returns empty text if the student typed nothing, and None if there was nowhere to type.
        """
        self.digest(wanted)
        if self.typed or self._unread_digest:
            return short_digest((self.typed, self._unread_digest))
        return self.typed

    def _add_files(self, reader: FileReader, wanted: str) -> None:
        for name, item in self.files:
            item.add_to(reader, name)
