"""A submission on disk: a folder, an archive or a loose file."""

import re
from dataclasses import dataclass
from pathlib import Path

from grader.languages.base import Submission
from grader.marking.files import ARCHIVE, FileReader
from grader.values.text import printable

_EXTENSION = re.compile(r"(\.(py|ipynb|scala))?\.\w{1,5}$", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """A submission that has been found but not yet read."""

    id: str
    paths: tuple[Path, ...]

    def read(self, wanted: str) -> Submission:
        """`wanted` is the scheme's file name, which a loose `quill.py` stands for."""
        reader = FileReader()
        for path in self.paths:
            reader.add_path(path, "" if path.is_dir() else name_inside(path.name, wanted))
        return reader.submission(self.id)


def name_inside(loose_file: str, wanted: str) -> str:
    return wanted if loose_file.lower().endswith(".py") else loose_file


def id_of(path: Path) -> str:
    if path.is_dir():
        return printable(path.resolve().name if path.name in ("", "..") else path.name)
    return id_of_file(path.name)


def id_of_file(name: str) -> str:
    pattern = ARCHIVE if ARCHIVE.search(name) else _EXTENSION
    return printable(pattern.sub("", name))
