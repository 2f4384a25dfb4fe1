"""What a test holds in place of the student's module, objects and exceptions."""

import builtins
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from grader.values.wire import Wire


class Handle(NamedTuple):
    """How the worker knows an object, and what a report calls it."""

    wire: Wire
    label: str


class Connection(Protocol):
    """What a proxy asks of the worker."""

    def lookup(self, name: str) -> Any: ...
    def defines(self, name: str) -> bool: ...
    def call(self, callee: "Remote", args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any: ...
    def attribute(self, owner: "Remote", name: str) -> Any: ...
    def act(self, action: str, *args: Any) -> Any: ...
    def describe(self, remote: "Remote") -> str: ...


def _is_probe() -> bool:
    """Tells whether it is pytest or Hypothesis, and not the test, that wants an attribute."""
    frame = inspect.currentframe()
    asker = frame and frame.f_back and frame.f_back.f_back
    module = asker.f_globals.get("__name__", "") if asker else ""
    return module.partition(".")[0] in ("_pytest", "hypothesis", "inspect", "pprint")


class SubmissionModule:
    """The `submission` fixture.

    >>> assert submission.double(2) == 4  # doctest: +SKIP
    """

    def __init__(self, session: Connection) -> None:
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

    _session: Connection

    def __init__(self, session: Connection, handle: Handle) -> None:
        vars(self).update(_session=session, _handle=handle)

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
        return self._session.describe(self)


def handle_of(remote: Remote) -> Handle:
    """Returns the handle. It cannot be a public attribute, since those are the student's."""
    handle: Handle = vars(remote)["_handle"]
    return handle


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
    """Makes a class that `pytest.raises` matches by the student's classes and built-in ones."""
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


class _ListEqualsTuple:
    """Unless `strict_types` is set, a list equals a tuple here as it does in other checks."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | tuple):
            return NotImplemented  # Such as `pytest.approx`, which then decides.
        return bool(list(self) == list(other))  # type: ignore[call-overload]

    def __ne__(self, other: object) -> bool:
        return not self == other


class _List(_ListEqualsTuple, list[Any]):
    pass


class _Tuple(_ListEqualsTuple, tuple[Any, ...]):
    __hash__ = tuple.__hash__


def list_equals_tuple(value: Any) -> Any:
    if type(value) is list or type(value) is tuple:
        return (_List if type(value) is list else _Tuple)(map(list_equals_tuple, value))
    return (
        {key: list_equals_tuple(item) for key, item in value.items()}
        if type(value) is dict
        else value
    )
