"""What a test holds in place of the student's module, objects and exceptions."""

import builtins
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from grader.values.wire import Wire

if TYPE_CHECKING:
    from grader.checks.session import Session


def _is_probe() -> bool:
    """Whether it is pytest or Hypothesis, and not the test, that is looking for an attribute."""
    caller = sys._getframe(2).f_globals.get("__name__", "")
    return caller.partition(".")[0] in ("_pytest", "hypothesis", "inspect", "pprint")


class SubmissionModule:
    """The `submission` fixture.

    >>> assert submission.double(2) == 4  # doctest: +SKIP
    """

    def __init__(self, session: "Session") -> None:
        self.__session = session

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or _is_probe():
            raise AttributeError(name)
        return self.__session.lookup(name)

    def __contains__(self, name: str) -> bool:
        return self.__session.defines(name)

    def __repr__(self) -> str:
        return "submission"


class Remote:
    """A function, class or object that stays in the worker. It never equals plain data."""

    _session: "Session"
    _handle: Wire
    _label: str

    def __init__(self, session: "Session", handle: Wire, label: str) -> None:
        vars(self).update(_session=session, _handle=handle, _label=label)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._session.call(self, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        if (name.startswith("__") and name != "__name__") or _is_probe():
            raise AttributeError(name)
        return self._session.attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._session.act("setattr", self, name, value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Remote) and self._session.act("eq", self, other) is True

    def __hash__(self) -> int:
        return int(self._session.act("hash", self))

    def __instancecheck__(self, instance: object) -> bool:
        return self._session.act("isinstance", instance, self) is True

    def __repr__(self) -> str:
        if self._session.can_ask(self):
            return str(self._session.act("repr", self))
        return self._label


def _forward(action: str) -> Callable[..., Any]:
    def method(self: Remote, *args: Any) -> Any:
        return self._session.act(action, self, *args)

    return method


for _action in (
    *("str", "len", "bool", "iter", "next", "contains", "getitem", "setitem", "delitem"),
    *("lt", "le", "gt", "ge", "neg", "abs", "add", "sub", "mul", "truediv", "floordiv", "mod"),
    *("pow", "matmul", "int", "float"),
):
    setattr(Remote, f"__{_action}__", _forward(_action))


class StudentError(Exception):
    """The base of every exception that comes out of the student's code."""


def exception_class(names: list[str], known: dict[str, type[Exception]]) -> type[Exception]:
    """A class that `pytest.raises` matches by the student's own classes and the built-in ones."""
    base: type[Exception] = StudentError
    builtin = next(filter(None, map(_builtin_exception, names)), Exception)
    if builtin is not Exception:
        bases = (StudentError, builtin)
        base = known.setdefault(builtin.__name__, type(builtin.__name__, bases, {}))
    for name in reversed(names[:20]):
        if name.isidentifier() and not hasattr(builtins, name):
            base = known.setdefault(name, type(name, (base,), {}))
    return base


def _builtin_exception(name: str) -> type[Exception] | None:
    kind = getattr(builtins, name, None)
    # These cannot be made from a message alone.
    awkward = (BaseExceptionGroup, UnicodeError)
    usable = isinstance(kind, type) and issubclass(kind, Exception)
    return kind if usable and not issubclass(kind, awkward) else None  # type: ignore[arg-type]


class _Lenient:
    """Unless `strict_types` is set, a list equals a tuple here as it does in other checks."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | tuple):
            return NotImplemented  # Such as `pytest.approx`, which then decides.
        return bool(list(self) == list(other))  # type: ignore[call-overload]

    def __ne__(self, other: object) -> bool:
        return not self == other


class _LenientList(_Lenient, list[Any]):
    pass


class _LenientTuple(_Lenient, tuple[Any, ...]):
    __hash__ = tuple.__hash__


def lenient(value: Any) -> Any:
    if type(value) is list or type(value) is tuple:
        return (_LenientList if type(value) is list else _LenientTuple)(map(lenient, value))
    return {key: lenient(item) for key, item in value.items()} if type(value) is dict else value
