"""A submission on disk: a folder, an archive or a loose file."""

import re
from pathlib import Path, PurePosixPath

from grader.core.values.text import printable
from grader.languages.api import Submission
from grader.languages.registry import LANGUAGES
from grader.marking.intake.reader import ARCHIVE, FileReader

_SOURCE = "|".join(re.escape(suffix) for language in LANGUAGES for suffix in language.suffixes)
_EXTENSION = re.compile(rf"({_SOURCE})?\.\w{{1,5}}$", re.IGNORECASE)


def read_path(path: Path, wanted: str) -> Submission:
    """Reads one submission. `wanted` is the scheme's file, which a loose `quill.py` stands for."""
    reader = FileReader()
    reader.add_path(path.resolve(), "" if path.is_dir() else name_inside(path.name, wanted))
    return reader.submission(id_of(path))


def name_inside(loose_file: str, wanted: str) -> str:
    suffix = PurePosixPath(loose_file.lower()).suffix
    if suffix == ".py" or (suffix == ".ipynb" and wanted.endswith(suffix)):
        return PurePosixPath(wanted).with_suffix(suffix).as_posix()
    return loose_file


def id_of(path: Path) -> str:
    if path.is_dir():
        return printable(path.resolve().name if path.name in ("", "..") else path.name)
    return id_of_file(path.name)


def id_of_file(name: str) -> str:
    pattern = ARCHIVE if ARCHIVE.search(name) else _EXTENSION
    return printable(pattern.sub("", name))
