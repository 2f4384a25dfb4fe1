"""Runs the Python commands that a suite's tests start, each in a sandboxed worker of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import msgspec

from grader.languages.protocol.worker import Worker
from grader.languages.python.suites.protocol import ChildEvent, Resume, Spawn, Turn
from grader.languages.python.suites.workspace import Workspace
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.process import Stopped

MAX_AT_ONCE = 4
MAX_FOR_A_TEST = 500
_KILLED = -9

Fetch = Callable[[str, str], dict[str, bytes]]
"""Gives the course's files that a survey has asked for."""


@dataclass
class _Child:
    worker: Worker
    request: dict[str, Any] | None
    """What it is to run, until its first turn."""


class Children:
    """Those of one worker. Each uses the time of the test that is waiting for it."""

    def __init__(self, workspace: Workspace, limits: ResolvedLimits, fetch: Fetch | None) -> None:
        self._workspace, self._limits, self._fetch = workspace, limits, fetch
        self._running: dict[int, _Child] = {}
        self._started = self._started_earlier = 0
        self.seconds = 0.0
        """The CPU time that those of the present test have used."""

    def spawn(self, spawn: Spawn, parent: Worker) -> int:
        """Starts a worker, and returns the number that the test knows it by."""
        for_this_test = self._started - self._started_earlier
        if len(self._running) == MAX_AT_ONCE or for_this_test == MAX_FOR_A_TEST:
            limits = f"{MAX_AT_ONCE} programs at once, or {MAX_FOR_A_TEST} in one test"
            parent.process.stop(f"started more than {limits}", "process")
        if any(map(_is_outside, spawn.files)):
            parent.garbled()
        folders = [name for name in spawn.files if name.endswith("/")]
        try:
            files = {n: bytes.fromhex(d) for n, d in spawn.files.items() if not n.endswith("/")}
        except ValueError:
            parent.garbled()
        request = {"program": spawn.program, "folders": folders, "survey": bool(self._fetch)}
        arguments = spawn.program.get("arguments")
        runs_pytest = isinstance(arguments, list) and "pytest" in arguments
        self._started += 1
        worker = self._workspace.start_program(files, self._limits, runs_pytest)
        self._running[self._started] = _Child(worker, request)
        return self._started

    def resume(self, resume: Resume, allowance: float) -> Turn:
        """Runs one until it ends or wants input. Raises `Stopped` if that costs the test."""
        child = self._running.get(resume.child)
        if child is None or resume.kill:
            self._end(resume.child)
            return Turn(status=_KILLED)
        worker, typed = child.worker, msgspec.to_builtins(resume)
        # The test's own timeout is taken as CPU time, so that a busy machine changes no mark.
        timeout = resume.timeout if resume.timeout and resume.timeout < allowance else None
        worker.process.allow(timeout or allowance)
        worker.send(child.request | {"turn": typed} if child.request else typed)
        child.request = None
        try:
            turn = self._listen(worker)
        except Stopped as stopped:
            self._end(resume.child)
            if not timeout or stopped.limit not in ("CPU time", "wall-clock time"):
                raise
            self.seconds += timeout
            turn = Turn(status=_KILLED, timed_out=True)
        if turn.status is not None:
            self._end(resume.child)
        if self.seconds > allowance:
            raise Stopped(f"used more than the {allowance:g} s of CPU time allowed", "CPU time")
        return turn

    def _listen(self, worker: Worker) -> Turn:
        while not (event := worker.receive(ChildEvent)).turn:
            if not event.want or not self._fetch:
                worker.garbled()
            worker.send({name: data.hex() for name, data in self._fetch(*event.want).items()})
        self.seconds += worker.process.cpu_seconds()
        if any(map(_is_outside, event.turn.changes)):
            worker.garbled()
        return event.turn

    def _end(self, number: int) -> None:
        if child := self._running.pop(number, None):
            child.worker.process.close()

    def end_test(self) -> None:
        self._started_earlier, self.seconds = self._started, 0

    def close(self) -> None:
        for number in list(self._running):
            self._end(number)


def _is_outside(name: str) -> bool:
    paths = PurePosixPath(name), PureWindowsPath(name)
    return "\0" in name or any(p.anchor or not p.parts or ".." in p.parts for p in paths)
