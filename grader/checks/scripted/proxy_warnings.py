"""Watches tests run on the reference for what cannot cross the pipe, so that staff are told."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath, PurePosixPath
from typing import Any

import pytest

from grader.checks.context import Context
from grader.checks.scripted.containers import plain_type
from grader.checks.scripted.proxies import Remote
from grader.core.values.describe import is_member
from grader.core.values.mirror import items_of

USE_SUITE = "Use `suite` in place of `pytest`: it runs the tests beside the student's code."
_CALLS_WATCHED, _ITEMS_WATCHED = 30, 200
"""In each test, and in each call."""
# pytest itself replaces parts of these while a test runs.
_PYTESTS_OWN = frozenset({"warnings", "pdb", "bdb"})
_CONVERTED = (list, dict, set, tuple, int, float, str, bytearray)


def provided_modules(context: Context) -> frozenset[str]:
    return frozenset(name.partition("/")[0].removesuffix(".py") for name in context.plan.provided)


class ProxyWarnings:
    """A pytest plugin, and an import hook that only listens."""

    def __init__(self, context: Context) -> None:
        self._module = PurePosixPath(context.plan.scheme.file).stem
        self._watched = (sys.stdlib_module_names - _PYTESTS_OWN) | provided_modules(context)
        self._folders = (str(context.folder), os.path.realpath(tempfile.gettempdir()))
        self._imports_work = False
        self._without_fixture: list[str] = []
        self._collected = 0
        self._notes: dict[str, str] = {}
        self._test, self._calls = "A test", 0
        self._namespaces: dict[str, dict[str, Any]] = {}

    @property
    def notes(self) -> list[str]:
        """Lists each thing that was found, with the first test that did it."""
        return [f"{test} {what}." for what, test in self._notes.items()]

    def note(self, what: str) -> None:
        self._notes.setdefault(what, self._test)

    def refusal(self) -> str:
        """Says why the tests cannot give a mark at all, if they cannot."""
        if self._imports_work and (self._without_fixture or not self._collected):
            return (
                f"the tests import `{self._module}`, but a `pytest` check reaches a student's "
                "work only through the `submission` fixture"
            )
        return ""

    def find_spec(self, name: str, *_: object) -> None:
        is_library = name.partition(".")[0] in sys.stdlib_module_names
        if name.rpartition(".")[2] == self._module and not is_library:
            self._imports_work = True
            self.note(f"imports `{name}`, which is never the student's file")

    def pytest_sessionstart(self) -> None:
        sys.meta_path.insert(0, self)
        self._surroundings = _surroundings()
        self._remember_modules()

    def pytest_unconfigure(self) -> None:
        with suppress(ValueError):
            sys.meta_path.remove(self)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._collected = len(session.items)
        self._remember_modules()

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._test, self._calls = f"`{item.name}`", 0
        fixtures = getattr(item, "fixturenames", ())
        if "submission" not in fixtures:
            self._without_fixture.append(item.name)
            self.note("does not take the `submission` fixture, so everyone passes it")
        if "recwarn" in fixtures:
            self.note("listens for warnings, which stay in the sandbox")
        if {"tmp_path", "tmp_path_factory"}.intersection(fixtures):
            self.note("uses a folder that the student's code cannot reach")
        if hasattr(getattr(item, "function", None), "__weight__"):
            self.note("has a `@weight`, but here every test counts the same")

    def before_call(self, arguments: Sequence[Any]) -> None:
        self._calls += 1
        if self._calls > _CALLS_WATCHED:
            return
        for name in self._patched():
            self.note(f"patches `{name}`, which the student's code does not see")
        for name, value in _surroundings().items():
            if value != self._surroundings[name]:
                self.note(f"changes {name}, which the student's code does not see")
        values = list(arguments)
        for index, value in enumerate(values):
            if index < _ITEMS_WATCHED and not isinstance(value, Remote):
                self._check_argument(value)
                if isinstance(value, list | tuple | dict | set):
                    values += items_of(value)[:10]

    def _check_argument(self, value: Any) -> None:
        kind = plain_type(value)
        if isinstance(value, str) and PurePath(value).is_absolute():
            with suppress(ValueError, OSError):
                if os.path.realpath(value).startswith(self._folders):
                    self.note("passes the path of a file that the student's code cannot reach")
        library = kind.__module__.partition(".")[0]
        is_subclass = isinstance(value, _CONVERTED) and library not in ("builtins", "grader")
        is_converted = is_subclass and not is_member(value) and library != "numpy"
        if is_converted or kind.__name__ in ("deque", "bytearray"):
            self.note(f"passes a {kind.__name__}, which arrives as plain data without its methods")

    def _remember_modules(self) -> None:
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in self._watched and name not in self._namespaces:
                self._namespaces[name] = dict(getattr(module, "__dict__", {}))

    def _patched(self) -> Iterator[str]:
        for module, before in self._namespaces.items():
            now = getattr(sys.modules.get(module), "__dict__", before)
            for name, value in before.items():
                is_new = now.get(name, value) is not value
                if is_new and not name.startswith("_") and _is_patch(module, name, value):
                    yield f"{module}.{name}"


def _is_patch(module: str, name: str, original: Any) -> bool:
    """Tells a replaced function or input from a variable that a library keeps up to date."""
    if module.partition(".")[0] not in sys.stdlib_module_names:
        return True
    return callable(original) or (module, name) in (("sys", "stdin"), ("sys", "argv"))


def _surroundings() -> dict[str, object]:
    variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    return {"an environment variable": variables, "the current folder": os.getcwd()}
