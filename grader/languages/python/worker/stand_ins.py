"""Modules that a notebook imports in order to check itself, hand itself in, or reach Colab.

In marking they have nothing to do, so they are replaced whether or not they are installed.
"""

import os
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, Self

_REPLACED = ("otter", "client.api", "gofer", "google.colab")
_PARENTS = ("client", "google")
"""These may be real packages that have other uses."""


def is_replaced(module: str) -> bool:
    return any(f"{module}.".startswith(f"{replaced}.") for replaced in _REPLACED)


checks_called: list[str] = []
"""The questions that the notebook has asked to have checked, until the loader takes note."""


class _Idle:
    """Takes any call, as `otter.Notebook()` and its `check` and `export` must."""

    def check(self, question: object = "", *args: object, **kwargs: object) -> Self:
        checks_called.append(str(question))
        return self

    grade = check

    def __call__(self, *args: object, **kwargs: object) -> Self:
        return self

    def __getattr__(self, name: str) -> Self:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __repr__(self) -> str:
        return ""


class _Files(_Idle):
    """`google.colab.files`, to which the student uploaded the course's files."""

    def __init__(self, folder: str, provided: Sequence[str]) -> None:
        self._paths = {os.path.basename(name): os.path.join(folder, name) for name in provided}

    def upload(self, *args: object, **kwargs: object) -> dict[str, bytes]:
        uploaded = {}
        for name, path in self._paths.items():
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    uploaded[name] = file.read()
        return uploaded


class StandIns:
    """A finder for `sys.meta_path`."""

    def __init__(self, folder: str, provided: Sequence[str]) -> None:
        self._files = _Files(folder, provided)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if is_replaced(name) or (name in _PARENTS and not PathFinder.find_spec(name)):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        names: dict[str, Any] = vars(module)
        if module.__name__ not in _PARENTS:
            idle = _Idle()
            names.update(__getattr__=idle.__getattr__, check=idle.check)
        if module.__name__ == "google.colab":
            names["files"] = self._files
