"""Reads what added code has noted in a worker's folder, where the worker's own pipe is busy."""

from functools import partial
from pathlib import Path
from typing import Any

from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Process
from grader.sandbox.sandbox import Sandbox


class LogReader:
    """A sandbox that reads each worker's notes before its folder is emptied."""

    can_hold = False

    def __init__(self, sandbox: Sandbox, name: str) -> None:
        self._sandbox, self._name = sandbox, name
        self.lines: list[str] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sandbox, name)

    def start(self, launch: Launch, limits: ResolvedLimits) -> Process:
        process = self._sandbox.start(launch, limits)
        process.on_close = partial(self._read, Path(process.folder, self._name))
        return process

    def _read(self, log: Path) -> None:
        if log.is_file() and not log.is_symlink():
            self.lines += log.read_text("utf-8", "replace").splitlines()
