"""`type` and the like for a test file, which answer about the student's object.

Python gives a proxy no say in these built-ins, so they would describe the proxy.
"""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pytest

from grader.checks.scripted.containers import plain_type
from grader.checks.scripted.proxies import Remote
from grader.checks.scripted.session import Session
from grader.core.values.wire import Record


def teach_builtins(items: Iterable[pytest.Item], session: Session) -> None:
    """Defines `type` and the like in each test's module that does not define them itself."""

    def in_worker(value: object) -> Remote | None:
        original = vars(value)["original"] if isinstance(value, Record) else value
        return original if session.is_python and isinstance(original, Remote) else None

    class Type(type):
        def __new__(cls, value: Any, *rest: Any) -> Any:
            if rest:
                return type(value, *rest)
            remote = in_worker(value)
            return plain_type(value) if remote is None else session.act("type", remote)

        def __class_getitem__(cls, item: Any) -> Any:
            return type[item]

    def belongs(test: Callable[[Any, Any], bool], value: object, kinds: Any) -> bool:
        if isinstance(kinds, tuple):
            return any(belongs(test, value, kind) for kind in kinds)
        kind = type if kinds is Type else kinds
        remote = in_worker(value)
        if remote is not None and (name := _library_name(kind)):
            return session.act(test.__name__, remote, session.act("library_class", *name)) is True
        return test(value, kind)

    def is_callable(value: object) -> bool:
        remote = in_worker(value)
        return callable(value) if remote is None else session.act("callable", remote) is True

    names = {
        "type": Type,
        "isinstance": partial(belongs, isinstance),
        "issubclass": partial(belongs, issubclass),
        "callable": is_callable,
    }
    for item in items:
        if isinstance(item, pytest.Function):
            for name, replacement in names.items():
                vars(item.module).setdefault(name, replacement)


def _library_name(kind: object) -> tuple[str, str] | None:
    """Finds the module and the name by which a worker would know a standard library class."""
    # A worker would send an exception class back as a description, and not as a handle.
    if not isinstance(kind, type) or issubclass(kind, BaseException):
        return None
    for module in kind.__module__, "types":
        if module.partition(".")[0] in sys.stdlib_module_names and module in sys.modules:
            for name, value in vars(sys.modules[module]).items():
                if value is kind:
                    return module, name
    return None
