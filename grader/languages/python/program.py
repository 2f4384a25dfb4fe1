"""A prepared Python submission: starting workers for it, and repairing its top level."""

import ast
import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import basename
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from grader.core.notebook_file import find_cell, last_added_to
from grader.core.results.model import Place, Repair
from grader.core.values.text import printable
from grader.languages.base import Assignment, NothingToMark, Violation
from grader.languages.cells import InCells
from grader.languages.protocol.worker import Worker
from grader.languages.python.analysis.call_graph import CallGraph
from grader.languages.python.analysis.scopes import DEFINITIONS, binds
from grader.languages.python.analysis.variables import changed_by
from grader.languages.python.loading.imports import Layout
from grader.languages.python.loading.module import Module
from grader.languages.python.loading.preloading import libraries_to_preload
from grader.languages.python.loading.project import Project, project_of
from grader.languages.python.loading.recovery import Recovery
from grader.languages.python.rules import violations as rules
from grader.languages.timeout import analysis_timeout
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox

ENTRY = "grader.languages.python.worker.main"
# Each hang costs a whole time limit, so after two, only definitions are tried.
_MAX_HANGS = 2
_MAX_RESTARTS = 12
_START_SECONDS = 60
"""For the interpreter itself, whose start is not on the student's clock."""

Statement = tuple[str, int]


class _Trouble(Struct):
    """Why a top-level statement did not finish. With no `cause`, it did."""

    cause: str = ""
    """As in `Repair`."""
    detail: str = ""
    error_type: str = ""
    is_knock_on: bool = False
    """Whether it only lacks a name that an earlier statement failed to set."""
    defined: list[str] = []
    """The missing names that a recovery has supplied."""

    def __str__(self) -> str:
        sentences = {
            "input": "waits for input",
            "exit": "exits the program",
            "path": f"looks for {self.detail} in a folder that does not exist here",
            "error": f"raised {self.error_type}: {self.detail}".removesuffix(": "),
            "shadowed": f"puts a value in place of the function `{self.detail}`",
        }
        return printable(sentences.get(self.cause, self.detail), 300)


class _Progress(Struct):
    """A message from a worker that is loading. With no field set, it has finished."""

    enter: Statement | None = None
    leave: _Trouble | None = None
    stuck: _Trouble | None = None


@dataclass
class _LoadLog:
    """What workers have found out about the top-level code."""

    noted: dict[Place, Repair] = field(default_factory=dict)
    knock_ons: set[Place] = field(default_factory=set)
    skipped: set[Statement] = field(default_factory=set)

    @property
    def repairs(self) -> list[Repair]:
        return [repair for place, repair in self.noted.items() if place not in self.knock_ons]

    def copy(self) -> "_LoadLog":
        return _LoadLog(dict(self.noted), set(self.knock_ons), set(self.skipped))


class PythonProgram(InCells):
    def __init__(
        self,
        layout: Layout,
        repairs: list[Repair],
        flags: list[str],
        assignment: Assignment,
        sandbox: Sandbox,
    ) -> None:
        self._layout, self.flags = layout, flags
        self._modules, self._main, self._data = layout.modules, layout.main, layout.files
        self._own = {
            n: each for n, each in self._modules.items() if each.file not in layout.provided
        }
        self._assignment, self._sandbox = assignment, sandbox
        self._repairs = repairs
        self._log = _LoadLog()
        self._hidden_logs: list[_LoadLog] = []
        self._hangs = self._restarts = 0
        self._statements_to_load: int | None = None
        """Of the file to mark, if not all."""
        self._find_cell = find_cell
        self._dice_reading: tuple[int, ...] = ()

    @property
    def sources(self) -> Mapping[str, str]:
        return {module.file: module.text for module in self._own.values()}

    @property
    def repairs(self) -> Sequence[Repair]:
        if not self._assignment.scheme.repairs:
            return ()
        logs = [] if self._assignment.whole_program else self._hidden_logs
        hidden = {repair.place: repair for log in logs for repair in log.repairs}
        only_hidden = (repair for place, repair in hidden.items() if place not in self._log.noted)
        return [*self._needed, *(replace(repair, hidden=True) for repair in only_hidden)]

    @property
    def _needed(self) -> list[Repair]:
        if self._assignment.whole_program:
            return list(self._repairs)
        return [*self._repairs, *self._log.repairs]

    def for_hidden_tests(self) -> Self:
        """Returns a copy for workers that load the work beside hidden tests.

        What they report may quote those tests. It changes no other worker, and only staff see it.
        """
        other = copy.copy(self)
        other._log = _LoadLog(skipped=set(self._log.skipped))
        self._hidden_logs.append(other._log)
        return other

    @cached_property
    def project(self) -> Project:
        return project_of(self._layout, self._assignment.scheme)

    @cached_property
    def libraries(self) -> tuple[str, ...]:
        """Lists those that its workers should find already imported."""
        return libraries_to_preload(self._modules, self._assignment.modules)

    @property
    def _launch(self) -> Launch:
        deep = self.recurses_deeply
        return Launch(ENTRY, files=self._data, preload=self.libraries, recurses_deeply=deep)

    @property
    def recurses_deeply(self) -> bool:
        return any("setrecursionlimit" in module.text for module in self._modules.values())

    def with_dice_reading(self, reading: tuple[int, ...]) -> Self:
        other = copy.copy(self)
        other._dice_reading = reading
        return other

    @property
    def has_notebook(self) -> bool:
        return any(module.spans for module in self._modules.values())

    def place(self, file: str, line: int, function: str = "") -> Place:
        for module in self._modules.values():
            if module.file == file:
                return module.place(line, function)
        return Place(file, line, function)

    def _statements_up_to(self, name: str) -> int | None:
        main = self._modules[self._main]
        cell = self._find_cell([span.cell for span in main.spans], name)
        return next((main.statements_up_to(span) for span in main.spans if span.cell is cell), None)

    def lacks_cell(self, name: str) -> bool:
        return bool(self._modules[self._main].spans) and self._statements_up_to(name) is None

    def up_to_cell(self, name: str) -> Self:
        other = copy.copy(self)  # It shares what is learnt about repairs.
        other._statements_to_load = self._statements_up_to(name)
        return other

    def with_added_cells(self, name: str) -> Self | None:
        other = copy.copy(self)
        other._find_cell = last_added_to
        return None if other._statements_up_to(name) == self._statements_up_to(name) else other

    def locate_variable(self, name: str) -> Place | None:
        main = self._modules[self._main]
        for statement in reversed(main.statements[: self._statements_to_load]):
            if name in changed_by(statement):
                return main.place(statement.lineno)
        return None

    def source_name(self, module: str) -> str:
        """Returns the name that a module has in `sources`."""
        return self._modules[module].file

    @cached_property
    def _graph(self) -> CallGraph:
        provided = [each for name, each in self._modules.items() if name not in self._own]
        return CallGraph(self._own, self._main, provided)

    def locate(self, function: str) -> Place | None:
        for unit in self._graph.find(function):
            return self._own[unit.module].place(getattr(unit.node, "lineno", 1), function)
        return None

    @analysis_timeout()
    def inspect(
        self, function: str, forbid: Sequence[str], require: Sequence[str]
    ) -> list[Violation]:
        try:
            return rules.inspect(self._graph, function, forbid, require)
        except RecursionError:
            message = "The code is nested too deeply for its rules to be checked."
            return [Violation(message, "too-deep")]

    def start(
        self, bounds: ResolvedLimits, load: bool = True, launch: Launch | None = None
    ) -> Worker:
        """Starts a worker. A `launch` is for one of another kind, which loads in the same way."""
        while self._restarts <= _MAX_RESTARTS:
            self.refuse_unwanted_repairs()
            process = self._sandbox.start(launch or self._launch, bounds)
            process.allow(_START_SECONDS)
            worker = Worker(process, self._assignment.functions)
            try:
                if self._load(worker, load):
                    self.refuse_unwanted_repairs()
                    worker.process.allow(bounds.seconds, bounds.call_seconds)
                    return worker
            except BaseException:
                worker.process.close()
                raise
            self._restarts += 1
        message = "The file could not be loaded: its top-level code keeps stopping it."
        raise NothingToMark(message, "keeps-stopping")

    def refuse_unwanted_repairs(self) -> None:
        if self._needed and not self._assignment.scheme.repairs:
            first = self._needed[0]
            message = f"{first.problem}. For this assignment, the file must load as it is."
            mistake = f"unrepaired {first.kind} {first.cause} {first.error_type}"
            raise NothingToMark(message, mistake, first.place)

    def _load(self, worker: Worker, load: bool) -> bool:
        """Loads the work. Returns False if a statement lost the worker; the next one skips it."""
        request = {"main": self._main, "modules": self._described(), "load": load}
        request["dice_reading"] = self._dice_reading
        request["dice"] = any(check.dice for check in self._assignment.scheme.checks)
        worker.send(request | {"preload": self._layout.preload, "folders": self._layout.folders})
        running: list[Statement] = []
        ran_code = False
        worker.process.allow(self._assignment.load_seconds)
        try:
            while (progress := worker.receive(_Progress)) != _Progress():
                if progress.enter and self._exists(progress.enter):
                    running.append(progress.enter)
                    ran_code = True
                    worker.process.allow(self._assignment.load_seconds)
                elif progress.stuck:
                    worker.process.close()
                    self._lost(running, progress.stuck)
                    return False
                elif progress.leave is not None and running:
                    self._finished(running.pop(), progress.leave)
                else:
                    worker.garbled()
            if ran_code:
                worker.process.settle()
        except Stopped as stopped:
            self._lost(running, _Trouble("stopped", stopped.what_happened))
            if stopped.limit in ("CPU time", "wall-clock time"):
                self._note_hang(running[-1])
            return False
        return True

    def _exists(self, statement: Statement) -> bool:
        name, index = statement
        module = self._modules.get(name)
        return module is not None and 0 <= index < len(module.statements) + len(module.recoveries)

    def _described(self) -> dict[str, dict[str, Any]]:
        described = {
            name: {
                "file": module.file,
                "code": module.code,
                "package": module.file.endswith("__init__.py"),
                "skip": [index for owner, index in self._log.skipped if owner == name]
                + module.left_out,
                "left_out": module.left_out,
                "repair": bool(self._assignment.scheme.repairs),
            }
            for name, module in self._modules.items()
        }
        for name, module in self._modules.items():
            if module.spans:
                described[name]["cell_ends"] = list(map(module.statements_up_to, module.spans))
                described[name]["provided"] = sorted(self._layout.provided)
        described[self._main]["script"] = basename(self._assignment.scheme.file)
        if self._statements_to_load is not None:
            described[self._main]["stop"] = self._statements_to_load
        for name, folder in self._layout.namespaces.items():
            described[name] = {"file": f"{folder}/__init__.py", "code": "", "package": True}
        return described

    def _lost(self, running: list[Statement], trouble: _Trouble) -> None:
        if not running:
            message = f"While it was being loaded, your code {trouble}."
            raise NothingToMark(message, f"loading {trouble.cause}")
        self._skip(running[-1], trouble)

    def _note_hang(self, statement: Statement) -> None:
        self._hangs += 1
        if self._hangs >= _MAX_HANGS:
            name, stopped_at = statement
            trouble = _Trouble("stopped", "comes after others that ran out of time")
            for index, node in enumerate(self._modules[name].statements):
                if index > stopped_at and not isinstance(node, DEFINITIONS):
                    self._skip((name, index), trouble)

    def _skip(self, statement: Statement, trouble: _Trouble) -> None:
        self._log.skipped.add(statement)
        self._finished(statement, trouble)

    def _finished(self, statement: Statement, trouble: _Trouble) -> None:
        name, index = statement
        module = self._modules[name]
        if index >= len(module.statements):
            self._recovered(module, module.recoveries[index - len(module.statements)], trouble)
        elif trouble.cause and index not in module.left_out:
            place = module.place(module.statements[index].lineno)
            problem = f"The top-level code {place.where} of {module.file} {trouble}"
            rest = "the rest" if module.spans else "your functions"
            message = f"{problem}. It was passed over, so that {rest} could be marked."
            if trouble.cause == "path":
                message = f"{problem}. It was given the course's file of that name."
            cause, error_type = printable(trouble.cause), printable(trouble.error_type)
            repair = Repair("top-level", message, place, problem, cause, error_type)
            # In a notebook, one table that fails to load would give a flag for every later line.
            if trouble.is_knock_on and module.spans and place not in self._log.noted:
                self._log.knock_ons.add(place)
            self._log.noted.setdefault(place, repair)

    def _recovered(self, module: Module, recovery: Recovery, outcome: _Trouble) -> None:
        defined = [name for name in recovery.names if name in outcome.defined]
        if not defined:
            return
        statement = recovery.statement
        place = module.place(statement.lineno)
        if statement in module.statements and (failed := self._log.noted.get(place)):
            message = f"{failed.problem}. It was run again without working out its type hints."
            self._log.noted[place] = replace(failed, message=message)
            return
        binders = (node for node in ast.walk(statement) if binds(node) in defined)
        place = module.place(min((getattr(n, "lineno", 1) for n in binders), default=place.line))
        names = ", ".join(f"`{name}`" for name in defined)
        problem = f"Importing the file does not define {names}"
        message = f"{problem}. It was taken from {place.label} of {module.file}."
        self._log.noted.setdefault(place, Repair("top-level", message, place, problem, "undefined"))
