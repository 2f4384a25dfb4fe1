"""Runs calls in a worker."""

from collections.abc import Iterator, Sequence

from grader.checks.calls.plan import CallCase, CallsSpec, PlannedCalls
from grader.checks.calls.spare import SpareWorker
from grader.checks.cases.judge import Runner
from grader.languages.api import Build
from grader.languages.capabilities.base import require
from grader.languages.capabilities.running import Functions
from grader.languages.protocol.worker import Call, Reply, Worker
from grader.sandbox.process import Stopped

Outcome = Reply | Stopped


class CallRunner(Runner[Call, Reply]):
    def __init__(self, check: PlannedCalls, build: Build, spare: SpareWorker | None = None) -> None:
        self._check, self._build = check, require(build, Functions)
        self._spare = spare or SpareWorker()
        used = self._spare.take(self._build, check)
        self._worker = used or self._build.start(check.limits, check.options)
        self._unanswered, self._is_closed = 0, False

    def replay(self, inputs: Sequence[Call] | None = None) -> Iterator[Outcome]:
        request = self._check.request if inputs is None else self._check.request_for(inputs)
        count = len(self._check.cases if inputs is None else inputs)
        self._unanswered += count
        for outcome in replay(self._worker, request, count):
            self._unanswered -= 1
            yield outcome

    @property
    def running(self) -> bool:
        return self._worker.process.running and not self._is_closed

    @property
    def folder(self) -> str:
        return self._worker.process.folder

    def allow(self, seconds: float) -> None:
        self._worker.process.allow(seconds)

    def cpu_seconds(self) -> float:
        return self._worker.process.cpu_seconds()

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        if self._unanswered or not self._spare.keep(self._worker, self._build, self._check):
            self._worker.process.close()


def replay(worker: Worker, request: bytes, count: int) -> Iterator[Outcome]:
    """Yields an outcome for each call, ending early with the `Stopped` that ended the worker."""
    try:
        yield from worker.replies(request, count)
    except Stopped as stopped:
        yield stopped


def case_from(spec: CallsSpec, call: Call, reply: Outcome) -> CallCase | None:
    """Returns the case that the reference's reply makes, or None if it gave no answer."""
    if not isinstance(reply, Reply):
        return None
    if reply.raised:
        allowed = [name for name in reply.raised.types if name in spec.raises]
        return CallCase(call, raises=allowed[0]) if allowed else None
    if call.is_variable:
        return CallCase(call, reply.value) if reply.returned else None
    before = [*call.args, *call.kwargs.values()]
    arguments = {"ignored": None, "unchanged": before, "changed": reply.arguments}[spec.arguments]
    printed = reply.printed if spec.prints == "compared" else None
    case = CallCase(call, reply.value, None, arguments, printed)
    return case if reply.returned else None
