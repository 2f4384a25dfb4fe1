"""An assignment as its own tool has it, and what every reader needs in order to build one."""

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from grader.core.results.model import tidy
from grader.languages.answer_files import with_local_imports
from grader.planning.staff_files import files_at
from grader.scheme.backups import is_backup
from grader.scheme.checks import QuestionCheck
from grader.scheme.policy import Criterion

Stored = dict[str, Any]
"""A notebook, or one of its cells, as its file has it."""
_NEVER_GIVEN = ("tests", "dist", "nbgrader_config.py", "gradebook.db")


@dataclass
class Course:
    source: Path
    file: str
    """What students hand in."""
    reference: str = ""
    starter: str = ""
    """These two are whole files."""
    checks: list[QuestionCheck] = field(default_factory=list)
    manual: list[Criterion] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)
    """What lies beside the work, by its path there."""
    withheld: list[str] = field(default_factory=list)
    """Those of `files` that students do not get."""
    hand_in: list[str] = field(default_factory=list)
    python: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def id_for(self, name: str) -> str:
        """Returns the question's own name, if a scheme can have that as an id."""
        wanted = re.sub(r"^\W|[^\w.-]", "_", name) or "question"
        taken = {part.id for part in self.checks} | {part.id for part in self.manual}
        while wanted in taken:
            wanted += "_"
        return wanted

    def add_check(self, name: str, points: float, **keys: Any) -> None:
        check_id = self.id_for(name)
        question = "" if check_id == name else name
        check = QuestionCheck(id=check_id, marks=as_marks(points), question=question, **keys)
        self.checks.append(check)

    def add_manual(self, name: str, points: float | Decimal, cells: Iterable[str] = ()) -> None:
        marks = as_marks(points)
        self.manual.append(Criterion(id=self.id_for(name), marks=marks, cells=tuple(cells)))

    def add_files(self, paths: Iterable[Path], withheld: bool = False) -> None:
        """Adds files and folders that are under the source's own folder."""
        for top in paths:
            for path in files_at(top):
                name = path.relative_to(self.source.parent).as_posix()
                if not is_backup(name) and name not in self.files:
                    self.files[name] = path
                    self.withheld += [name] if withheld else []

    def add_files_named(self, gives_folders: bool = True) -> None:
        """Adds what lies beside the source, if the starter or a test names it.

        Without `gives_folders`, naming one file of a folder does not hand out the others.
        """
        tests = [test for check in self.checks for test in check.tests]
        public = "\n".join([self.starter, *(t.setup + t.code for t in tests if not t.hidden)])
        hidden = "\n".join(test.setup + test.code for test in tests if test.hidden)
        for path in self._named_in(public):
            if not path.is_dir():
                self.add_files([path])
                continue
            is_package = re.search(rf"(import|from) {re.escape(path.name)}\b", public)
            for file in files_at(path):
                is_secret = _is_named(file, hidden)
                is_code = is_package and file.suffix == ".py"
                if _is_named(file, public) or ((gives_folders or is_code) and not is_secret):
                    self.add_files([file])
        everything = f"{public}\n{self.reference}\n{hidden}"
        for path in self._named_in(everything):
            # Work can print whatever it is marked beside, so it gets no more than is needed.
            named = [file for file in path.rglob("*") if _is_named(file, everything)]
            is_whole = gives_folders or not named or any(path.glob("*.py"))
            self.add_files([path] if is_whole else sorted(named), withheld=True)

    def _named_in(self, text: str) -> list[Path]:
        folder, found = self.source.parent, []
        for path in sorted(folder.iterdir()):
            is_own = path == self.source or path.name in (self.file, *self.hand_in, *_NEVER_GIVEN)
            if is_own or path.suffix == ".ipynb" or path.name.startswith("."):
                continue
            name, module = re.escape(path.name), re.escape(path.stem)
            if path.is_dir():
                pattern = rf"""["'(](\./)?{name}(/|\\?["'])|(import|from) {name}\b"""
            else:
                pattern = rf"(?<![\w.-]){name}(?![\w-])"
                pattern += rf"|(import|from) ([\w ]+, *)*{module}\b" if path.suffix == ".py" else ""
            if re.search(pattern, text):
                imported = with_local_imports(path) if path.suffix == ".py" else []
                found += [path, *(other for other in imported if other != self.source)]
        return [path for path in found if path.is_relative_to(folder)]


def _is_named(file: Path, text: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(file.name)}(?![\w-])", text))


def as_marks(points: float | Decimal, places: int = 4) -> Decimal:
    return tidy(round(Decimal(str(points)), places))


def source_of(cell: Stored) -> str:
    return "".join(cell.get("source", "")).replace("\r\n", "\n")


def with_source(cell: Stored, source: str) -> Stored:
    """Returns a copy of the cell with this source, and with nothing left of its last run."""
    changed = copy.deepcopy({key: value for key, value in cell.items() if key != "outputs"})
    changed["source"] = source.splitlines(keepends=True)
    changed.setdefault("metadata", {})
    if cell["cell_type"] == "code":
        changed.update(outputs=[], execution_count=None)
    # A picture of the answer must go with the text that showed it.
    for name in [name for name in changed.get("attachments", {}) if name not in source]:
        del changed["attachments"][name]
    return changed


def new_cell(kind: str, source: str, **metadata: Any) -> Stored:
    return with_source({"cell_type": kind, "metadata": metadata}, source)


def with_cells(notebook: Stored, cells: list[Stored], **metadata: Any) -> Stored:
    """Returns a copy of the notebook with these cells, which are valid for its version."""
    cells = copy.deepcopy(cells)
    taken = {cell.get("id") for cell in cells}
    for number, cell in enumerate(cells):
        if notebook.get("nbformat_minor", 0) < 5:
            cell.pop("id", None)
        elif "id" not in cell:
            cell["id"] = f"cell-{number}" + "a" * (f"cell-{number}" in taken)
    # Widgets keep their state in the metadata, and an answer may be among it.
    dropped = "widgets", "celltoolbar", "otter"
    kept = {k: v for k, v in notebook.get("metadata", {}).items() if k not in dropped}
    return {**notebook, "cells": cells, "metadata": kept | metadata}
