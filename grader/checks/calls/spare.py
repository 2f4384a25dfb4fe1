"""Passes a worker on from one check to the next, where the work can keep nothing in it."""

from collections.abc import Iterator
from contextlib import contextmanager

from grader.checks.calls.plan import PlannedCalls
from grader.languages.api import USUAL, Build
from grader.languages.capabilities.running import Functions
from grader.languages.protocol.worker import Worker


class SpareWorker:
    """Holds a used worker for the next check, since a fork is most of what a small one costs."""

    def __init__(self) -> None:
        self._build: Build | None = None
        self._worker: Worker | None = None

    @contextmanager
    def kept_for(self, build: Build) -> Iterator[None]:
        self._build = build
        try:
            yield
        finally:
            self._drop()
            self._build = None

    def keep(self, worker: Worker, build: Functions, check: PlannedCalls) -> bool:
        """Returns False if the worker must end instead."""
        # What has seen a hidden case speaks to no student, whatever its source may show.
        if not self._serves(build, check) or check.spec.hidden or not worker.process.running:
            return False
        self._drop()
        self._worker = worker
        return True

    def take(self, build: Functions, check: PlannedCalls) -> Worker | None:
        worker, limits = self._worker, check.limits
        if not worker or not self._serves(build, check) or worker.process.limits != limits:
            return None
        self._worker = None
        worker.process.allow(limits.seconds, limits.call_seconds)
        return worker

    def _serves(self, build: Functions, check: PlannedCalls) -> bool:
        # These options, and arguments that are arrays or objects, would change the worker itself.
        is_plain = check.spec.prints == "ignored" and not check.spec.dice and not check.modules
        return build is self._build and is_plain and check.options == USUAL and build.is_pure

    def _drop(self) -> None:
        if self._worker:
            self._worker.process.close()
        self._worker = None
