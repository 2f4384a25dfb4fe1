"""The worker's side of a staff test's proxies: handles, callbacks and shared containers."""

import builtins
import io
import operator
import random
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from types import FunctionType
from typing import Any

from grader.core.values import wire
from grader.core.values.describe import is_instance, is_table
from grader.core.values.mirror import Mirror
from grader.core.values.wire import Wire
from grader.languages.python.worker.data import DataExchange

_MAX_STDERR = 100_000
_MAX_CELLS_COPIED = 200_000
"""A larger table stays here, where a test can still ask it for its shape or a part of it."""
_CONTAINERS: tuple[Any, ...] = (list, deque, dict, set)
_set_random_state = random.setstate


def _library_class(module: str, name: str) -> Any:
    return getattr(__import__(module, fromlist=[name]), name)


def _has_own_class(container: object) -> bool:
    """Returns True for a subclass of `list`, say, whose methods a copy of the items would lose."""
    package = type(container).__module__.partition(".")[0]
    return package not in ("builtins", "collections", "grader")


def _contents(value: object) -> object:
    """Returns a plain copy of a container of the student's own class, or else None."""
    for kind in _CONTAINERS:
        if isinstance(value, kind):
            return (
                dict(dict.items(value)) if isinstance(value, dict) else kind(kind.__iter__(value))
            )
    return None


_ACTIONS: dict[str, Callable[..., Any]] = {
    **{action.__name__: action for action in (getattr, setattr, delattr, isinstance, issubclass)},
    **{action.__name__: action for action in (len, iter, next, hash, type, callable)},
    **{action.__name__: action for action in (str, repr, bool, int, float)},
    **{name: getattr(operator, name) for name in operator.__all__},
    "draw": lambda items, count: tuple(islice(items, count)),
    "getslice": lambda items, *bounds: items[slice(*bounds)],
    "library_class": _library_class,
    "contents": _contents,
}


class TooLarge(BaseException):
    pass


class _Stderr(io.FileIO):
    """Standard error, with a copy of its start for the test's `capsys`."""

    def __init__(self) -> None:
        super().__init__(2, "w", closefd=False)
        self.kept = bytearray()

    def write(self, data: Any) -> int:
        self.kept += data[: max(0, _MAX_STDERR - len(self.kept))]
        return super().write(data)


class Objects:
    def __init__(
        self, namespace: Callable[[], dict[str, Any]], call_back: Callable[[Wire], dict[str, Any]]
    ) -> None:
        self.take = wire.GENERATOR_ITEMS
        self.sharing = False
        """Whether it is a test that is asking, and not a batch of frozen cases."""
        self._namespace, self._call_back = namespace, call_back
        self._kept: list[Any] = []
        self._handles: dict[int, Wire] = {}
        self._callbacks: dict[int, Callable[..., Any]] = {}
        self.data = DataExchange(namespace)
        self._mirror = Mirror(self._keep, self._special, self.data.returns_as_data, typed=True)

    def catch_up(self, shared: dict[str, Any]) -> None:
        """Does here what the test has done since its last request."""
        if not self.sharing:
            self.sharing, self._stderr = True, _Stderr()
            sys.stderr = io.TextIOWrapper(self._stderr, "utf-8", "replace", "\n", False, True)
        self.data.catch_up(shared)
        self._mirror.forget(shared["forget"])
        self._mirror.apply(shared["rows"], self._decode)
        if "random" in shared:
            version, state, gauss = shared["random"]
            _set_random_state((version, tuple(state), gauss))

    def with_effects(self, value: Wire) -> Wire:
        """Wraps a reply's value with the containers that changed, and standard error."""
        stderr = self._stderr.kept.decode(errors="replace")
        self._stderr.kept.clear()
        effects = {"effects": [value, _bounded(self._mirror.rows), stderr]}
        if changed := _bounded(self.data.changes):
            effects["changed"] = changed
        return effects

    def copy(self, value: Any) -> Wire:
        try:
            if self.sharing:
                return wire.encode(value, self._keep, self.take, self.data.returns_as_data)
            return wire.encode(value, self._keep, self.take, typed=True)
        except wire.WireError as error:
            raise TooLarge(error) from None

    def _encode(self, value: Any) -> Wire:
        return _bounded(self._mirror.encode, value) if self.sharing else self.copy(value)

    def decode(self, args: list[Wire], kwargs: dict[str, Wire]) -> tuple[list[Any], dict[str, Any]]:
        return self._decode(args), {name: self._decode(value) for name, value in kwargs.items()}

    def _decode(self, value: Wire) -> Any:
        return wire.decode(value, self._resolve, self.data.real)

    def named(self, name: str) -> Wire:
        value = self._namespace()[name]
        if callable(value) and not _is_exception_class(value):
            if id(value) not in self._handles:
                self._remember(value, {"function": name})
            return {"function": name}
        return self._encode(value)

    def act(self, action: str, args: list[Any], kwargs: dict[str, Any]) -> Wire:
        if action == "as_data":
            return {"quoted": wire.encode(args[0], lambda _: {"object": [-1, ""]})}
        value = _ACTIONS[action](*args, **kwargs)
        if action == "iter" and id(value) not in self._handles:
            # As an object, since `take` is for generators and must not cut a collection short.
            return self._remember(value, {"object": [len(self._kept), ""]})
        return self.result(args[0] if action == "call" else None, value)

    def result(self, callee: object, value: Any) -> Wire:
        if not self.sharing and wire.is_generator(value):
            value = iter(list(islice(value, self.take)))
        return self._keep(value) if isinstance(callee, type) else self._encode(value)

    def exception(self, error: BaseException) -> Wire:
        """Returns an exception's class, its arguments and its own public attributes."""
        kind, args = type(error), error.args
        if isinstance(error, OSError) and error.filename is not None:
            args = (*args, error.filename)
        builtin = next(base for base in kind.__mro__ if base.__module__ == "builtins")
        attributes = {}
        for name in set(dir(error)) - set(dir(builtin)):
            with suppress(Exception):
                if not name.startswith("_"):
                    attributes[name] = getattr(error, name)
        try:
            return [_lineage(kind), self.copy(args), self.copy(attributes)]
        except (TooLarge, Exception):
            return None  # The test still gets its class and its message.

    def _special(self, value: Any) -> Wire:
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return {"record": [self._keep(value)]}
        if (number := self.data.number_of(value)) is not None:
            return {"lent": [number]}
        is_vast = is_table(value) and value.size > _MAX_CELLS_COPIED
        is_own = isinstance(value, _CONTAINERS) and _has_own_class(value)
        if id(value) in self._handles or wire.is_generator(value) or is_vast or is_own:
            return self._keep(value)
        return None

    def _keep(self, value: Any) -> Wire:
        if handle := self._handles.get(id(value)):
            return handle
        name = value.__name__ if isinstance(value, FunctionType | type) else ""
        if self.sharing and _is_exception_class(value):
            return {"exception": _lineage(value)}
        if self.sharing and name and self._namespace().get(name) is value:
            return self._remember(value, {"function": name})
        number = len(self._kept)
        if self.sharing and wire.is_generator(value):
            return self._remember(value, {"iterator": [number]})
        # Not its `repr`, which may fail, and whose address would differ from run to run.
        is_function = isinstance(value, FunctionType)
        text = f"<function {name}>" if is_function else f"<{type(value).__name__} object>"
        if self.sharing and is_instance(value):
            from dataclasses import fields

            return self._remember(
                value, {"object": [number, text, [f.name for f in fields(value)]]}
            )
        return self._remember(value, {"object": [number, text]})

    def _remember(self, value: Any, handle: Wire) -> Wire:
        self._kept.append(value)
        if self.sharing:
            self._handles[id(value)] = handle
        return handle

    def _resolve(self, tag: str, content: Wire) -> Any:
        if tag == "shared":
            return self._mirror.containers[content]
        if tag in ("object", "iterator"):
            return self._kept[content[0]]
        if tag == "lent":
            return self.data.borrow(content[0], content[1], self._decode)
        if tag == "function":
            return self._namespace()[content]
        if tag == "source":
            return iter(self._callback(content), object())
        return self._callback(content)

    def _callback(self, number: int) -> Callable[..., Any]:
        def callback(*args: Any, **kwargs: Any) -> Any:
            named = {name: self.copy(value) for name, value in kwargs.items()}
            answer = self._call_back([number, self.copy(list(args)), named])
            if "raised" in answer:
                kind, message = answer["raised"]
                raise getattr(builtins, kind)(message)
            return self._decode(answer["value"])

        if number not in self._callbacks:
            self._callbacks[number] = callback
            self._handles[id(callback)] = {"callback": number}
        return self._callbacks[number]


def _bounded(encode: Callable[..., Wire], *args: Any) -> Wire:
    try:
        return encode(*args)
    except wire.WireError as error:
        raise TooLarge(error) from None


def _is_exception_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, BaseException)


def _lineage(kind: type) -> list[Wire]:
    """Lists an exception class and its ancestors, each as its module, name and bases' places."""
    line = [base for base in reversed(kind.__mro__) if _is_exception_class(base)]
    return [
        [base.__module__, base.__name__, [line.index(b) for b in base.__bases__ if b in line]]
        for base in line
    ]
