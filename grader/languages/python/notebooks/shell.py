"""What Jupyter gives a notebook's code without an import. It needs only the standard library."""

import builtins
import os
import sys
from collections.abc import Callable, Coroutine
from functools import cache
from typing import Any


def display(*objects: object, **options: object) -> None:
    """Shows nothing. In Jupyter too, what is displayed is no part of what is printed."""


class Shell:
    """What `get_ipython` returns. A magic that it does not know does nothing."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.user_ns = namespace

    def run_line_magic(self, name: str, line: str) -> str | None:
        if name == "pwd":
            return os.getcwd()
        if name == "cd" and (paths := self._paths(line)):
            os.chdir(" ".join(paths))
        elif name == "mkdir":
            for path in self._paths(line):
                os.makedirs(path, exist_ok=True)
        elif name in ("env", "set_env"):
            variable, found, value = self._expanded(line).partition("=" if "=" in line else " ")
            if not found:
                return os.environ.get(variable)
            os.environ[variable.strip()] = value.strip()
        elif name == "reset" and line.split() == ["-f"]:
            for each in [each for each in self.user_ns if not each.startswith("__")]:
                del self.user_ns[each]
        return None

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name in ("writefile", "file"):
            (path,) = self._paths(line)
            appends = {"-a", "--append"}.intersection(line.split())
            with open(path, "a" if appends else "w", encoding="utf-8") as file:
                file.write(cell)

    def system(self, command: str) -> None:
        """Does nothing, since the sandbox starts no programs."""

    def _paths(self, line: str) -> list[str]:
        import shlex

        return [word for word in shlex.split(self._expanded(line)) if not word.startswith("-")]

    def _expanded(self, line: str) -> str:
        """Puts in the value of each variable that is written `$name` or `{name}`."""
        import re

        def value(match: re.Match[str]) -> str:
            return str(self.user_ns.get(match[1] or match[2], match[0]))

        return re.sub(r"\$(\w+)|\{(\w+)\}", value, line)


def jupyter_names(namespace: dict[str, Any]) -> dict[str, Callable[..., Any]]:
    shell = Shell(namespace)
    return {"display": display, "get_ipython": lambda: shell}


def install(namespace: dict[str, Any]) -> None:
    """Makes those names built in, as IPython does. `namespace` is the notebook's."""
    vars(builtins).update(jupyter_names(namespace))


def keep_result(value: object) -> None:
    """Makes it `_`. As in IPython, a `_` that the notebook itself has set comes first."""
    vars(builtins)["_"] = value


def show_inline() -> None:
    """Has `plt.show` close the figures, as it does in Jupyter, if pyplot has been imported."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        vars(pyplot)["show"] = _show


def _show(*args: object, **kwargs: object) -> None:
    end_cell()


def end_cell() -> None:
    """Closes every figure, as Jupyter does, so that the next cell's plot starts afresh."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def finish(cell: Coroutine[Any, Any, Any]) -> Any:
    """Runs a statement that has an `await` outside any function, which only a notebook may."""
    return _event_loop().run_until_complete(cell)


@cache
def _event_loop() -> Any:
    import asyncio

    return asyncio.new_event_loop()
