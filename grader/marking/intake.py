"""A folder of submissions: each subfolder, archive or loose file is one."""

import re
from dataclasses import dataclass
from pathlib import Path

from grader.errors import InputError
from grader.languages.base import Submission
from grader.marking.files import ARCHIVE, FileReader, is_litter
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


def find_submissions(folder: Path) -> list[Entry]:
    """Entries of one name, such as `quill.py` and `quill.pdf`, are one submission."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        advice = "Give a folder with a subfolder, archive or file for each student."
        raise InputError(f"cannot be read: {error.strerror}", advice, folder) from error
    by_id: dict[str, list[Path]] = {}
    for path in paths:
        if not is_litter(path.name):
            by_id.setdefault(id_of(path), []).append(path)
    if not by_id:
        raise InputError("there are no submissions in it", "Check the path.", folder)
    return [Entry(name, tuple(paths)) for name, paths in sorted(by_id.items())]
