"""Finds a student's work among whatever else is on their machine."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from grader.errors import InputError
from grader.languages.base import Submission
from grader.languages.python.finding import is_code, stem_of
from grader.languages.scala.language import is_code as is_scala
from grader.marking.files import ARCHIVE, FileReader, is_litter
from grader.marking.intake import Entry, id_of
from grader.values.text import decode_text, printable

_MOST_FOLDERS = 200
_MOST_BYTES = 1_000_000
_IMPORT_OR_PATH = re.compile(r"^.*\bimport\b.*|[\"'][^\s\"']+[\"']", re.MULTILINE)


@dataclass(frozen=True)
class Work:
    submission: Submission
    path: Path
    """The file, folder or archive that was read."""
    on_disk: dict[str, Path] = field(default_factory=dict)

    def paths(self, sources: dict[str, str]) -> dict[str, str]:
        """Where the files that a result names are, from the current folder."""
        paths = {}
        for file, text in sources.items():
            names = [name for name in self.on_disk if f"/{name}".endswith(f"/{file}")]
            same = [name for name in names if decode_text(self.submission.files[name])[0] == text]
            if names:
                paths[file] = shown(self.on_disk[min(same or names, key=len)])
        return paths


def shown(path: Path) -> str:
    here = Path.cwd().resolve()
    nearby = path.is_relative_to(here.parent)
    return printable(Path(os.path.relpath(path, here) if nearby else path).as_posix())


@dataclass(frozen=True)
class Finder:
    wanted: str
    starter: str
    ours: frozenset[Path]
    """The course's own files, which are never the student's work."""
    bundle: Path | None = None

    def ignoring(self, *reports: Path | None) -> "Finder":
        return replace(self, ours=self.ours | {path.resolve() for path in reports if path})

    def read(self, path: Path | None) -> Work:
        if path is None:
            main = self._find()
            return self._file(main, main.name) if main.is_file() else self._folder(main)
        if not path.exists():
            raise InputError("there is no such file or folder", "Check the path.", path)
        if path.is_dir():
            return self._folder(path.resolve())
        if ARCHIVE.search(path.name):
            return Work(Entry(id_of(path), (path.resolve(),)).read(self.wanted), path)
        name = self.wanted if path.name.lower().endswith(".py") else path.name
        return self._file(path.resolve(), name)

    def _folder(self, folder: Path) -> Work:
        """All of it, as staff would read it."""
        whole = Entry(id_of(folder), (folder,)).read(self.wanted)
        files = {name: data for name, data in whole.files.items() if folder / name not in self.ours}
        on_disk = {name: folder / name for name in files if (folder / name).is_file()}
        return Work(replace(whole, files=files), folder, on_disk)

    def _file(self, main: Path, name: str) -> Work:
        """With only those neighbours that it mentions, since its folder may hold anything."""
        unread = [path for path in self._inside(main.parent) if path.name not in (name, main.name)]
        submission = _read(main.resolve(), name)
        files, problem = dict(submission.files), submission.problem
        words = _mentioned(list(files.values()))
        while path := next((path for path in unread if _is_in(path, words)), None):
            unread.remove(path)
            more = _read(path, path.name)
            # A folder that is too large to hand in shares its name with some word by chance.
            problem = problem or ("" if path.is_dir() else more.problem)
            new = {k: v for k, v in more.files.items() if not k.endswith(f"/{self.wanted}")}
            words |= _mentioned([data for each, data in new.items() if is_code(each)])
            files |= new
        on_disk = {each: main.parent / each for each in files} | {name: main}
        return Work(Submission(id_of(main), files, problem=problem), main, on_disk)

    def _inside(self, folder: Path) -> list[Path]:
        try:
            paths = sorted(path for path in folder.iterdir() if not is_litter(path.name))
        except OSError:
            return []
        return [p for p in paths if p not in self.ours and p != self.bundle and not p.is_symlink()]

    def _find(self) -> Path:
        """Only by its name: some other script that happens to be here must never be run."""
        untouched = []
        for candidates in self._places():
            written = [path for path in candidates if not self.is_starter(_start_of(path))]
            if len({_start_of(path) for path in written}) > 1:
                names = " and ".join(map(shown, written[:5]))
                raise InputError(f"cannot tell which to check: {names}", "Give the path of one.")
            if written:
                return written[0]
            untouched += candidates
        if any(is_scala(path.name) for path in self._inside(Path.cwd())):
            return Path.cwd()
        if untouched:
            return untouched[0]
        advice = "Go to the folder that has your work, or add its path to the command."
        raise InputError(f"there is no {self.wanted} in {Path.cwd()}", advice)

    def _places(self) -> Iterator[list[Path]]:
        here = self._inside(Path.cwd().resolve())
        yield [path for path in here if path.name == self.wanted and os.path.isfile(path)]
        alike = [path for path in here if _plain(path.name) == _plain(self.wanted)]
        yield [path for path in alike if is_code(path.name) and os.path.isfile(path)]
        for folders in [self.bundle] if self.bundle else [], filter(os.path.isdir, here):
            paths = (folder / self.wanted for folder in islice(folders, _MOST_FOLDERS))
            yield [path for path in paths if os.path.isfile(path) and path not in self.ours]

    def is_starter(self, data: bytes) -> bool:
        return decode_text(data)[0].split() in ([], self.starter.split())


def _read(path: Path, name: str) -> Submission:
    reader = FileReader()
    reader.add_path(path, name)
    return reader.submission("")


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MOST_BYTES)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", stem_of(name)).lower()


def _mentioned(sources: list[bytes]) -> set[str]:
    """The words of imports and of strings that could be paths, and each `.suffix` among them."""
    text = " ".join(
        each for data in sources for each in _IMPORT_OR_PATH.findall(decode_text(data)[0])
    )
    return {
        *re.findall(r"\w+", text),
        *re.findall(r"[\w-]+", text),
        *re.findall(r"}\w*(\.\w+)", text),
    }


def _is_in(path: Path, words: set[str]) -> bool:
    if is_code(path.name):
        return stem_of(path.name) in words
    # A name that is worked out, as in f"level{n}.txt", could be any file of its kind.
    named = path.name.partition(".")[0] in words or path.suffix in words
    return named and not ARCHIVE.search(path.name)
