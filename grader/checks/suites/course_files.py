"""Gathers the course's files for one suite, and keeps back those that no worker may hold."""

import re
from pathlib import Path
from posixpath import dirname, normpath

from grader.checks.context import Context
from grader.checks.kinds.base import Test
from grader.checks.suites import layout
from grader.checks.suites.pruning import without_other_tests, words_in
from grader.errors import GraderError
from grader.scheme.model import Check
from grader.scheme.staff_code import with_local_imports
from grader.values.decoding import read_python

MAX_MB = 64
_DECLARATION = re.compile(r"^([ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")


class CourseFiles:
    def __init__(self, spec: Check, scheme_path: Path, context: Context) -> None:
        scheme, self._folder = context.plan.scheme, context.folder
        self._work = {scheme.file, *context.plan.provided}
        self.targets = layout.targets_of(spec, self._folder)
        self.settings = layout.settings_of(self.targets, self._folder)
        others = [other for other in scheme.checks if other.id != spec.id]
        tests = [test for other in others for test in layout.targets_of(other, self._folder)]
        tests += [Test.parse(other.pytest) for other in others if other.pytest]
        self._others = {normpath(test.file) for test in tests}
        answers = [scheme.reference, *(each.file for each in scheme.misconceptions)]
        self._answers = {
            path.resolve() for name in answers for path in with_local_imports(self._folder / name)
        }
        self._scheme = {scheme_path.resolve(), scheme_path.with_suffix(".cases.json").resolve()}
        self.files: dict[str, bytes] = {}
        self.refused: list[str] = []
        """The reference's files that the tests reached for."""
        for name in layout.loaded_files(spec, self._folder):
            self._add(name)
        for test in layout.named_in(spec):
            self._add_data_under(test.file)

    def fetch(self, name: str, how: str) -> dict[str, bytes]:
        """Adds what a test has reached for, if the course has it. Returns what is new."""
        before, name = set(self.files), normpath(name)
        path = self._folder / name
        if name.startswith(("../", "/")) or name == "..":
            return {}
        if path.is_file():
            self._add(name)
        elif path.is_dir():
            self._add_folder(name)
            for each in sorted(path.iterdir()) if how == "listing" else ():
                inner = normpath(f"{name}/{each.name}")
                if each.is_dir() and not each.name.startswith((".", "__pycache__")):
                    self._add_folder(inner)
                elif each.is_file() and each.resolve() not in self._answers:
                    self._add(inner)
        return {name: data for name, data in self.files.items() if name not in before}

    def _add_data_under(self, name: str) -> None:
        """Adds the data in a folder of tests that is this check's alone."""
        is_shared = name == "." or any(other.startswith(f"{name}/") for other in self._others)
        if (self._folder / name).is_dir() and not is_shared:
            for each in layout.files_under(name, self._folder):
                if not each.endswith((".py", ".pyc", ".ipynb")):
                    self._add(each)

    def _add_folder(self, name: str) -> None:
        # An empty folder would be imported as a package, in place of a module of the same name.
        if name != "." and not any(
            f"{dirname(each)}/".startswith(f"{name}/") for each in self._work
        ):
            self.files[f"{name}/"] = b""

    def _add(self, name: str) -> None:
        path = self._folder / name
        if name in self.files or name in self._work or path.resolve() in self._scheme:
            return
        if path.resolve() in self._answers:
            self.refused.append(name)
            return
        if path.stat().st_size + sum(map(len, self.files.values())) > MAX_MB << 20:
            raise GraderError(f"With {name}, the suite's files come to more than {MAX_MB} MB.")
        data = path.read_bytes()
        self.files[name] = self._source(name, data) if name.endswith(".py") else data

    def _source(self, name: str, data: bytes) -> bytes:
        """Returns a module as the worker gets it, with no tests in it but this check's own."""
        source = read_python(data)
        text = source.text
        chosen = [test.name for test in self.targets if test.file == name]
        if "" not in chosen and (chosen or name in self._others):
            held = [each for file, each in self.files.items() if file.endswith(".py")]
            used = words_in(b" ".join(held).decode(errors="replace"))
            text = without_other_tests(text, chosen, used)
        return as_source(text) if source.encoding or text != source.text else data


def as_source(text: str) -> bytes:
    """Encodes a module so that Python reads the same text, whatever encoding it declares."""
    lines = text.split("\n")
    lines[:2] = [_DECLARATION.sub(r"\1utf-8", line) for line in lines[:2]]
    return "\n".join(lines).encode(errors="replace")
