"""Gathers the course's files for one suite, and keeps back those that no worker may hold."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from posixpath import dirname, normpath

from grader.core.errors import GraderError
from grader.core.values.decoding import read_python
from grader.languages.answer_files import answer_files
from grader.languages.api import Assignment
from grader.languages.python.loading.project import as_source
from grader.languages.python.suites import layout
from grader.languages.python.suites.pruning import without_other_tests
from grader.languages.python.suites.statements import words_in
from grader.languages.python.suites.workspace import provided_files
from grader.languages.suites.targets import Test, named_in
from grader.scheme.backups import is_backup_of_code
from grader.scheme.checks import Check, ScriptedCheck
from grader.scheme.hand_in import beside_reference, is_handed_in

MAX_MB = 64
_CODE = (".py", ".pyc", ".ipynb")


class CourseFiles:
    def __init__(
        self, spec: Check, scheme_path: Path, assignment: Assignment, targets: Sequence[Test] = ()
    ) -> None:
        scheme, self._folder = assignment.scheme, assignment.folder
        self._scheme, self._file = scheme, scheme.file
        self._provided = provided_files(assignment)
        self._reference = set(answer_files(assignment.reference_path, scheme, self._folder))
        self.targets = list(targets)
        self.settings_path = layout.settings_of(named_in(spec), self._folder)
        """Where pytest's settings are, from the scheme's folder."""
        self.settings = self.settings_path.rpartition("../")[2]
        """Where a worker has those settings. A file from above the scheme goes at the top."""
        others = [other for other in scheme.checks if other.id != spec.id]
        tests = [test for other in others for test in layout.targets_of(other, self._folder)]
        tests += [Test.parse(other.pytest) for other in others if isinstance(other, ScriptedCheck)]
        self._others = {normpath(test.file) for test in tests}
        answers = [scheme.reference, *(mistake.file for mistake in scheme.misconceptions)]
        self._answers = {
            path.resolve()
            for name in answers
            for path in answer_files(self._folder / name, scheme, self._folder).values()
        }
        self._scheme_files = {
            scheme_path.resolve(),
            scheme_path.with_suffix(".cases.json").resolve(),
        }
        self._model = assignment.reference_path.read_bytes()
        named = [self._file, *(test.file for test in self.targets)]
        self._crowded = {str(parent) for name in named for parent in PurePosixPath(name).parents}
        """The folders round the work and the tests, where anything at all may be lying about."""
        self._withheld: set[str] = set()
        self.files: dict[str, bytes] = {}
        self.beside_reference: dict[str, str] = {}
        """For each file that the scheme's folder lacks, its true path from that folder."""
        self.written: set[str] = set()
        self.outputs: set[str] = set()
        """The written files that the reference makes for itself."""
        self.run_or_read: set[str] = set()
        """The modules that a program has loaded, or a test has read as text."""
        self.outside: list[str] = []
        """The paths that the tests reached for, and that lie above the scheme's folder."""
        self.missing_databases: list[str] = []
        self.refused: list[str] = []
        """The reference's files that the tests reached for."""
        self.consulted: set[str] = set()
        self.reads_work = False
        """Whether a test has opened the work as a file."""
        self.reads_text = False
        """Whether one has opened any module of the work other than to run it."""
        for name in layout.loaded_files(spec, self._folder, self.targets):
            self._add(self.settings if name == self.settings_path else name)
        for test in named_in(spec):
            self._add_data_under(test.file)

    def fetch(self, name: str, how: str) -> dict[str, bytes]:
        """Adds what a test has reached for, if the course has it. Returns what it has."""
        name = normpath(name)
        if name.startswith(("../", "/")) or name == "..":
            if name.startswith("../") and (self._folder / name).exists():
                self.outside.append(name)
            return {}
        if how in ("text", "run"):
            self.run_or_read.add(name)
            self.reads_text |= how == "text" and (name == self._file or name in self._reference)
            return {}
        if how in ("change", "output"):
            (self.outputs if how == "output" else self.written).add(name)
            return {}
        path = self.path_of(name)
        if how == "database" and not path.is_file() and name not in self._provided:
            self.missing_databases.append(name)
        self.consulted.add(f"{name}/" if how == "listing" else name)
        self.reads_work |= name == self._file and how == "file"
        if (
            how == "module"
            and (name in self._reference or name in self._scheme.hand_in)
            and name not in (self._file, *self._provided)
        ):
            self._refuse(name)
        elif path.is_file():
            self._add(name)
        elif path.is_dir():
            self._add_folder(name)
            for entry in sorted(path.iterdir()) if how == "listing" else ():
                inner = normpath(f"{name}/{entry.name}")
                if name in self._crowded and _is_other_code(entry):
                    continue
                if entry.is_dir() and not entry.name.startswith((".", "__pycache__")):
                    self._add_folder(inner)
                elif entry.is_file() and entry.resolve() not in self._answers:
                    self._add(inner)
        asked = (name, f"{name}/")
        return {
            file: data
            for file, data in self.files.items()
            if file in asked or (how == "listing" and (dirname(file.rstrip("/")) or ".") == name)
        }

    def fetch_for_children(self, wants: Sequence[tuple[str, str]]) -> bool:
        """Adds what the tests' own processes lacked. Returns True if the survey must run again."""
        known = set(self.files)
        for name, how in wants:
            if how == "named" and self.path_of(name).is_file():
                self.fetch(name, "file")
            elif how in ("file", "database", "module", "listing"):
                self.fetch(name, how)
        if self.files.keys() - known:
            return True
        # What a process does with a file shows only once it has had them all.
        for name, how in wants:
            if how in ("text", "run", "change", "output"):
                self.fetch(name, how)
        return False

    def path_of(self, name: str) -> Path:
        """Finds a worker's file under the scheme or, given `hand_in`, beside the reference."""
        path = self._folder / (self.settings_path if name == self.settings else name)
        if self._scheme.hand_in and not path.exists():
            other = beside_reference(name, self._scheme, self._folder)
            if other and other.exists():
                self.consulted.add(self._from_scheme(other) + "/" * other.is_dir())
                return other
        return path

    def is_answer(self, name: str) -> bool:
        """Returns True for a file of the reference's, or at a path that students fill."""
        # A file at the same path as one of the reference's is the starter's version of it.
        is_students = name in self._reference or is_handed_in(name, self._scheme)
        return is_students or self.path_of(name).resolve() in self._answers

    def withhold(self, names: Sequence[str]) -> None:
        """Keeps these files from later surveys, in place of any that were withheld before."""
        restored, self._withheld = self._withheld.difference(names), set(names)
        for name in names:
            self.files.pop(name, None)
        for name in sorted(restored):
            self._add(name)

    def _from_scheme(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._folder)).as_posix()

    def _add_data_under(self, name: str) -> None:
        """Adds the data in a folder of tests that is this check's alone."""
        is_shared = name == "." or any(other.startswith(f"{name}/") for other in self._others)
        if (self._folder / name).is_dir() and not is_shared:
            for file in layout.files_under(name, self._folder):
                self.consulted.add(f"{dirname(file)}/")
                if not file.endswith(_CODE):
                    self._add(file)

    def _add_folder(self, name: str) -> None:
        if name != ".":
            self.files[f"{name}/"] = b""

    def _refuse(self, name: str) -> None:
        # The reference also asks, for its own modules.
        if name not in self.refused and Path(name).stem in self._words() - {"__init__"}:
            self.refused.append(name)

    def _add(self, name: str) -> None:
        path = self.path_of(name)
        if (
            name in (*self.files, self._file, *self._provided)
            or path.resolve() in self._scheme_files
        ):
            return
        if name in self._withheld or is_backup_of_code(name):
            return
        if self.is_answer(name):
            self._refuse(name)
            return
        if path.stat().st_size + sum(map(len, self.files.values())) > MAX_MB << 20:
            raise GraderError(f"With {name}, the suite's files come to more than {MAX_MB} MB.")
        self.consulted.add(name)
        data = path.read_bytes()
        if name.endswith(".py") and data.strip() and data == self._model:
            self._refuse(name)
            return
        if path != self._folder / name:
            self.beside_reference[name] = self._from_scheme(path)
        self.files[name] = self._source(name, data) if name.endswith(".py") else data

    def _source(self, name: str, data: bytes) -> bytes:
        """Returns a module as the worker gets it, with no tests in it but this check's own."""
        source = read_python(data)
        text = source.text
        chosen = [test.name for test in self.targets if test.file == name]
        if "" not in chosen and (chosen or name in self._others):
            text = without_other_tests(text, chosen, self._words())
        return as_source(text) if source.encoding or text != source.text else data

    def _words(self) -> set[str]:
        """Lists the words in the modules that have been gathered so far."""
        held = [data for name, data in self.files.items() if name.endswith(".py")]
        return words_in(b" ".join(held).decode(errors="replace"))


def _is_other_code(path: Path) -> bool:
    """Returns True if a path may be, or hold, anyone's solution. No listing brings that."""
    if path.is_dir():
        return any(inner.suffix in _CODE for inner in path.rglob("*"))
    return path.suffix in _CODE and not layout.is_test_file(path.name)
