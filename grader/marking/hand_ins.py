"""A marks folder's copy of all that was handed in, so that review needs no download.

Each hand-in is a list of files, and each file is kept once under its hash, however many students
have it. The next run of `grade` makes again whatever is missing.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from grader.core.errors import InputError
from grader.core.results.model import DrawnFigure
from grader.core.results.storage import STATE, contents, read_versioned, to_json, write_atomically
from grader.core.values.text import printable
from grader.marking.intake.entry import Entry

FORMAT = 1


class HandedFile(Struct, frozen=True, omit_defaults=True):
    name: str
    size: int = 0
    digest: str = ""
    left_out: str = ""
    """Why the file could not be read, if it is only listed."""


class KeptFigure(Struct, frozen=True):
    cell: int
    png: HandedFile
    """It has the name of the notebook that drew it."""


class HandIn(Struct, frozen=True, omit_defaults=True):
    format: int
    files: tuple[HandedFile, ...] = ()
    cut_short: str = ""
    """Why the list may lack some files."""
    drawn: tuple[KeptFigure, ...] = ()
    """The figures that its notebook drew in marking."""

    @property
    def stored(self) -> list[HandedFile]:
        return [*self.files, *(figure.png for figure in self.drawn)]


@dataclass(frozen=True)
class HandIns:
    out: Path

    @property
    def _folder(self) -> Path:
        return self.out / STATE / "hand-ins"

    def get(self, key: str) -> HandIn | None:
        with suppress(InputError):
            return read_versioned(self._folder / f"{key}.json", HandIn, FORMAT)
        return None

    def read(self, file: HandedFile) -> bytes | None:
        """Returns a file's bytes, or None if they were never read or have been lost."""
        data = contents(self._folder / file.digest) if file.digest.isalnum() else b""
        return data if file.digest and len(data) == file.size else None

    def keep(
        self, entry: Entry, wanted: str, is_graded: bool, figures: Sequence[DrawnFigure] = ()
    ) -> str:
        """Keeps an entry's files, unless they are kept already, and returns their key."""
        # The digest of work that could not be read says nothing about its files.
        key = entry.digest(wanted) if is_graded and not entry.beside else ""
        if key and figures:
            key = sha256(key.encode() + to_json(figures)).hexdigest()
        if key and (kept := self.get(key)) and all(map(self._has, kept.stored)):
            return key
        self._folder.mkdir(exist_ok=True)
        work = entry.read_to_show(wanted)
        files = [self._keep_file(name, data) for name, data in sorted(work.files.items())]
        files += [HandedFile(printable(name), left_out=printable(why)) for name, why in work.unread]
        drawn = [
            KeptFigure(cell, self._keep_file(file, png))
            for file, cell, png in map(astuple, figures)
        ]
        listed = to_json(HandIn(FORMAT, tuple(files), printable(work.problem), tuple(drawn)))
        key = key or sha256(listed).hexdigest()
        if contents(self._folder / f"{key}.json") != listed:
            write_atomically(self._folder / f"{key}.json", listed)
        return key

    def keep_only(self, keys: Collection[str]) -> None:
        """Deletes every other hand-in, and the files that only those had."""
        if all(path.stem in keys for path in self._folder.glob("*.json")):
            return
        needed = {f"{key}.json" for key in keys}
        for hand_in in filter(None, map(self.get, keys)):
            needed.update(file.digest for file in hand_in.stored)
        for path in self._folder.iterdir():
            if path.name not in needed:
                path.unlink()

    def _has(self, file: HandedFile) -> bool:
        path = self._folder / file.digest
        return not file.digest or (path.is_file() and path.stat().st_size == file.size)

    def _keep_file(self, name: str, data: bytes) -> HandedFile:
        file = HandedFile(printable(name), len(data), sha256(data).hexdigest())
        if not self._has(file):
            write_atomically(self._folder / file.digest, data)
        return file
