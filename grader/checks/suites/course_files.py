"""Gathers the course's files for one suite, and keeps back those that no worker may hold."""

from pathlib import Path, PurePosixPath
from posixpath import dirname, normpath

from grader.checks.context import Context
from grader.checks.kinds.base import Test
from grader.checks.suites import layout
from grader.checks.suites.pruning import without_other_tests, words_in
from grader.errors import GraderError
from grader.languages.python.project import as_source
from grader.scheme.answer_files import answer_files
from grader.scheme.model import Check
from grader.scheme.tested_modules import may_be_set_work
from grader.values.decoding import read_python

MAX_MB = 64
_CODE = (".py", ".pyc", ".ipynb")


class CourseFiles:
    def __init__(self, spec: Check, scheme_path: Path, context: Context) -> None:
        scheme, self._folder = context.plan.scheme, context.folder
        self._file, self._provided = scheme.file, context.plan.provided
        self._reference = set(answer_files(context.reference_path, scheme, self._folder))
        self.targets = layout.targets_of(spec, self._folder)
        self.settings = layout.settings_of(self.targets, self._folder)
        others = [other for other in scheme.checks if other.id != spec.id]
        tests = [test for other in others for test in layout.targets_of(other, self._folder)]
        tests += [Test.parse(other.pytest) for other in others if other.pytest]
        self._others = {normpath(test.file) for test in tests}
        answers = [scheme.reference, *(each.file for each in scheme.misconceptions)]
        self._answers = {
            path.resolve()
            for name in answers
            for path in answer_files(self._folder / name, scheme, self._folder).values()
        }
        self._scheme = {scheme_path.resolve(), scheme_path.with_suffix(".cases.json").resolve()}
        self._beside_reference = context.reference_path.resolve().parent
        self._model = context.reference_path.read_bytes()
        named = [self._file, *(test.file for test in self.targets)]
        self._crowded = {str(parent) for name in named for parent in PurePosixPath(name).parents}
        """The folders round the work and the tests, where anything at all may be lying about."""
        self._read: set[str] = set()
        self._outputs: set[str] = set()
        self.files: dict[str, bytes] = {}
        self.refused: list[str] = []
        """The reference's files that the tests reached for."""
        self.consulted: set[str] = set()
        self.reads_work = False
        """Whether a test has opened the work as a file."""
        self.reads_text = False
        """Whether one has opened any module of the work other than to run it."""
        for name in layout.loaded_files(spec, self._folder):
            self._add(name)
        for test in layout.named_in(spec):
            self._add_data_under(test.file)

    def fetch(self, name: str, how: str) -> dict[str, bytes]:
        """Adds what a test has reached for, if the course has it. Returns what it has."""
        name = normpath(name)
        path = self._folder / name
        if name.startswith(("../", "/")) or name == "..":
            return {}
        if how == "text":
            self.reads_text |= name == self._file or name in self._reference
            return {}
        if how == "output":
            self._leave_out_output(name)
            return self.fetch(dirname(name), "file") if dirname(name) else {}
        self._read.add(name)
        self.consulted.add(f"{name}/" if how == "listing" else name)
        self.reads_work |= name == self._file and how == "file"
        if (
            how == "module"
            and name in self._reference
            and name not in (self._file, *self._provided)
        ):
            self._refuse(name)
        elif path.is_file():
            self._add(name)
        elif path.is_dir():
            self._add_folder(name)
            for each in sorted(path.iterdir()) if how == "listing" else ():
                inner = normpath(f"{name}/{each.name}")
                if name in self._crowded and _is_other_code(each):
                    continue
                if each.is_dir() and not each.name.startswith((".", "__pycache__")):
                    self._add_folder(inner)
                elif each.is_file() and each.resolve() not in self._answers:
                    self._add(inner)
        asked = (name, f"{name}/")
        return {
            each: data
            for each, data in self.files.items()
            if each in asked or (how == "listing" and (dirname(each.rstrip("/")) or ".") == name)
        }

    def doubtful_helpers(self) -> list[str]:
        """Lists the modules taken for the course's that might be a part of the solution."""
        tests = {test.file for test in self.targets}
        return [
            name
            for name in self.files
            if name.endswith(".py")
            and name not in tests
            and not layout.is_test_file(name)
            and (self._folder / name).resolve().parent == self._beside_reference
            and may_be_set_work(self._folder / name)
        ]

    def _leave_out_output(self, name: str) -> None:
        """Drops a file that is written before it is read: a copy from an old run has the answer."""
        if name not in self._read and not name.endswith(".py"):
            self._outputs.add(name)
            self.files.pop(name, None)

    def _add_data_under(self, name: str) -> None:
        """Adds the data in a folder of tests that is this check's alone."""
        is_shared = name == "." or any(other.startswith(f"{name}/") for other in self._others)
        if (self._folder / name).is_dir() and not is_shared:
            for each in layout.files_under(name, self._folder):
                self.consulted.add(f"{dirname(each)}/")
                if not each.endswith(_CODE):
                    self._add(each)

    def _add_folder(self, name: str) -> None:
        if name != ".":
            self.files[f"{name}/"] = b""

    def _refuse(self, name: str) -> None:
        # The reference also asks, for its own modules.
        if name not in self.refused and Path(name).stem in self._words() - {"__init__"}:
            self.refused.append(name)

    def _add(self, name: str) -> None:
        path = self._folder / name
        if name in (*self.files, self._file, *self._provided) or path.resolve() in self._scheme:
            return
        if name in self._outputs:
            return
        # A file at the same path as one of the reference's is the starter's version of it.
        if path.resolve() in self._answers or name in self._reference:
            self._refuse(name)
            return
        if path.stat().st_size + sum(map(len, self.files.values())) > MAX_MB << 20:
            raise GraderError(f"With {name}, the suite's files come to more than {MAX_MB} MB.")
        self.consulted.add(name)
        data = path.read_bytes()
        if name.endswith(".py") and data.strip() and data == self._model:
            self._refuse(name)
            return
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
    """Tells whether it may be, or hold, a solution or a student's work. No listing brings that."""
    if path.is_dir():
        return any(each.suffix in _CODE for each in path.rglob("*"))
    return path.suffix in _CODE and not layout.is_test_file(path.name)
