"""A staff test's conversation with the worker: calls go out, callbacks come back."""

import builtins
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from grader.checks.explain import explain_error
from grader.checks.hooks import CallRecord
from grader.checks.plan import PlannedCheck
from grader.checks.proxied.proxies import (
    Handle,
    Remote,
    exception_class,
    handle_of,
    list_equals_tuple,
)
from grader.errors import GraderError
from grader.languages.base import NothingToMark, Program
from grader.languages.worker import Reply, Worker
from grader.results.model import Failure
from grader.sandbox.process import Stopped
from grader.values import wire
from grader.values.show import show_call
from grader.values.text import printable
from grader.values.wire import Wire

_MAX_CALLBACKS_KEPT = 100
# Other exceptions from a callback are handed to the student's code, as in ordinary Python.
_ENDS_THE_TEST = (AssertionError, NameError, ImportError)


class Interrupted(BaseException):
    """The test cannot go on. Not an `Exception`, so that `pytest.raises` cannot swallow it."""


class _NotAnAttributeError(Exception):
    pass


class Session:
    def __init__(
        self, check: PlannedCheck, program: Program, strict_types: bool, disguised: str = ""
    ) -> None:
        """If the attribute `disguised` is missing, what is raised is no `AttributeError`."""
        self._disguised = disguised
        self.looked_up: set[str] = set()
        self.missing: dict[str, Failure] = {}
        """The attributes that were asked for and not found."""
        self.used = False
        self._check, self._program, self._strict = check, program, strict_types
        self._worker: Worker | None = None
        self._callbacks: list[Callable[..., Any]] = []
        self._exceptions: dict[str, type[Exception]] = {}
        self._staff_seconds = 0.0
        self.functions: dict[str, None] = {}
        self.cpu_seconds = 0.0
        self.stops = 0
        self.fatal: GraderError | NothingToMark | None = None
        self.begin_test()

    def begin_test(self) -> None:
        self.in_test = True
        self.steps: list[str] = []
        self.record: CallRecord | None = None
        self.answered = False
        self.printed = ""
        self.interruption: Failure | None = None
        self._function = "your code"

    def close(self) -> None:
        if self._worker and self._worker.process.running:
            self.cpu_seconds += self._worker.process.cpu_seconds()
            self._worker.process.close()

    def describe(self, remote: Remote) -> str:
        handle = handle_of(remote)
        alive = self._worker is not None and self._worker.process.running
        if alive and self.in_test and "object" in handle.wire:
            return str(self.act("repr", remote))
        return handle.label

    def defines(self, name: str) -> bool:
        return self._exchange({"do": "lookup", "name": name}).missing is None

    def lookup(self, name: str) -> Any:
        self._function = name
        self.looked_up.add(name)
        return self._result(self._exchange({"do": "lookup", "name": name}), name, 0)

    def call(self, callee: Remote, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        label = self._function = handle_of(callee).label
        named = {name: self._encode(value) for name, value in kwargs.items()}
        if function := handle_of(callee).wire.get("function"):
            self.functions[function] = None
            calls = [(function, self._encode(list(args)), named)]
            request = {"do": "calls", "calls": calls, "objects": True}
            if not any(isinstance(arg, Remote) for arg in args) and not function[0].isupper():
                self.steps.clear()
        else:
            request = {"do": "act", "action": "call", "args": self._encode([callee, *args])}
            request["kwargs"] = named
        self.in_test, was_in_test = False, self.in_test
        self.steps = [*self.steps[-9:], show_call(label, args, kwargs)]
        self.in_test = was_in_test
        record = self.record = CallRecord(label, args, kwargs)
        self.answered = False
        reply = self._exchange(request)
        self.printed = reply.printed
        value = self._result(reply, label.rpartition(".")[2].lower(), len(args) + len(kwargs))
        self.record = CallRecord(label, args, kwargs, value, None, record.callbacks)
        self.answered = True
        return value

    def attribute(self, owner: Remote, name: str) -> Any:
        try:
            return self.act("getattr", owner, name, label=f"{handle_of(owner).label}.{name}")
        except AttributeError as error:
            if not name.startswith("_"):
                self.missing[name] = vars(error)["failure"]
            if name == self._disguised:
                raise _NotAnAttributeError from None
            raise

    def act(self, action: str, *args: Any, label: str = "result") -> Any:
        request = {"do": "act", "action": action, "args": self._encode(list(args)), "kwargs": {}}
        return self._result(self._exchange(request), label, len(args))

    def _exchange(self, request: dict[str, Any]) -> Reply:
        if self.interruption or self.fatal:
            raise Interrupted
        self.used = True
        try:
            with self._students_turn():
                if not self._worker or not self._worker.process.running:
                    self._worker = self._program.start(self._check.bounds)
                return self._worker.ask(request | {"take": self._check.spec.take}, self._call_back)
        except Stopped as stopped:
            self._stopped(stopped)
        except (GraderError, NothingToMark) as error:
            self.fatal = error
            raise Interrupted from error
        except BaseException:
            # A callback ended the test, and the student's code must not get the chance to catch it.
            self.close()
            raise

    def _stopped(self, stopped: Stopped) -> NoReturn:
        self.stops += 1
        self._interrupt(explain_error(self._function, 0, stopped, self._program))

    def _interrupt(self, failure: Failure) -> NoReturn:
        self.interruption = self.interruption or failure
        raise Interrupted

    @contextmanager
    def _students_turn(self) -> Iterator[None]:
        """Stops pytest-timeout's clock, which is there for the staff's own code."""
        self._staff_seconds = _set_alarm(0)
        try:
            yield
        finally:
            if self._staff_seconds:
                _set_alarm(self._staff_seconds)

    def _call_back(self, number: int, args: list[Wire], kwargs: dict[str, Wire]) -> dict[str, Wire]:
        assert self._worker
        if not 0 <= number < len(self._callbacks):
            self._worker.garbled()
        given = tuple(self._decode(args, "argument"))
        named = {name: self._decode(value, name) for name, value in kwargs.items()}
        record, result = self.record, None
        _set_alarm(self._staff_seconds)
        try:
            result = self._callbacks[number](*given, **named)
        except _ENDS_THE_TEST:
            raise
        except Exception as error:
            kinds = (k for k in type(error).__mro__ if getattr(builtins, k.__name__, None) is k)
            return {"raised": [next(kinds).__name__, str(error)]}
        finally:
            self._staff_seconds = _set_alarm(0)
            if record and len(record.callbacks) < _MAX_CALLBACKS_KEPT:
                record.callbacks.append((given, result))
        return {"value": self._encode(result)}

    def _result(self, reply: Reply, label: str, arguments: int) -> Any:
        if reply.returned:
            try:
                return self._decode(reply.value, label)
            except Stopped as stopped:
                self._stopped(stopped)
        failure = explain_error(self._function, arguments, reply, self._program)
        if not reply.raised or "SyntaxError" in reply.raised.types:
            self._interrupt(failure)
        error = exception_class(reply.raised.types, self._exceptions)(reply.raised.message)
        vars(error)["failure"] = failure
        raise error

    def _encode(self, value: Any) -> Wire:
        def by_handle(value: Any) -> Wire:
            if isinstance(value, Remote):
                return handle_of(value).wire
            if not callable(value):
                kind = type(value).__name__
                self.fatal = GraderError(f"The test passed a {kind}, which is not plain data.")
                raise Interrupted
            self._callbacks.append(value)
            return {"callback": len(self._callbacks) - 1}

        return wire.encode(value, by_handle)

    def _decode(self, value: Wire, label: str) -> Any:
        def from_handle(tag: str, content: Wire) -> Any:
            if tag == "exception":
                return exception_class([str(name) for name in content], self._exceptions)
            if tag == "function":
                return Remote(self, Handle({tag: str(content)}, printable(str(content), 80)))
            return Remote(self, Handle({"object": [int(content[0]), ""]}, label))

        assert self._worker
        decoded = self._worker.decode(value, from_handle)
        return decoded if self._strict else list_equals_tuple(decoded)


def _set_alarm(seconds: float) -> float:
    """Sets the alarm, and returns the time that was left."""
    if sys.platform == "win32":
        return 0
    return signal.setitimer(signal.ITIMER_REAL, seconds)[0]
