"""A prepared Python submission: starting workers for it, and repairing its top level."""

import ast
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct

from grader.languages.base import Assignment, NothingToMark, Violation
from grader.languages.patience import within_patience
from grader.languages.python import rules
from grader.languages.python.module import DEFINITIONS, FUNCTIONS, Module, bound_names, import_words
from grader.languages.python.reach import Reach
from grader.languages.worker import Worker
from grader.results.model import Place, Repair
from grader.sandbox.channel import Bounds, Launch
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox
from grader.values.text import printable

ENTRY = "grader.languages.python.worker.main"
# Each hang costs a whole time limit, so after two, only definitions are tried.
_PATIENT_HANGS = 2
_MOST_RESTARTS = 12

Statement = tuple[str, int]


class _Progress(Struct):
    """While loading. One with no field set means that it has finished."""

    enter: Statement | None = None
    leave: str | None = None
    stuck: str | None = None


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
    def _reach(self) -> Reach:
        return Reach(self._own, self._main)

    @cached_property
    def _imported_by_functions(self) -> list[str]:
        """These helpers are loaded beforehand, since the top level cannot be repaired in a call."""
        words: set[str] = set()
        for module in self._own.values() if len(self._own) > 1 else ():
            for statement in module.tree.body:
                if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
                    words |= import_words(statement)
        return [name for name in self._own if name.rpartition(".")[2] in words]

    def locate(self, function: str) -> Place | None:
        for unit in self._reach.find(function):
            return Place(self._own[unit.module].file, getattr(unit.node, "lineno", 1), function)
        return None

    @within_patience()
    def inspect(
        self, function: str, forbid: Sequence[str], require: Sequence[str]
    ) -> list[Violation]:
        try:
            return rules.inspect(self._reach, function, forbid, require)
        except RecursionError:
            return [Violation("The code is nested too deeply for its rules to be checked.")]

    def start(self, bounds: Bounds, load: bool = True) -> Worker:
        while self._restarts <= _MOST_RESTARTS:
            self._refuse_unwanted_repairs()
            process = self._sandbox.start(Launch(ENTRY, files=self._data), bounds)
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
        raise NothingToMark("The file could not be loaded: its top-level code keeps stopping it.")

    def _refuse_unwanted_repairs(self) -> None:
        if self._needed and not self._assignment.scheme.repairs:
            first = self._needed[0]
            problem = first.message.rpartition(". ")[0] or first.message.partition(", so")[0]
            message = f"{problem}. For this assignment, the file must load as it is."
            raise NothingToMark(message, first.place)

    def _load(self, worker: Worker, load: bool) -> bool:
        """False if the worker was lost to a statement, which the next one will then skip."""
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
                    worker.process.stop(progress.stuck)
                elif progress.leave is not None and running:
                    self._finished(running.pop(), progress.leave)
                else:
                    worker.garbled()
            if ran_code:
                worker.process.settle()
        except Stopped as stopped:
            self._lost(running, stopped)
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

    def _lost(self, running: list[Statement], stopped: Stopped) -> None:
        if not running:
            raise NothingToMark(f"While it was being loaded, your code {stopped.what_happened}.")
        self._skip(running[-1], stopped.what_happened)
        self._hangs += stopped.limit.endswith("time")
        if self._hangs == _PATIENT_HANGS:
            name, stopped_at = running[-1]
            for index, node in enumerate(self._modules[name].statements):
                if index > stopped_at and not isinstance(node, DEFINITIONS):
                    self._skip((name, index), "comes after others that ran out of time")

    def _skip(self, statement: Statement, why: str) -> None:
        self._skipped.add(statement)
        self._finished(statement, why)

    def _finished(self, statement: Statement, problem: str) -> None:
        name, index = statement
        module = self._modules[name]
        node: ast.stmt = module.statements[index]
        place = Place(module.file, node.lineno)
        where = f"line {node.lineno} of {module.file}"
        if index < module.first_spare and problem:
            message = (
                f"The top-level code on {where} {printable(problem, 300)}. "
                "It was passed over, so that your functions could be marked."
            )
        elif index >= module.first_spare and not problem:
            names = ", ".join(f"`{each}`" for each in bound_names(node))
            message = f"Importing the file does not define {names}. It was taken from {where}."
        else:
            return
        self._noted.setdefault(place, Repair("top-level", message, place))
