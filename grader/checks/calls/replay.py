"""Runs calls in a worker, and turns what comes back into plain data."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from types import ModuleType
from typing import Any

from grader.checks.plan import Case, PlannedCheck
from grader.checks.programs.judging import case_of_run, has_failed
from grader.checks.programs.runs import has_transcript
from grader.core.values import wire
from grader.core.values.data import Array, Data, Member, simplified
from grader.core.values.rebuild import rebuild
from grader.core.values.wire import Wire
from grader.languages.base import Program
from grader.languages.cells import up_to_cell
from grader.languages.protocol.program_runner import ProgramRunner
from grader.languages.protocol.worker import Call, Reply, Worker, calls_request
from grader.sandbox.process import Stopped
from grader.scheme.examples import parse_example
from grader.scheme.model import PROGRAM, Check
from grader.scheme.runs import rolls_of

Outcome = Reply | Stopped


def start_worker(program: Program, check: PlannedCheck) -> Worker:
    if check.spec.runs_program or _any_runs_program(check.spec.examples):
        return ProgramRunner(partial(program.start, check.bounds), check.unwanted)
    return up_to_cell(program, check.spec.cell).start(check.bounds)


@cache
def _any_runs_program(examples: tuple[str, ...]) -> bool:
    return any(parse_example(text).function == PROGRAM for text in examples)


def request_for(spec: Check, calls: Sequence[Call]) -> bytes:
    arguments, prints = spec.arguments != "ignored", spec.prints != "ignored"
    dice = {"dice": rolls_of(spec.dice)} if spec.dice else {}
    return calls_request(calls, arguments=arguments, prints=prints, take=spec.take, **dice)


def replay(worker: Worker, request: bytes, count: int) -> Iterator[Outcome]:
    """Yields an outcome for each call, ending early with the `Stopped` that ended the worker."""
    try:
        yield from worker.replies(request, count)
    except Stopped as stopped:
        yield stopped


def run_one(worker: Worker, spec: Check, call: Call) -> Outcome:
    return next(replay(worker, request_for(spec, [call]), 1))


def case_from(spec: Check, call: Call, reply: Outcome) -> Case | None:
    """Returns the case that the reference's reply makes, or None if it gave no answer."""
    if not isinstance(reply, Reply):
        return None
    if has_transcript(call, spec):
        return case_of_run(call, reply, spec)
    if reply.raised:
        allowed = [name for name in reply.raised.types if name in spec.raises]
        return Case(call, raises=allowed[0]) if allowed else None
    if call.is_variable:
        return Case(call, reply.value) if reply.returned else None
    before = [*call.args, *call.kwargs.values()]
    arguments = {"ignored": None, "unchanged": before, "changed": reply.arguments}[spec.arguments]
    printed = reply.printed if spec.prints == "compared" else None
    case = Case(call, reply.value, None, arguments, printed, exits_with_error=has_failed(reply))
    return case if reply.returned else None


def plain(value: Wire, finish: wire.Finish = simplified) -> Any:
    """Decodes a value. One that cannot be decoded equals nothing."""
    try:
        return wire.decode(value, finish=finish)
    except wire.WireError as error:
        return wire.Opaque(f"<a value that cannot be checked: {error}>")


def real(value: Wire, module: ModuleType | None, arrays: bool = False) -> Any:
    """Decodes a value for staff code: with real tables, and with the module's classes by name.

    Without `arrays`, an array is a list and an `IntEnum`'s member a number.
    """

    def find_class(_: str, name: str) -> type | None:
        found = getattr(module, name, None)
        return found if isinstance(found, type) else None

    def finish(part: Data) -> Any:
        if not arrays and isinstance(part, Array):
            return list(part)
        if not arrays and isinstance(part, Member) and part.is_plain:
            return part.value
        return rebuild(part, find_class)

    return plain(value, finish)


def arguments_of(call: Call) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Decodes a fresh copy of a call's arguments."""
    return tuple(plain(call.args)), {name: plain(value) for name, value in call.kwargs.items()}
