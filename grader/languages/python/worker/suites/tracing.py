"""Watches a test's calls: which functions it uses, and whether it meets an object equal to all."""

import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from types import FrameType, FunctionType
from typing import Any

_MOST_CALLS = 20_000
"""How many calls of one test are followed in order to name its functions. Tracing is slow."""


class _Stranger:
    """What no honest object is equal to."""


class Tracer:
    def __init__(self, own: Collection[str], functions: bool, equality: bool) -> None:
        self._own, self._for_functions, self._for_equality = own, functions, equality
        self._functions: dict[str, None] = {}
        self._wildcards: set[str] = set()
        self._calls = 0
        self._earlier: Any = None
        """The trace function that was set before ours, such as coverage's."""

    def start(self) -> None:
        if self._for_functions or self._for_equality:
            self._earlier = sys.gettrace()
            sys.settrace(self._on_call)

    def stop(self) -> None:
        if self._for_functions or self._for_equality:
            sys.settrace(self._earlier)
        if self._for_equality:
            self._wildcards.update(kind.__name__ for kind in _disguised_wildcards(self._own))

    def take(self) -> dict[str, list[str]]:
        """Returns what has been seen since the last time."""
        seen = {"functions": list(self._functions), "wildcards": sorted(self._wildcards)}
        self._functions, self._wildcards, self._calls = {}, set(), 0
        return seen

    def _on_call(self, frame: FrameType, event: str, argument: object) -> None:
        self._calls += 1
        if self._calls > _MOST_CALLS and not self._for_equality:
            sys.settrace(None)
        code, caller = frame.f_code, frame.f_back
        if caller is None or caller.f_code.co_filename in self._own:
            return
        if self._for_functions and code.co_filename in self._own:
            self._functions[code.co_qualname.partition(".")[0]] = None
        # Any other library's wildcard is the tests' own, but the work might return `mock.ANY`.
        is_mocks = code.co_name in _METHODS and frame.f_globals.get("__name__") == "unittest.mock"
        if self._for_equality and (is_mocks or code.co_filename in self._own):
            self._look_at_comparison(frame)

    def _look_at_comparison(self, frame: FrameType) -> None:
        """Probes the object, if the frame is its `__eq__` or `__ne__` under whatever name."""
        code = frame.f_code
        operands = [frame.f_locals.get(name) for name in code.co_varnames[:2]]
        if not code.co_argcount and operands and type(operands[0]) is tuple:
            operands = list(operands[0])  # As in `lambda *arguments: True`.
        subject, other, *_ = *operands, None, None
        for name, if_equal in _METHODS.items():
            method = getattr(type(subject), name)
            is_running = getattr(method, "__code__", None) is code
            if is_running and _equals_all(subject, other, method, if_equal):
                self._wildcards.add(type(subject).__name__)


_METHODS = {"__eq__": True, "__ne__": False}
_UNLIKE: dict[type, tuple[object, ...]] = {
    int: (-918273645, 546372819),
    float: (-918273645.5, 546372819.25),
    str: ("a stranger", "918273645"),
    list: ([], [0.5, None]),
    tuple: ((), (0.5, None)),
    dict: ({}, {0.5: None}),
}
"""For a type, some values that no honest object is equal to at once."""


def _disguised_wildcards(own: Collection[str]) -> Iterator[type]:
    """Yields the work's classes that equal anything by other means than a method's frame shows."""
    pending: list[Any] = [object]
    seen: set[int] = set()
    while pending:
        kind = pending.pop()
        fresh = [sub for sub in type.__subclasses__(kind) if id(sub) not in seen]
        seen.update(map(id, fresh))
        pending += fresh
        method = vars(kind).get("__eq__")
        if method is None or isinstance(method, FunctionType):
            continue
        if getattr(sys.modules.get(kind.__module__), "__file__", None) in own:
            with suppress(Exception):
                blank = kind.__new__(kind)
                probes = (_Stranger(),), *_UNLIKE.values()
                if any(all(blank == value for value in values) for values in probes):
                    yield kind


def _equals_all(subject: object, compared: object, method: Any, if_equal: bool) -> bool:
    def equals(other: object) -> bool:
        try:
            answer = method(subject, other)
            return answer is not NotImplemented and bool(answer) == if_equal
        except Exception:
            return False

    # A beginner's method may be careless with other types, and yet tell its own objects apart.
    if type(compared) is type(subject) and not equals(_unlike(subject)):
        return False
    unlike = _UNLIKE.get(type(compared), (-918273645, "a stranger", [0.5, None]))
    return equals(_Stranger()) or all(map(equals, unlike))


def _unlike(subject: object) -> object:
    """Makes an object of the same class that shares no attribute's value with this one."""
    try:
        other = object.__new__(type(subject))
    except TypeError:  # Its class extends a built-in one.
        return _Stranger()
    if hasattr(subject, "__dict__"):
        vars(other).update({name: _Stranger() for name in vars(subject)})
    return other
