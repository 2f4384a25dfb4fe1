"""Decides whether a text gives away the reference, or a misconception."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import CodeType

from grader.authoring.bundle.near_copies import (
    TOP_LEVEL,
    Suspect,
    Unit,
    parsed,
    reached_from,
    units_of,
)
from grader.authoring.bundle.unpacking import Layer
from grader.checks.calls.plan import PlannedCalls
from grader.checks.plan import Plan
from grader.checks.planned import PlannedCheck
from grader.checks.suites.plan import PlannedSuite
from grader.notebooks.script import python_in
from grader.scheme.answer_files import answer_files
from grader.scheme.checks import PROGRAM
from grader.scheme.file import SchemeFile

REFERENCE = "the reference"
_MOST = 0.6
"""Work that holds this share of the reference, and earns full marks, is that reference."""


def answer_paths(source: SchemeFile) -> dict[Path, str]:
    """Finds the answers, right and wrong, and what each is called."""
    scheme, folder = source.scheme, source.folder
    provided = [(folder / name).resolve() for name in scheme.provide]
    # In a debugging exercise, the starter file may itself be listed as a known mistake.
    wrong = [mistake.file for mistake in scheme.misconceptions if mistake.file != scheme.starter]
    named = dict.fromkeys(wrong, "a misconception")
    paths: dict[Path, str] = {}
    for name, what in (named | {scheme.reference: REFERENCE}).items():
        main = (folder / name).resolve()
        helpers = [path.resolve() for path in answer_files(folder / name, scheme, folder).values()]
        paths |= {path: what for path in helpers if not any(map(path.is_relative_to, provided))}
        paths[main] = what
    return paths


@dataclass(frozen=True)
class _AnswerFile:
    path: Path
    units: list[Unit]
    """Those that the checks depend on."""
    source: str


class Answers:
    """The parts of the reference that students are asked to write."""

    def __init__(self, source: SchemeFile, plan: Plan, starters: Iterable[str]) -> None:
        self._marked = {name for check in plan.checks for name in check.marked}
        marks_top_level = any(_marks_top_level(check) for check in plan.checks)
        self._files = []
        for path, what in answer_paths(source).items():
            text = python_in(path.read_bytes()) if path.suffix in (".py", ".ipynb") else ""
            if what == REFERENCE and (tree := parsed(text)):
                units = units_of(tree)
                roots = self._marked | ({TOP_LEVEL} if marks_top_level else set())
                if path.name == "__init__.py":
                    units = [
                        unit for unit in units if unit.name != TOP_LEVEL or roots & {TOP_LEVEL}
                    ]
                self._files.append(_AnswerFile(path, reached_from(roots, units) or units, text))
        self._given = [unit.nodes for text in starters for unit in Suspect(text).units]

    def copied_in(self, layer: Layer) -> str | None:
        """Names what a file other than the starter has of the reference, if that is too much."""
        suspect = Suspect(layer.text)
        for file in self._files:
            secret = [unit for unit in file.units if unit.nodes not in self._given]
            copied = [unit for unit in secret if suspect.holds(unit)]
            if secret and _size(copied) >= _MOST * _size(secret):
                return f"{REFERENCE}, {file.path.name}, or a near copy"
            for unit in copied:
                if unit.name in self._marked:
                    return f"{REFERENCE}'s `{unit.name}`, or a near copy"
            if secret and _is_compiled_in(file.source, {unit.name for unit in secret}, layer.data):
                return f"{REFERENCE}, {file.path.name}, compiled"
        return None

    def copied_in_starter(self, text: str, earns_full_marks: bool) -> str | None:
        """Names the file of the reference of which a starter leaves nothing to be written.

        A starter may well give some functions, or most of one.
        """
        suspect = Suspect(text)
        for file in filter(lambda file: file.units, self._files):
            is_copy = all(suspect.holds(unit, whole=True) for unit in file.units)
            if earns_full_marks and not is_copy:
                copied = [unit for unit in file.units if suspect.holds(unit)]
                is_copy = _size(copied) >= _MOST * _size(file.units)
            if is_copy:
                return f"{REFERENCE}, {file.path.name}, or a near copy"
        return None


def _size(units: list[Unit]) -> int:
    return sum(len(unit.nodes) for unit in units)


def _is_compiled_in(source: str, names: set[str], data: bytes) -> bool:
    """Returns True if the data has the bytecode of the named functions, as a `.pyc` file does."""
    if b"\0" not in data or not any(name.rpartition(".")[2].encode() in data for name in names):
        return False
    codes = [compile(source, "", "exec", dont_inherit=True)]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    wanted = [code.co_code for code in codes if code.co_qualname in names]
    return bool(wanted) and all(bytecode in data for bytecode in wanted)


def _marks_top_level(check: PlannedCheck) -> bool:
    if isinstance(check, PlannedCalls):
        return any(case.call.is_variable for case in check.cases)
    return check.suite.is_script if isinstance(check, PlannedSuite) else PROGRAM in check.called
