"""Keeps a submission loaded, at the places where its checks start, so that each is a fork."""

import ast
import re
import sys
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from grader.core.errors import GraderError
from grader.languages.protocol.worker import Worker
from grader.languages.python.analysis.main_guard import is_main_guard
from grader.languages.python.loading.module import Module
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.sandbox import Sandbox

if TYPE_CHECKING:
    from grader.sandbox.checkpoint import Checkpoint

START_SECONDS = 60
"""For the interpreter itself, whose start is not on the student's clock."""
QUICKER_TO_LOAD_SECONDS = 0.01
"""A worker that has loaded in less is not worth holding, inspecting and forking."""
_MOST_KEPT = 3
HOLD = b'{"hold":true}'
# The sandbox sees threads, pipes and shared memory for itself. It cannot see these.
_LOST_IN_A_FORK = re.compile(r"getpid|get_native_id|alarm\(|setitimer|\bProcess\(|flock|lockf")


class Start(NamedTuple):
    """How a worker is to be started."""

    sandbox: Sandbox
    launch: Launch
    limits: ResolvedLimits
    functions: frozenset[str] = frozenset()
    may_fork: bool = False

    def fresh_worker(self) -> Worker:
        process = self.sandbox.start(self.launch, self.limits)
        process.allow(START_SECONDS)
        return Worker(process, self.functions)


def is_worth_keeping(modules: Collection[Module]) -> bool:
    """Returns True if loading may cost more than a fork, and a fork would be faithful."""
    if all(_is_quick(statement) for module in modules for statement in module.statements):
        return False
    return not any(_LOST_IN_A_FORK.search(module.text) for module in modules)


def _is_quick(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import(names=[ast.alias(name=name)]) | ast.ImportFrom(module=str(name)):
            return name.partition(".")[0] in sys.stdlib_module_names
        case ast.Assign(value=value) | ast.Expr(value=value):
            return not any(isinstance(n, ast.Call | ast.comprehension) for n in ast.walk(value))
        case ast.ClassDef(body=body):
            return all(map(_is_quick, body))
        case ast.FunctionDef() | ast.Pass() | ast.AnnAssign(value=None):
            return True
    return is_main_guard(statement)


class Checkpoints:
    """The held loads of one submission, by how many statements of the file to mark have run."""

    def __init__(self) -> None:
        self._held: dict[object, dict[int, Checkpoint]] = {}
        self.has_failed = False
        """A fork went wrong, so from now on every check loads the work for itself."""

    def fork_nearest(self, start: Start, stop: int) -> tuple[int, Worker | None]:
        """Forks the load that has gone furthest without passing `stop`, and says how far it is."""
        held = self._held_for(start)
        usable = [at for at in held if at <= stop and start.sandbox.can_fork(held[at])]
        if not usable:
            return 0, None
        return max(usable), self._fork(start, max(usable), stop)

    def hold(self, start: Start, worker: Worker, at: int, stop: int) -> Worker | None:
        """Returns a fork of a paused worker, or else that worker. None if both are lost."""
        process = worker.process
        is_small = not start.launch.preload and not process.is_fork
        if is_small and process.channel.usage.cpu_seconds() < QUICKER_TO_LOAD_SECONDS:
            return worker
        checkpoint = start.sandbox.hold(process, HOLD)
        if checkpoint is None:
            return worker
        held = self._held_for(start)
        if at in held:
            held.pop(at).close()
        held[at] = checkpoint
        fork = self._fork(start, at, stop)
        # The earliest has done the slow first cell, and the latest are the likeliest to be needed.
        for unwanted in [other for other in held if other != min(held)][: 1 - _MOST_KEPT]:
            held.pop(unwanted).close()
        return fork

    def _fork(self, start: Start, at: int, stop: int) -> Worker | None:
        checkpoint = self._held_for(start)[at]
        if process := start.sandbox.fork(checkpoint, start.limits, {}, may_be_held=at < stop):
            process.allow(START_SECONDS)
            try:
                return Worker(process, start.functions)
            except GraderError:
                process.close()
        self.has_failed = True
        self.close()
        return None

    def _held_for(self, start: Start) -> dict[int, "Checkpoint"]:
        launch, limits = start.launch, start.limits
        # The kernel's own limits are set at the start, and a watcher must see the loading too.
        is_watched = start.sandbox.on_start is not None
        given = launch.entry, *launch.environment.items(), *launch.files
        return self._held.setdefault((given, limits.memory_mb, limits.scratch_mb, is_watched), {})

    def close(self) -> None:
        for held in self._held.values():
            while held:
                held.popitem()[1].close()
