"""Has a worker run a submission's top-level code, passing over each statement that stops it."""

import ast
import copy
import dataclasses
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from posixpath import basename
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import asdict, replace

from grader.core.results.model import Place, Repair
from grader.core.values.text import printable
from grader.languages.api import Assignment, NothingToMark
from grader.languages.protocol.worker import Worker
from grader.languages.python.analysis.scopes import DEFINITIONS, binds
from grader.languages.python.analysis.traits import loops_to_watch
from grader.languages.python.loading.checkpoints import Checkpoints, Start, is_worth_keeping
from grader.languages.python.loading.imports import Layout, may_start_python
from grader.languages.python.loading.module import Module
from grader.languages.python.loading.recovery import Recovery
from grader.languages.python.options import options_of
from grader.sandbox.process import Stopped
from grader.scheme.checks import CasesCheck

# Each hang costs a whole time limit, so after two, only definitions are tried.
_MAX_HANGS = 2
_MAX_RESTARTS = 12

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


class _Progress(Struct, frozen=True):
    """A message from a worker that is loading. With no field set, it has finished."""

    enter: Statement | None = None
    leave: _Trouble | None = None
    stuck: _Trouble | None = None
    paused: bool = False


_FINISHED = _Progress()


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


class Loader:
    """Loads one submission into worker after worker, and remembers what it had to pass over."""

    def __init__(self, layout: Layout, repairs: list[Repair], assignment: Assignment) -> None:
        """`repairs` are those that it took to find and compile the work."""
        self._layout, self._modules, self._main = layout, layout.modules, layout.main
        self._repairs, self._assignment = repairs, assignment
        self._log = _LoadLog()
        self._hangs = self._restarts = 0
        self._checkpoints: Checkpoints | None = Checkpoints()

    @property
    def repairs(self) -> list[Repair]:
        if self._assignment.whole_program:
            return list(self._repairs)
        return [*self._repairs, *self._log.repairs]

    def repairs_beyond(self, other: Self) -> list[Repair]:
        """Lists the top-level repairs that this loader needed and the other did not."""
        return [repair for repair in self._log.repairs if repair.place not in other._log.noted]

    def sharing_repairs(self) -> Self:
        """Returns a loader that adds to this one's repairs, and counts its own hangs."""
        return copy.copy(self)

    def apart(self, keeping_repairs: bool = True) -> Self:
        """Returns a loader that knows what to pass over, and tells this one nothing."""
        other = copy.copy(self)
        other._checkpoints = None
        other._log = self._log.copy() if keeping_repairs else _LoadLog(skipped={*self._log.skipped})
        return other

    def start(
        self,
        start: Start,
        load: bool,
        dice_reading: tuple[int, ...],
        main_options: Mapping[str, Any],
    ) -> Worker:
        """Returns a worker with the work's code in it and, with `load`, its top level run."""
        while self._restarts <= _MAX_RESTARTS:
            self.refuse_unwanted_repairs()
            request = partial(self._request, load, dice_reading)
            with ExitStack() as unless_loaded:
                if load and not dice_reading and self._keeps_loaded(start):
                    worker = self._fork_or_load(start, request, main_options, unless_loaded)
                else:
                    fresh = unless_loaded.enter_context(start.fresh_worker())
                    fresh.send(request(main_options))
                    worker = fresh if self._follow(fresh) else None
                if worker:
                    self.refuse_unwanted_repairs()
                    worker.process.allow(start.limits.seconds, start.limits.call_seconds)
                    unless_loaded.pop_all()
                    return worker
            self._restarts += 1
        message = "The file could not be loaded: its top-level code keeps stopping it."
        raise NothingToMark(message, "keeps-stopping")

    def _keeps_loaded(self, start: Start) -> bool:
        if not start.may_fork or not self._checkpoints or self._checkpoints.has_failed:
            return False
        # A module of a package is run from inside an import, where it cannot pause.
        is_in_package = "." in self._main or self._modules[self._main].file.endswith("__init__.py")
        return not is_in_package and start.sandbox.can_hold and self._is_worth_keeping

    @cached_property
    def _is_worth_keeping(self) -> bool:
        return is_worth_keeping(self._modules.values())

    def _fork_or_load(
        self,
        start: Start,
        request: Callable[[Mapping[str, Any]], dict[str, Any]],
        options: Mapping[str, Any],
        workers: ExitStack,
    ) -> Worker | None:
        """Goes on from the nearest checkpoint, and leaves one wherever it had to load."""
        assert self._checkpoints
        start = start._replace(launch=dataclasses.replace(start.launch, may_be_held=True))
        stop = options.get("stop", len(self._modules[self._main].statements))
        at, worker = self._checkpoints.fork_nearest(start, stop)
        is_loading = worker is None
        if worker is None:
            at, worker = min(options.get("first_stop", stop), stop), start.fresh_worker()
            worker.send(request({**options, "stop": at, "pauses": True}))
        while worker:
            workers.enter_context(worker)
            if is_loading:
                if not self._follow(worker, _Progress(paused=True)):
                    return None
                worker, is_loading = self._checkpoints.hold(start, worker, at, stop), False
                continue
            worker.send({"stop": stop, "pauses": at < stop, "skip": self._skipped()})
            if at == stop:
                return worker if self._follow(worker) else None
            at, is_loading = stop, True
        return None

    def close(self) -> None:
        if self._checkpoints:
            self._checkpoints.close()

    def refuse_unwanted_repairs(self) -> None:
        if self.repairs and not self._assignment.scheme.repairs:
            first = self.repairs[0]
            message = f"{first.problem}. For this assignment, the file must load as it is."
            mistake = f"unrepaired {first.kind} {first.cause} {first.error_type}"
            raise NothingToMark(message, mistake, first.place)

    def _request(
        self, load: bool, dice_reading: tuple[int, ...], main_options: Mapping[str, object]
    ) -> dict[str, Any]:
        modules = self._describe_modules()
        modules[self._main].update(main_options)
        checks = self._assignment.scheme.checks
        return {
            "main": self._main,
            "modules": modules,
            "load": load,
            "dice": any(isinstance(check, CasesCheck) and check.dice for check in checks),
            "dice_reading": dice_reading,
            "children": any(may_start_python(module.text) for module in self._modules.values()),
            "loops": self._loops,
            "preload": self._layout.preload,
            "folders": self._layout.folders,
        }

    @cached_property
    def _loops(self) -> dict[str, list[tuple[int, int]]]:
        return loops_to_watch(self._modules.values())

    def _follow(self, worker: Worker, end: _Progress = _FINISHED) -> bool:
        """Follows the loading. Returns False if a statement lost the worker; the next skips it."""
        running: list[Statement] = []
        ran_code = False
        worker.process.allow(self._assignment.load_seconds)
        try:
            while (progress := worker.receive(_Progress)) != end:
                if progress.enter and self._exists(progress.enter):
                    running.append(progress.enter)
                    ran_code = True
                    worker.process.allow(self._assignment.load_seconds)
                elif progress.stuck:
                    worker.process.close()
                    self._note_lost_worker(running, progress.stuck)
                    return False
                elif progress.leave is not None and running:
                    self._note_outcome(running.pop(), progress.leave)
                else:
                    worker.garbled()
            if ran_code:
                worker.process.settle()
        except Stopped as stopped:
            self._note_lost_worker(running, _Trouble("stopped", stopped.what_happened))
            if stopped.limit in ("CPU time", "wall-clock time"):
                self._note_hang(running[-1])
            return False
        return True

    def _exists(self, statement: Statement) -> bool:
        name, index = statement
        module = self._modules.get(name)
        return module is not None and 0 <= index < len(module.statements) + len(module.recoveries)

    def _skipped(self) -> dict[str, list[int]]:
        return {
            name: [index for owner, index in self._log.skipped if owner == name] + module.left_out
            for name, module in self._modules.items()
        }

    def _describe_modules(self) -> dict[str, dict[str, Any]]:
        skipped = self._skipped()
        described: dict[str, dict[str, Any]] = {}
        for name, module in self._modules.items():
            described[name] = {
                "file": module.file,
                "code": module.code,
                "package": module.file.endswith("__init__.py"),
                "skip": skipped[name],
                "left_out": module.left_out,
                "repair": bool(self._assignment.scheme.repairs),
            }
            if module.spans:
                described[name] |= self._describe_notebook(module)
        described[self._main]["script"] = basename(self._assignment.scheme.file)
        for name, folder in self._layout.namespaces.items():
            described[name] = {"file": f"{folder}/__init__.py", "code": "", "package": True}
        return described

    def _describe_notebook(self, module: Module) -> dict[str, Any]:
        scheme = self._assignment.scheme
        options = asdict(options_of(scheme))
        if isinstance(scheme.limits.seconds, int | float):
            options["test_seconds"] = scheme.limits.seconds
        cells, first_statement = [], 0
        for count, span in enumerate(module.spans, 1):
            parses = not any(span.first_line <= b.line <= span.last_line for b in module.broken)
            cells.append((first_statement, count, parses))
            first_statement = module.statements_up_to(span)
        return {
            "cells": cells,
            "text": module.text,
            "is_written": bool(module.spans[0].skipped),
            "provided": sorted(self._layout.provided) if scheme.repairs else [],
            "options": options,
        }

    def _note_lost_worker(self, running: list[Statement], trouble: _Trouble) -> None:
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
        self._note_outcome(statement, trouble)

    def _note_outcome(self, statement: Statement, trouble: _Trouble) -> None:
        name, index = statement
        module = self._modules[name]
        if index >= len(module.statements):
            self._note_recovery(module, module.recoveries[index - len(module.statements)], trouble)
        elif trouble.cause and index not in module.left_out:
            place = module.place(module.statements[index].lineno)
            problem = f"The top-level code {place.where} of {module.file} {trouble}"
            rest = "the rest" if module.spans else "your functions"
            message = f"{problem}. It was passed over, so that {rest} could be marked."
            if module.spans and options_of(self._assignment.scheme).cell_errors == "stop":
                message = f"{problem}. As in Jupyter, the rest of that cell was not run."
            if trouble.cause == "path":
                message = f"{problem}. It was given the course's file of that name."
            cause, error_type = printable(trouble.cause), printable(trouble.error_type)
            repair = Repair("top-level", message, place, problem, cause, error_type)
            # In a notebook, one table that fails to load would give a flag for every later line.
            if trouble.is_knock_on and module.spans and place not in self._log.noted:
                self._log.knock_ons.add(place)
            self._log.noted.setdefault(place, repair)

    def _note_recovery(self, module: Module, recovery: Recovery, outcome: _Trouble) -> None:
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
