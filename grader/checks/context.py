"""What checks share while a class is marked: the plan, the sandbox and the staff's code."""

import dataclasses
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from grader.checks.calls.spare import SpareWorker
from grader.checks.cases.plan import Failing
from grader.checks.plan import Plan
from grader.core.errors import InputError
from grader.core.results.model import Repair
from grader.languages.answer_files import answer_files
from grader.languages.api import Assignment, Build, Submission
from grader.languages.registry import PYTHON, language_of_scheme
from grader.sandbox.sandbox import Sandbox
from grader.scheme.staff_code import load_module


class Context:
    """One process's view of a course. `folder` is what the scheme's paths are relative to.

    Without `explain_fully` the marks are the same, but no failing call is retried, shrunk or drawn.
    """

    def __init__(
        self, plan: Plan, folder: Path, sandbox: Sandbox, explain_fully: bool = True
    ) -> None:
        self.plan, self.folder, self.sandbox = plan, folder.resolve(), sandbox
        self.explain_fully = explain_fully
        self.has_reference = self.reference_path.is_file()
        self.repairs_in_checks: WeakKeyDictionary[Build, list[Repair]] = WeakKeyDictionary()
        """The repairs that count as such only after a right answer, so no build lists them."""
        self.failing_cases: WeakKeyDictionary[Build, dict[str, Failing]] = WeakKeyDictionary()
        """By check id, the case that a failed check's explanation is about."""
        self.spare = SpareWorker()
        self.prepared: dict[object, Any] = {}
        """What shrinking and the search for a fix work out once, for the whole class."""

    @cached_property
    def unexplained(self) -> "Context":
        """Returns the same course, for runs of which only the mark is wanted."""
        other = Context(self.plan, self.folder, self.sandbox, explain_fully=False)
        other.assignment = self.assignment
        return other

    @property
    def reference_path(self) -> Path:
        return self.folder / self.plan.scheme.reference

    @cached_property
    def assignment(self) -> Assignment:
        plan = self.plan
        whole = plan.scheme.runs_program
        return Assignment(
            plan.scheme,
            self.folder,
            plan.functions,
            plan.provided,
            plan.starter,
            plan.load_seconds,
            whole,
            plan.has_tests,
            frozenset(name for check in plan.checks for name in check.modules),
            language=language_of_scheme(plan.scheme),
        )

    @cached_property
    def support(self) -> ModuleType | None:
        name = self.plan.scheme.support
        if not name:
            return None
        return load_module(self.folder / name, self.folder, code_in=PYTHON.reader.code_in)

    @cached_property
    def reference(self) -> Build:
        """Builds the reference for the sandbox, where it has the students' own limits."""
        return self.staff_build(self.reference_path)

    def reference_module(self) -> ModuleType:
        """Loads a fresh copy of the reference in this process, for its type hints and for tests."""
        if self.assignment.language is not PYTHON:
            cause = "only a reference in Python can be imported by a test"
            raise InputError(cause, "Use `compare`, or write the answers out.", self.reference_path)
        folders = [(self.folder / name).parent for name in self.plan.scheme.provide]
        return PYTHON.import_reference(self.reference_path, self.plan.provided, folders)

    def staff_submission(self, path: Path) -> Submission:
        """Reads one of the staff's own files as if it had been handed in."""
        files = answer_files(path, self.plan.scheme, self.folder)
        return Submission(path.stem, {name: file.read_bytes() for name, file in files.items()})

    def staff_build(self, path: Path) -> Build:
        scheme = replace(self.plan.scheme, repairs=True)
        assignment = dataclasses.replace(self.assignment, scheme=scheme, starter="")
        return assignment.language.build(self.staff_submission(path), assignment, self.sandbox)
