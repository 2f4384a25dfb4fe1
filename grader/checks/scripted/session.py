"""A staff test's conversation with the worker: calls go out, callbacks come back."""

import builtins
import random
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager
from typing import Any, NoReturn

import msgspec

from grader.checks.calls.explain import explain_error
from grader.checks.calls.values import plain
from grader.checks.calls.variables import about_variable
from grader.checks.hooks import CallRecord
from grader.checks.scripted.containers import Containers, require_bounded
from grader.checks.scripted.data import DataExchange
from grader.checks.scripted.exceptions import Exceptions, Lineage, failure_of, lineage_from_names
from grader.checks.scripted.plan import PlannedScript
from grader.checks.scripted.proxies import (
    Handle,
    Remote,
    RemoteIterator,
    drawn_ahead,
    handle_of,
    remote_dataclass,
)
from grader.checks.scripted.proxy_warnings import USE_SUITE, ProxyWarnings
from grader.core.errors import GraderError
from grader.core.results.model import Failure
from grader.core.values import wire
from grader.core.values.mirror import Mirror
from grader.core.values.show import show_call
from grader.core.values.text import printable
from grader.core.values.wire import Wire
from grader.languages.api import Build, NothingToMark
from grader.languages.capabilities.base import require
from grader.languages.capabilities.running import Functions
from grader.languages.protocol.worker import Call, Reply, Worker
from grader.sandbox.process import Stopped

_MAX_CALLBACKS_KEPT = 100
_Effects = tuple[Wire, list[tuple[int, list[Wire] | dict[str, Wire]]], str]
# Other exceptions from a callback are handed to the student's code, as in ordinary Python.
_ENDS_THE_TEST = (AssertionError, NameError, ImportError)


class Interrupted(BaseException):
    """The test cannot go on. Not an `Exception`, so that `pytest.raises` cannot swallow it."""


class _NotAnAttributeError(Exception):
    pass


class Session:
    def __init__(
        self,
        check: PlannedScript,
        build: Build,
        strict_types: bool,
        disguised: str = "",
        provided: Set[str] = frozenset(),
        watcher: ProxyWarnings | None = None,
    ) -> None:
        """If the attribute `disguised` is missing, what is raised is no `AttributeError`.

        `provided` are the course's own modules. `watcher` is given only while planning.
        """
        self._disguised, self._watcher = disguised, watcher
        self.seeded = False
        """Whether the test has called `random.seed` since its last request."""
        self.is_python = False
        """Whether the worker shares containers and answers questions about types."""
        self.looked_up: set[str] = set()
        self.variables: set[str] = set()
        """The names in `looked_up` that were found, and are neither functions nor classes."""
        self.missing: dict[str, Failure] = {}
        """The attributes that were asked for and not found."""
        self.used = False
        self._check, self._build = check, require(build, Functions)
        self._worker: Worker | None = None
        self._callbacks: list[Callable[..., Any]] = []
        self._callback_numbers: dict[int, int] = {}
        self._exceptions = Exceptions(provided)
        self._remotes: dict[int | str, Remote] = {}
        self.data = DataExchange(check, provided)
        mirror = Mirror(self._by_handle, self._special, self._sends_as_data)
        self._containers = Containers(mirror, strict_types)
        self._depth = 0
        self._staff_seconds = 0.0
        self.functions: dict[str, None] = {}
        self.cpu_seconds = 0.0
        self.stops = 0
        self.fatal: GraderError | NothingToMark | None = None
        self.begin_test()

    def begin_test(self) -> None:
        self._containers.end_test()
        self.data.end_test()
        self.in_test = True
        self.steps: list[str] = []
        self.record: CallRecord | None = None
        self.answered = False
        self.printed = ""
        self.interruption: Failure | None = None
        self._function = "your code"

    def start_with(self, worker: Worker | None) -> None:
        self._worker = worker

    def close(self, unless: Worker | None = None) -> None:
        if self._worker and self._worker is not unless and self._worker.process.running:
            self.cpu_seconds += self._worker.process.cpu_seconds()
            self._worker.process.close()

    def describe(self, remote: Remote) -> str:
        handle = handle_of(remote)
        alive = self._worker is not None and self._worker.process.running
        if alive and self.in_test and "object" in handle.wire:
            return str(self.act("repr", remote))
        return handle.label

    def cannot_cross(self, what: str) -> None:
        if self._watcher and self.in_test:
            self._watcher.note(what)

    def equals_data(self, remote: Remote, value: object) -> bool:
        """Compares an object with a dataclass or enum of the test's, which never leaves here."""
        request = {"do": "act", "action": "as_data", "args": [handle_of(remote).wire], "kwargs": {}}
        match self._exchange(request).value if self.is_python else None:
            case {"quoted": theirs}:
                return bool(plain(wire.encode(value)) == plain(theirs))
        return False

    def contents(self, remote: Remote) -> Any:
        """Returns the items of an object whose class extends `list`, `dict` or `set`, or None."""
        is_object = self.is_python and self.in_test and "object" in handle_of(remote).wire
        return self.act("contents", remote) if is_object else None

    def defines(self, name: str) -> bool:
        return self._exchange({"do": "lookup", "name": name}).missing is None

    def lookup(self, name: str) -> Any:
        self._function = name
        self.looked_up.add(name)
        reply = self._exchange({"do": "lookup", "name": name})
        if reply.missing is not None and name in self._check.variables:
            self._interrupt(self._missing_variable(name, reply))
        value = self._result(reply, name, 0)
        if not (isinstance(reply.value, dict) and reply.value.keys() & {"function", "exception"}):
            self.variables.add(name)
        return value

    def _missing_variable(self, name: str, missing: Reply) -> Failure:
        call = Call(name, [], {wire.VARIABLE: True})
        # Read as a variable, it may turn out to have been lost to an error.
        reply = self._exchange({"do": "calls", "calls": [(name, call.args, call.kwargs)]})
        reply = missing if reply.returned else reply
        failure = explain_error(name, 0, reply, self._build)
        return about_variable(failure, name, reply, self._check.options, self._build)

    def call(self, callee: Remote, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        label = self._function = handle_of(callee).label
        if self._watcher:
            self._watcher.before_call([*args, *kwargs.values()])
        given = self._share(args)
        named = dict(zip(kwargs, self._share(kwargs.values()), strict=True))
        if function := handle_of(callee).wire.get("function"):
            self.functions[function] = None
            request = {"do": "calls", "calls": [(function, given, named)], "objects": True}
            request["arguments"] = not self.is_python and list in map(type, args)
            if not any(isinstance(arg, Remote) for arg in args) and not function[0].isupper():
                self.steps.clear()
        else:
            request = {"do": "act", "action": "call", "args": [handle_of(callee).wire, *given]}
            request["kwargs"] = named
        self.in_test, was_in_test = False, self.in_test
        notation = self._build.notation(label)
        self.steps = [*self.steps[-9:], show_call(label, args, kwargs, notation)]
        self.in_test = was_in_test
        record = self.record = CallRecord(label, args, kwargs)
        self.answered = False
        reply = self._exchange(request)
        self.printed = reply.printed
        if reply.arguments and not kwargs:
            for argument, after in zip(args, reply.arguments, strict=False):
                self._containers.write_back(argument, self._received(after, "argument"))
        value = self._result(reply, label.rpartition(".")[2].lower(), len(args) + len(kwargs))
        self.record = CallRecord(label, args, kwargs, value, None, record.callbacks)
        self.answered = True
        return value

    def attribute(self, owner: Remote, name: str) -> Any:
        try:
            return self.act("getattr", owner, name, label=f"{handle_of(owner).label}.{name}")
        except AttributeError as error:
            if not name.startswith("_") and (failure := failure_of(error)):
                self.missing[name] = failure
            if name == self._disguised:
                raise _NotAnAttributeError from None
            raise

    def act(self, action: str, *args: Any, label: str = "result") -> Any:
        if action == "getitem" and self.is_python and type(args[1]) is slice:
            return self.act("getslice", args[0], args[1].start, args[1].stop, args[1].step)
        request = {"do": "act", "action": action, "args": self._share(args), "kwargs": {}}
        return self._result(self._exchange(request), label, len(args))

    def _exchange(self, request: dict[str, Any]) -> Reply:
        if self.interruption or self.fatal:
            raise Interrupted
        self.used = True
        request |= {"take": self._check.spec.take, "prints": True, "shared": self._catch_up()}
        self._depth += 1
        try:
            with self._students_turn():
                if not self._worker or not self._worker.process.running:
                    self._remotes.clear()
                    self._worker = self._build.start(self._check.limits, self._check.options)
                reply = self._worker.ask(request, self._call_back)
            return self._after_effects(reply)
        except Stopped as stopped:
            self._stopped(stopped)
        except (GraderError, NothingToMark) as error:
            self.fatal = error
            raise Interrupted from error
        except BaseException:
            # A callback ended the test, and the student's code must not get the chance to catch it.
            self.close()
            self._containers.drop_all()
            raise
        finally:
            self._depth -= 1

    def _catch_up(self) -> dict[str, Any]:
        """Returns what the test has done that the student's code must see."""
        shared = self._containers.request() | self.data.request()
        if self.seeded:
            shared["random"], self.seeded = random.getstate(), False
        return shared

    def _after_effects(self, reply: Reply) -> Reply:
        """Does here what the student's code did, and returns the reply with only its result."""
        assert self._worker
        if self.in_test:
            sys.stdout.write(reply.printed)
        if not isinstance(reply.value, dict) or "effects" not in reply.value:
            return reply
        self.is_python = True
        try:
            value, rows, stderr = msgspec.convert(reply.value["effects"], _Effects)
            self._containers.apply(rows, lambda contents: self._decode(contents, "item"))
            self.data.apply(msgspec.convert(reply.value.get("changed", []), list[tuple[int, Wire]]))
        except wire.WireError as error:
            self._worker.too_large(str(error))
        except (msgspec.ValidationError, StopIteration):
            self._worker.garbled()
        if self.in_test:
            sys.stderr.write(stderr)
        return msgspec.structs.replace(reply, value=value)

    def _stopped(self, stopped: Stopped) -> NoReturn:
        self.stops += 1
        self._interrupt(explain_error(self._function, 0, stopped, self._build))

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
            value = self._received(reply.value, label)
            if not self._depth:
                self._containers.drop_old()
            return value
        failure = explain_error(self._function, arguments, reply, self._build)
        if not reply.raised or "SyntaxError" in reply.raised.types:
            self._interrupt(failure)
        message = reply.raised.message
        try:
            lineage, args, named = msgspec.convert(reply.value, tuple[Lineage, Wire, Wire])
            args, named = tuple(self._received(args, "error")), dict(self._received(named, "error"))
        except (TypeError, ValueError, msgspec.ValidationError):
            lineage, args, named = lineage_from_names(reply.raised.types), (message,), {}
        raise self._exceptions.rebuild(lineage, message, args, named, failure)

    def _received(self, value: Wire, label: str) -> Any:
        assert self._worker
        self._depth += 1
        try:
            decoded = self._decode(value, label)
            try:
                require_bounded(decoded)
            except wire.WireError as error:
                self._worker.too_large(str(error))
            return decoded
        except Stopped as stopped:
            self._stopped(stopped)
        finally:
            self._depth -= 1

    def _share(self, values: Iterable[Any]) -> list[Wire]:
        """Encodes arguments, so that a change to one is seen on both sides."""
        if self.is_python:
            return [self._containers.mirror.encode(value) for value in values]
        return [self._encode(value) for value in values]

    def _encode(self, value: Any) -> Wire:
        return wire.encode(value, self._by_handle, as_data=self._sends_as_data)

    def _sends_as_data(self, value: Any) -> bool:
        if not self.is_python or isinstance(value, Remote):
            return False
        self.data.note_type_of(value)
        return True

    def _special(self, value: Any) -> Wire:
        if isinstance(value, wire.Record):
            return self._by_handle(vars(value)["original"])
        if wire.is_generator(value):
            return {"source": self._callback_number(value.__next__)}
        return None if isinstance(value, Remote) else self.data.lend(value, self._encode)

    def _by_handle(self, value: Any) -> Wire:
        if isinstance(value, Remote):
            rest = drawn_ahead(value)
            return handle_of(value).wire if rest is None else self._encode(wire.Generated(rest))
        if not callable(value):
            kind = type(value).__name__
            cause = f"The test passed a {kind}, which is not plain data. {USE_SUITE}"
            self.fatal = GraderError(cause)
            raise Interrupted
        return {"callback": self._callback_number(value)}

    def _callback_number(self, function: Callable[..., Any]) -> int:
        if id(function) not in self._callback_numbers:
            self._callback_numbers[id(function)] = len(self._callbacks)
            self._callbacks.append(function)
        return self._callback_numbers[id(function)]

    def _decode(self, value: Wire, label: str) -> Any:
        def from_handle(tag: str, content: Wire) -> Any:
            if tag == "shared":
                return self._containers.mirror.containers[content]
            if tag == "callback":
                return self._callbacks[content]
            if tag == "lent":
                return self.data.lent(content[0])
            if tag == "exception":
                return self._exceptions.class_of(msgspec.convert(content, Lineage))
            key = str(content) if tag == "function" else int(content[0])
            if key not in self._remotes:
                self._remotes[key] = self._new_remote(tag, content, key, label)
            return self._remotes[key]

        assert self._worker
        decoded = self._worker.decode(value, from_handle, self.data.real)
        try:
            return self._containers.as_seen(decoded)
        except (TypeError, ValueError):
            self._worker.garbled()  # Such as a dictionary's keys that no dictionary could have.

    def _new_remote(self, tag: str, content: Wire, key: int | str, label: str) -> Remote:
        if tag == "function":
            return Remote(self, Handle({tag: key}, printable(str(key), 80)))
        if tag == "iterator":
            take = self._check.spec.take or wire.GENERATOR_ITEMS
            return RemoteIterator(self, Handle({tag: [key]}, label), take)
        kind = remote_dataclass(tuple(content[2])) if content[2:] else Remote
        return kind(self, Handle({"object": [key, ""]}, label))


def _set_alarm(seconds: float) -> float:
    """Sets the alarm, and returns the time that was left."""
    if sys.platform == "win32":
        return 0
    return signal.setitimer(signal.ITIMER_REAL, seconds)[0]
