"""Code that is added to a copy of the reference, to note each call that a test makes of it.

It runs in a test's own worker as source text, so it stands alone.
"""

import functools
import os
import sys
import types
from typing import Any


def log_calls(namespace: dict[str, Any], names: list[str], log: str) -> None:
    """Wraps these names of the work, to write a line for each distinct use from outside it."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    file = os.open(os.path.join(os.environ["HOME"], log), flags)
    seen: set[str] = set()
    busy: list[str] = []

    def note(name: str, arguments: object) -> None:
        if busy or sys._getframe(2).f_globals is namespace or name.partition(".")[0] not in names:
            return
        busy.append(name)
        try:
            text = ascii(arguments).replace("\n", " ")
        except Exception:
            text = ""
        busy.pop()
        line = f"{name} {text if len(text) < 2000 and len(seen) < 300 else ''}\n"
        if line not in seen:
            seen.add(line)
            os.write(file, line.encode())

    def noting(function: Any, name: str, is_method: bool) -> Any:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if is_method and args:
                owner = type(args[0]).__name__
                note(owner if name == "__init__" else f"{owner}.{name}", (args[1:], kwargs))
            else:
                note(name, (args, kwargs))
            busy.append(name)
            try:
                return function(*args, **kwargs)
            finally:
                busy.pop()

        return wrapper

    def read(self: object, name: str) -> Any:
        value = object.__getattribute__(self, name)
        if not name.startswith("_") and not callable(value):
            note(f"{type(self).__name__}.{name}", None)
        return value

    for name in names:
        value = namespace.get(name)
        if not isinstance(value, type):
            if callable(value):
                namespace[name] = noting(value, name, False)
        elif not issubclass(value, BaseException) and not hasattr(value, "__members__"):
            if value.__init__ is object.__init__:
                value.__init__ = lambda *_, **__: None  # type: ignore[method-assign]
            for attribute, method in list(vars(value).items()):
                if isinstance(method, types.FunctionType):
                    setattr(value, attribute, noting(method, attribute, True))
                elif isinstance(method, staticmethod | classmethod):
                    unbound = noting(method.__func__, f"{name}.{attribute}.", False)
                    setattr(value, attribute, type(method)(unbound))
            value.__getattribute__ = read  # type: ignore[method-assign]
