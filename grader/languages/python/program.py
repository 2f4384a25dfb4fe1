"""A prepared Python submission: starting workers for it, and repairing its top level."""

import ast
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct

from grader.languages.base import Assignment, NothingToMark, Violation
from grader.languages.python import rules
from grader.languages.python.call_graph import CallGraph
from grader.languages.python.module import DEFINITIONS, FUNCTIONS, Module, bound_names, import_words
from grader.languages.timeout import analysis_timeout
from grader.languages.worker import Worker
from grader.results.model import Place, Repair
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox
from grader.values.text import printable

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

    def __str__(self) -> str:
        sentences = {
            "input": "waits for input",
            "exit": "exits the program",
            "error": f"raised {self.error_type}: {self.detail}".removesuffix(": "),
            "shadowed": f"puts a value in place of the function `{self.detail}`",
        }
        return printable(sentences.get(self.cause, self.detail), 300)


class _Progress(Struct):
    """A message from a worker that is loading. With no field set, it has finished."""

    enter: Statement | None = None
    leave: _Trouble | None = None
    stuck: _Trouble | None = None


class PythonProgram:
    def __init__(
        self,
        modules: dict[str, Module],
        main: str,
        provided: set[str],
        data: Mapping[str, bytes],
        repairs: list[Repair],
        assignment: Assignment,
        sandbox: Sandbox,
    ) -> None:
        self._modules, self._main, self._data = modules, main, data
        self._own = {name: each for name, each in modules.items() if each.file not in provided}
        self._assignment, self._sandbox = assignment, sandbox
        self._repairs = repairs
        self._noted: dict[Place, Repair] = {}
        self._skipped: set[Statement] = set()
        self._hangs = self._restarts = 0

    @property
    def sources(self) -> Mapping[str, str]:
        return {module.file: module.text for module in self._own.values()}

    @property
    def repairs(self) -> Sequence[Repair]:
        return self._needed if self._assignment.scheme.repairs else ()

    @property
    def _needed(self) -> list[Repair]:
        return [*self._repairs, *(() if self._assignment.whole_program else self._noted.values())]

    @cached_property
    def _graph(self) -> CallGraph:
        return CallGraph(self._own, self._main)

    @cached_property
    def _imported_by_functions(self) -> list[str]:
        """Lists the helpers to load beforehand, since a top level cannot be repaired in a call."""
        words: set[str] = set()
        if len(self._own) == 1:
            return []
        for module in self._own.values():
            for statement in module.tree.body:
                if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
                    words |= import_words(statement)
        return [name for name in self._own if name.rpartition(".")[2] in words]

    def locate(self, function: str) -> Place | None:
        for unit in self._graph.find(function):
            return Place(self._own[unit.module].file, getattr(unit.node, "lineno", 1), function)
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

    def start(self, bounds: ResolvedLimits, load: bool = True) -> Worker:
        while self._restarts <= _MAX_RESTARTS:
            self._refuse_unwanted_repairs()
            process = self._sandbox.start(Launch(ENTRY, files=self._data), bounds)
            process.allow(_START_SECONDS)
            worker = Worker(process, self._assignment.functions)
            try:
                if self._load(worker, load):
                    self._refuse_unwanted_repairs()
                    worker.process.allow(bounds.seconds, bounds.call_seconds)
                    return worker
            except BaseException:
                worker.process.close()
                raise
            self._restarts += 1
        message = "The file could not be loaded: its top-level code keeps stopping it."
        raise NothingToMark(message, "keeps-stopping")

    def _refuse_unwanted_repairs(self) -> None:
        if self._needed and not self._assignment.scheme.repairs:
            first = self._needed[0]
            message = f"{first.problem}. For this assignment, the file must load as it is."
            mistake = f"unrepaired {first.kind} {first.cause} {first.error_type}"
            raise NothingToMark(message, mistake, first.place)

    def _load(self, worker: Worker, load: bool) -> bool:
        """Loads the work. Returns False if a statement lost the worker; the next one skips it."""
        request = {"main": self._main, "modules": self._described(), "load": load}
        worker.send(request | {"preload": self._imported_by_functions})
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
        return name in self._modules and 0 <= index < len(self._modules[name].statements)

    def _described(self) -> dict[str, dict[str, Any]]:
        described = {
            name: {
                "file": module.file,
                "code": module.code,
                "package": module.file.endswith("__init__.py"),
                "skip": [index for owner, index in self._skipped if owner == name],
            }
            for name, module in self._modules.items()
        }
        for name in self._modules:
            while name := name.rpartition(".")[0]:
                described.setdefault(name, {"file": name, "code": "", "package": True})
        return described

    def _lost(self, running: list[Statement], trouble: _Trouble) -> None:
        if not running:
            message = f"While it was being loaded, your code {trouble}."
            raise NothingToMark(message, f"loading {trouble.cause}")
        self._skip(running[-1], trouble)

    def _note_hang(self, statement: Statement) -> None:
        self._hangs += 1
        if self._hangs == _MAX_HANGS:
            name, stopped_at = statement
            trouble = _Trouble("stopped", "comes after others that ran out of time")
            for index, node in enumerate(self._modules[name].statements):
                if index > stopped_at and not isinstance(node, DEFINITIONS):
                    self._skip((name, index), trouble)

    def _skip(self, statement: Statement, trouble: _Trouble) -> None:
        self._skipped.add(statement)
        self._finished(statement, trouble)

    def _finished(self, statement: Statement, trouble: _Trouble) -> None:
        name, index = statement
        module = self._modules[name]
        node: ast.stmt = module.statements[index]
        place = Place(module.file, node.lineno)
        where = f"line {node.lineno} of {module.file}"
        if index < module.first_fallback and trouble.cause:
            problem = f"The top-level code on {where} {trouble}"
            remedy = "It was passed over, so that your functions could be marked"
        elif index >= module.first_fallback and not trouble.cause:
            names = ", ".join(f"`{each}`" for each in bound_names(node))
            problem = f"Importing the file does not define {names}"
            remedy = f"It was taken from {where}"
        else:
            return
        cause, error_type = printable(trouble.cause or "undefined"), printable(trouble.error_type)
        repair = Repair("top-level", f"{problem}. {remedy}.", place, problem, cause, error_type)
        self._noted.setdefault(place, repair)
