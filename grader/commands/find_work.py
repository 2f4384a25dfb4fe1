"""Finds a student's work among whatever else is on their machine."""

import dataclasses
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.core.errors import GraderError, InputError
from grader.core.values.decoding import decode_text
from grader.core.values.text import printable
from grader.languages.api import Assignment, Language, NothingToMark, Submission
from grader.languages.registry import PYTHON, languages_accepted
from grader.languages.sources import LAUNCHER_MARK, is_course_file, is_untouched
from grader.languages.timeout import analysis_timeout
from grader.marking.intake.disk import id_of, name_inside, read_path
from grader.marking.intake.reader import ARCHIVE, FileReader, is_ignored

_MAX_FOLDERS = 200
_MAX_BYTES = 1_000_000
_DEFINES = re.compile(r"\b(?:def|class|val)[ \t]+(\w+)")
_RELATIVE_IMPORT = re.compile(rb"^[ \t]*from[ \t]+\.", re.MULTILINE)
_IMPORTED_PACKAGE = re.compile(r"^[ \t]*(?:from|import)[ \t]+(\w+)[. ]", re.MULTILINE)
_IMPORT_OR_PATH = re.compile(r"^.*\bimport\b.*|[\"'][^\s\"']+[\"']", re.MULTILINE)


class LocalSubmission(Struct, frozen=True):
    submission: Submission
    path: Path
    """The file, folder or archive that was read."""
    on_disk: dict[str, Path] = {}

    def paths(self, sources: dict[str, str]) -> dict[str, str]:
        """Finds where the files that a result names are, from the current folder."""
        paths = {}
        for file, text in sources.items():
            names = [name for name in self.on_disk if f"/{name}".endswith(f"/{file}")]
            same = [name for name in names if decode_text(self.submission.files[name]) == text]
            if names:
                paths[file] = shown(self.on_disk[min(same or names, key=len)])
        return paths


def shown(path: Path) -> str:
    here = Path.cwd().resolve()
    nearby = path.is_relative_to(here.parent)
    return printable(Path(os.path.relpath(path, here) if nearby else path).as_posix())


class Finder(Struct, frozen=True):
    assignment: Assignment
    confined: bool
    """Whether the sandbox would make it harmless to run the wrong file."""
    ours: frozenset[Path]
    """The course's own files, which are never the student's work."""
    bundle: Path | None = None
    tested: frozenset[str] = frozenset()
    """The student's other modules that a suite imports, though the main file may not."""
    reads_whole_folder: bool = False
    """Some check is on files that the main one need not mention, such as the student's tests."""

    @property
    def wanted(self) -> str:
        return self.assignment.scheme.file_name

    def is_other_language(self, name: str) -> bool:
        return any(language.is_code(name) for language in self._other_languages)

    @property
    def _other_languages(self) -> list[Language]:
        return languages_accepted(self.assignment.scheme)[1:]

    def ignoring(self, *reports: Path | None) -> "Finder":
        return replace(self, ours=self.ours | {path.resolve() for path in reports if path})

    def read(self, path: Path | None) -> LocalSubmission:
        if path is None:
            is_one_file = self.assignment.language is PYTHON and not self.reads_whole_folder
            main = self._find() if is_one_file else self._find_folder()
            return self._file(main, main.name) if main.is_file() else self._folder(main)
        if not path.exists():
            raise InputError("there is no such file or folder", "Check the path.", path)
        if path.is_dir():
            return self._folder(path.resolve())
        if ARCHIVE.search(path.name):
            return LocalSubmission(read_path(path, self.wanted), path)
        return self._file(path.resolve(), name_inside(path.name, self.wanted))

    def _folder(self, folder: Path) -> LocalSubmission:
        """Reads a whole folder, as staff would."""
        whole = read_path(folder, self.wanted)
        files = {name: data for name, data in whole.files.items() if folder / name not in self.ours}
        on_disk = {name: folder / name for name in files if (folder / name).is_file()}
        return LocalSubmission(dataclasses.replace(whole, files=files), folder, on_disk)

    def _file(self, main: Path, name: str) -> LocalSubmission:
        """Reads a file with only the neighbours that it mentions, and none of the rest."""
        submission = _read(main.resolve(), name)
        words = _mentioned(list(submission.files.values()))
        # A file in a package, or in `src`, imports from the folders above it.
        root = main.parent
        is_relative = any(map(_RELATIVE_IMPORT.search, submission.files.values()))
        while root != root.parent and (root / "__init__.py").is_file():
            root = root.parent
        if root == main.parent and (is_relative or root.name in _imported(submission)):
            root = root.parent
        inside = main.parent.relative_to(root)
        files = {(inside / inner).as_posix(): data for inner, data in submission.files.items()}
        unread, problem = list(submission.unread), submission.problem
        folders = [parent for parent in main.parents if parent.is_relative_to(root)]
        others = [
            path for folder in folders for path in self._inside(folder) if path not in folders
        ]
        others = [path for path in others if path not in (main, main.with_name(name))]
        words |= {"__init__", *self.tested}
        while mentioned := [path for path in others if _is_in(path, words)]:
            others = sorted(set(others).difference(mentioned))
            for path in mentioned:
                more = _read(path, path.relative_to(root).as_posix())
                # A folder that is too large to hand in shares its name with some word by chance.
                problem = problem or ("" if path.is_dir() else more.problem)
                new = {
                    k: v for k, v in more.files.items() if not f"/{k}".endswith(f"/{self.wanted}")
                }
                words |= _mentioned([data for inner, data in new.items() if PYTHON.is_code(inner)])
                files |= new
                unread += more.unread
        on_disk = {inner: root / inner for inner in files} | {(inside / name).as_posix(): main}
        submission = Submission(id_of(main), files, problem=problem, unread=tuple(unread))
        return LocalSubmission(submission, main, on_disk)

    def _inside(self, folder: Path) -> list[Path]:
        try:
            paths = sorted(path for path in folder.iterdir() if not is_ignored(path.name))
        except OSError:
            return []
        return [p for p in paths if p not in self.ours and p != self.bundle and not p.is_symlink()]

    def _find(self) -> Path:
        """Finds the nearest file of the right name, or else one with the right functions."""
        untouched: list[Path] = []
        guessed: dict[Path, bytes] = {}
        for paths in self._places():
            code = [path for path in paths if PYTHON.is_code(path.name) and os.path.isfile(path)]
            named = [
                path
                for path in code
                if PYTHON.plain_stem(path.name) == PYTHON.plain_stem(self.wanted)
            ]
            texts = {path: _start_of(path) for path in (code if self.confined else named)}
            written = {
                path: data
                for path, data in texts.items()
                if self._is_written(path.name, data) and (path in named or self._defined([data]))
            }
            if written.keys() & named:
                return self._best(written)
            untouched += named
            guessed = guessed or written
        here = Path.cwd().resolve()
        names = (path.name for path in self._inside(here))
        if any(
            self.is_other_language(name) and not is_course_file(name, self.assignment)
            for name in names
        ):
            return here
        if guessed:
            return self._best(guessed)
        if untouched:
            return untouched[0]
        raise self._not_found()

    def _find_folder(self) -> Path:
        """Finds the folder of the nearest file of the right name, to be read whole.

        Outside Python, a file need not mention the others that are built with it.
        """
        depth = self.assignment.scheme.file.count("/")
        for paths in self._places():
            named = [path for path in paths if path.name.lower() == self.wanted.lower()]
            if len(named) > 1:
                cause = f"cannot tell which to check: {' and '.join(map(shown, named[:5]))}"
                raise InputError(cause, "Give the path of one.")
            for path in named:
                is_in_place = path.as_posix().endswith(f"/{self.assignment.scheme.file}")
                return path.parents[depth if is_in_place else 0]
        here = Path.cwd().resolve()
        names = [path.name for path in self._inside(here)]
        own = [name for name in names if not is_course_file(name, self.assignment)]
        if any(map(self.assignment.language.is_code, own)):
            return here
        raise self._not_found()

    def _not_found(self) -> InputError:
        advice = "Go to the folder that has your work, or add its path to the command."
        return InputError(f"there is no {self.wanted} in {Path.cwd().resolve()}", advice)

    def _places(self) -> Iterator[list[Path]]:
        """Yields what is in the current folder, then in the bundle, then at each depth below."""
        paths, room = self._inside(Path.cwd().resolve()), _MAX_FOLDERS
        yield paths
        if self.bundle:
            yield self._inside(self.bundle)
        while folders := list(islice(filter(os.path.isdir, paths), room)):
            room -= len(folders)
            paths = [path for folder in folders for path in self._inside(folder)]
            yield paths

    @analysis_timeout()
    def _best(self, candidates: dict[Path, bytes]) -> Path:
        """Chooses among files as marking would."""
        paths = {shown(path): path for path in candidates}
        try:
            files = {name: candidates[path] for name, path in paths.items()}
            return paths[PYTHON.find_main(files, self.assignment)]
        except NothingToMark:
            return min(candidates)  # The scheme allows no other name, and marking will say so.
        except GraderError as error:
            cause = f"cannot tell which to check: {' and '.join(islice(paths, 5))}"
            raise InputError(cause, "Give the path of one.") from error

    def other_language(self, submission: Submission) -> Language | None:
        """Finds a language that has more of the work than the scheme's, without its parser."""

        def written_in(language: Language) -> list[bytes]:
            files = submission.files.items()
            return [v for k, v in files if language.is_code(k) and self._is_written(k, v)]

        own = written_in(self.assignment.language)
        for language in self._other_languages:
            other = written_in(language)
            if other and (not own or self._defined(other) > self._defined(own)):
                return language
        return None

    def _is_written(self, name: str, data: bytes) -> bool:
        if is_course_file(name, self.assignment) or data.startswith(LAUNCHER_MARK):
            return False
        return not is_untouched(decode_text(data), self.assignment)

    def _defined(self, sources: Iterable[bytes]) -> int:
        """Counts how many of the functions that checks call are defined."""
        names = {name for data in sources for name in _DEFINES.findall(decode_text(data))}
        return len(names & self.assignment.functions)


def _read(path: Path, name: str) -> Submission:
    reader = FileReader()
    reader.add_path(path, name)
    return reader.submission("")


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_BYTES)
    except OSError:
        return b""  # If it is the work, reading it in earnest will say what is wrong.


def _imported(submission: Submission) -> set[str]:
    texts = map(decode_text, submission.files.values())
    return {name for text in texts for name in _IMPORTED_PACKAGE.findall(text)}


def _mentioned(sources: list[bytes]) -> set[str]:
    """Lists the words of imports and of strings that could be paths, and each `.suffix`."""
    text = " ".join(line for data in sources for line in _IMPORT_OR_PATH.findall(decode_text(data)))
    text = unicodedata.normalize("NFC", text)
    return {
        *re.findall(r"\w+", text),
        *re.findall(r"[\w-]+", text),
        *re.findall(r"}\w*(\.\w+)", text),
    }


def _is_in(path: Path, words: set[str]) -> bool:
    name = unicodedata.normalize("NFC", path.name)
    if PYTHON.is_code(name):
        return PYTHON.stem_of(name) in words or name.removesuffix(".py") in words
    # A name that is worked out, as in f"level{n}.txt", could be any file of its kind.
    named = name.partition(".")[0] in words or path.suffix in words
    holds_package = name == "src" and any(child.stem in words for child in path.glob("*"))
    return (named or holds_package) and not ARCHIVE.search(name)
