"""What a test holds in place of the student's module and objects."""

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from grader.core.values.describe import is_instance, is_member
from grader.core.values.rebuild import made_dataclass
from grader.core.values.wire import Wire

_FORWARDED = (
    *("str", "len", "bool", "iter", "next", "contains", "getitem", "setitem", "delitem"),
    *("lt", "le", "gt", "ge", "neg", "abs", "add", "sub", "mul", "truediv", "floordiv", "mod"),
    *("pow", "matmul", "int", "float"),
)
# A proxy has these whether or not the student's object does, so by name they are asked for.
_ALWAYS_THERE = frozenset(
    f"__{name}__" for name in (*_FORWARDED, "doc", "module", "call", "eq", "hash", "repr", "init")
)
_DESCRIPTIVE = frozenset({"__name__", "__qualname__", "__bases__", "__mro__", "__annotations__"})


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
    def equals_data(self, remote: "Remote", value: object) -> bool: ...
    def cannot_cross(self, what: str) -> None: ...
    def contents(self, remote: "Remote") -> Any: ...


def is_probe(name: str = "") -> bool:
    """Tells whether it is pytest or Hypothesis, and not the test, that wants an attribute."""
    module = _asking_module()
    if (module, name) == ("inspect", "__doc__"):
        return False  # `inspect.getdoc`
    return module.partition(".")[0] in ("_pytest", "hypothesis", "inspect", "pprint")


def _is_asked_by_unittest() -> bool:
    return _asking_module() == "unittest.case"


def _asking_module() -> str:
    """Names the module that has called the proxy's method, for the two functions above."""
    return str(sys._getframe(3).f_globals.get("__name__", ""))


class SubmissionModule:
    """The `submission` fixture.

    >>> assert submission.double(2) == 4  # doctest: +SKIP
    """

    __session: Connection

    def __init__(self, session: Connection) -> None:
        vars(self)["_SubmissionModule__session"] = session

    def __getattribute__(self, name: str) -> Any:
        if name == "__doc__" and not is_probe(name):
            self.__session.cannot_cross("reads `submission.__doc__`, which is not the student's")
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or is_probe():
            raise AttributeError(name)
        return self.__session.lookup(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self.__session.cannot_cross(f"replaces `submission.{name}`, which only the test will see")
        vars(self)[name] = value

    def __contains__(self, name: str) -> bool:
        return self.__session.defines(name)

    def __repr__(self) -> str:
        return "submission"


class Remote:
    """A function, class or object that stays in the worker.

    It never equals plain data, unless its class extends a container that holds the same items.
    """

    _session: Connection

    def __init__(self, session: Connection, handle: Handle) -> None:
        vars(self).update(_session=session, _handle=handle)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._session.call(self, args, kwargs)

    def __getattribute__(self, name: str) -> Any:
        if name in _ALWAYS_THERE and not is_probe(name):
            raise AttributeError(name)  # Which leads to `__getattr__`.
        # `assertListEqual` and its kin ask `isinstance` whether a subclass of `list` is one.
        if name == "__class__" and _is_asked_by_unittest():
            contents = self._session.contents(self)
            if contents is not None:
                return contents.__class__
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        is_asked = not name.startswith("__") or name in _ALWAYS_THERE or name in _DESCRIPTIVE
        if not is_asked or is_probe(name):
            raise AttributeError(name)
        return self._session.attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._session.act("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._session.act("delattr", self, name)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Remote):
            return self._session.act("eq", self, other) is True
        if is_instance(other) or is_member(other):
            return self._session.equals_data(self, other)
        if other is not None and (contents := self._session.contents(self)) is not None:
            return bool(contents == other)
        if other is not None and not is_probe():
            kind = other.__class__.__name__
            self._session.cannot_cross(
                f"compares an object with a plain `{kind}`, which is never equal"
            )
        return False

    def __radd__(self, other: Any) -> Any:
        contents = self._session.contents(self)
        return NotImplemented if contents is None else other + contents

    def __hash__(self) -> int:
        return int(self._session.act("hash", self))

    def __instancecheck__(self, instance: object) -> bool:
        return self._session.act("isinstance", instance, self) is True

    def __subclasscheck__(self, subclass: object) -> bool:
        return isinstance(subclass, Remote) and self._session.act("issubclass", subclass, self)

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


for _action in _FORWARDED:
    setattr(Remote, f"__{_action}__", _forward(_action))


@lru_cache(maxsize=256)
def remote_dataclass(names: tuple[str, ...]) -> type[Remote]:
    """Returns a proxy class that `dataclasses.asdict`, `astuple` and `fields` accept."""
    fields = vars(made_dataclass("Remote", names))["__dataclass_fields__"]
    return type("Remote", (Remote,), {"__dataclass_fields__": fields})


class RemoteIterator(Remote):
    """A generator, drawn an item at a time."""

    def __init__(self, session: Connection, handle: Handle, take: int) -> None:
        Remote.__init__(self, session, handle)
        vars(self).update(_room=take, _rest=None)

    def __iter__(self) -> Iterator[Any]:
        rest = vars(self)["_rest"]
        return self if rest is None else iter(rest)

    def __next__(self) -> Any:
        state = vars(self)
        if state["_rest"]:
            return state["_rest"].pop(0)
        if state["_room"] <= 0:
            raise StopIteration
        state["_room"] -= 1
        return self._session.act("next", self)

    def __eq__(self, other: object) -> bool:
        # Its items are drawn in any case, so that the student can be told if they were right.
        if self is not other:
            _rest(self)
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def __len__(self) -> int:
        raise TypeError("a generator has no len()")

    def __getitem__(self, index: Any) -> Any:
        raise TypeError("a generator is not subscriptable")

    def __contains__(self, item: object) -> bool:
        return any(drawn == item for drawn in self)

    def __repr__(self) -> str:
        rest = vars(self)["_rest"]
        return "<generator>" if rest is None else f"<generator of {rest!r}>"


def _rest(iterator: RemoteIterator) -> list[Any]:
    state = vars(iterator)
    if state["_rest"] is None:
        state["_rest"] = list(iterator._session.act("draw", iterator, state["_room"]))
        state["_room"] = 0
    rest: list[Any] = state["_rest"]
    return rest


def drawn_ahead(remote: Remote) -> list[Any] | None:
    """Returns the items of a generator that has been used as a list."""
    return vars(remote).get("_rest")
