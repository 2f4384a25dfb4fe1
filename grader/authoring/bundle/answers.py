"""Decides whether a text gives away the reference, or a misconception."""

from collections.abc import Sequence
from pathlib import Path

from grader.authoring.bundle.unpacking import Layer
from grader.checks.calls.plan import PlannedCalls
from grader.checks.plan import Plan
from grader.checks.planned import PlannedCheck
from grader.checks.suites.plan import PlannedSuite
from grader.languages.answer import Task
from grader.languages.answer_files import answer_files
from grader.languages.registry import language_of_scheme
from grader.scheme.checks import PROGRAM
from grader.scheme.file import SchemeFile

REFERENCE = "the reference"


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


class Answers:
    """The parts of the reference that students are asked to write."""

    def __init__(self, source: SchemeFile, plan: Plan, starters: Sequence[str]) -> None:
        marked = {name for check in plan.checks for name in check.marked}
        task = Task(marked, any(map(_marks_top_level, plan.checks)), starters)
        language = language_of_scheme(source.scheme)
        reader, main = language.reader, (source.folder / source.scheme.reference).resolve()
        self._files = {
            path: reader.answer(path.name, reader.code_in(path.read_bytes()), task)
            for path, what in answer_paths(source).items()
            if what == REFERENCE and (path == main or language.is_code(path.name))
        }

    def copied_in(self, layer: Layer) -> str | None:
        """Names what a file other than the starter has of the reference, if that is too much."""
        copies = (answer.copied_in(layer.text, layer.data) for answer in self._files.values())
        return next(filter(None, copies), None)

    def copied_in_starter(self, code: str, earns_full_marks: bool) -> str | None:
        """Names the file of the reference of which a starter leaves nothing to be written."""
        for path, answer in self._files.items():
            if answer.copied_in_starter(code, earns_full_marks):
                return f"{REFERENCE}, {path.name}, or a near copy"
        return None


def _marks_top_level(check: PlannedCheck) -> bool:
    if isinstance(check, PlannedCalls):
        return any(case.call.is_variable for case in check.cases)
    return check.suite.is_script if isinstance(check, PlannedSuite) else PROGRAM in check.called
