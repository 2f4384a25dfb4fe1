"""Runs a suite as `python -m unittest -b` would."""

import importlib
import os
import sys
import unittest
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from types import ModuleType
from typing import Any

from grader.languages.python.worker.suites.capture import Capture, give_descriptor
from grader.languages.python.worker.suites.imports import module_name
from grader.languages.python.worker.suites.problems import Problem
from grader.languages.python.worker.suites.session import Session, describe_test

_PYTEST_SETUP = ("setup_module", "setup_function", "setup_class", "setup_method")


def run(session: Session) -> None:
    tests: dict[int, tuple[str, unittest.TestCase]] = {}
    needs_pytest = False
    for file in session.files:
        session.loading(file)
        try:
            module = _import(session.path(file), session.folder)
            found = list(_cases(unittest.TestLoader().loadTestsFromModule(module)))
        except BaseException as error:
            session.not_loaded(file, session.problems.of(error))
            continue
        if session.request["survey"] and _is_for_pytest(module):
            needs_pytest = True
        for name, test in _named(file, found):
            if session.is_chosen(name, _function(test)):
                tests[id(test)] = name, test
    described = [describe_test(n, t.shortDescription(), _function(t)) for n, t in tests.values()]
    session.collected(described, needs_pytest)
    _Suite(test for _, test in tests.values()).run(_Result(session, tests))


def _import(path: str, top: str) -> ModuleType:
    folder, name = module_name(path, top)
    # The file's own folder too, as under `unittest discover FOLDER`.
    sys.path[:0] = [entry for entry in (os.path.dirname(path), folder) if entry not in sys.path]
    module = importlib.import_module(name)
    if module.__file__ != path:
        raise ImportError(f"the name `{name}` is taken by {module.__file__}")
    return module


def _cases(suite: Any) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestCase):
            yield member
        else:
            yield from _cases(member)


def _named(file: str, tests: list[unittest.TestCase]) -> Iterator[tuple[str, unittest.TestCase]]:
    """Names tests as pytest does. Those that `load_tests` makes may have to be numbered."""
    seen: Counter[str] = Counter()
    for test in tests:
        name = f"{file}::{type(test).__name__}::{_method(test)}"
        seen[name] += 1
        yield (f"{name}[{seen[name]}]" if seen[name] > 1 else name), test


def _method(test: unittest.TestCase) -> str:
    return test.id().rpartition(".")[2]


def _function(test: unittest.TestCase) -> object:
    return getattr(test, _method(test), None)


def _is_for_pytest(module: ModuleType) -> bool:
    """Returns True if pytest would make anything of the module that unittest does not."""
    for name, value in vars(module).items():
        origin = value.__name__ if isinstance(value, ModuleType) else type(value).__module__
        if {origin.partition(".")[0], name} & {"pytest", "_pytest", "pytestmark"}:
            return True
        if isinstance(value, type) and issubclass(value, unittest.TestCase):
            if any(hasattr(value, hook) for hook in _PYTEST_SETUP):
                return True
        elif name in _PYTEST_SETUP or (callable(value) and name.startswith(("test", "Test"))):
            is_unittests_own = getattr(unittest, name, None) is value  # Such as `TestSuite`.
            if not is_unittests_own:
                return True
    return False


class _Suite(unittest.TestSuite):
    """Ends a test only after the tear-downs that follow it, whose failures are then its own.

    That is what pytest does. unittest has no public hook between a tear-down and the next set-up.
    """

    def _tearDownPreviousClass(self, test: unittest.TestCase | None, result: "_Result") -> None:
        super()._tearDownPreviousClass(test, result)  # type: ignore[misc]
        if test and result.last_module == type(test).__module__:
            result.end_last_test()

    def _handleModuleTearDown(self, result: "_Result") -> None:
        super()._handleModuleTearDown(result)  # type: ignore[misc]
        result.end_last_test()


class _Result(unittest.TestResult):
    """Counts a pass only where unittest says so."""

    def __init__(self, session: Session, tests: dict[int, tuple[str, unittest.TestCase]]) -> None:
        super().__init__()
        self.buffer = True
        self._stdout_buffer, self._stderr_buffer = Capture(), Capture()
        give_descriptor(self._stdout_buffer, self._stderr_buffer)
        self._session, self._pending = session, dict(tests)
        self._running: unittest.TestCase | None = None
        self._problem: Problem | None = None
        self._passed, self._skips = False, 0
        self._watch = ExitStack()
        self._last: tuple[str, object, str] | None = None
        """The name, function and output of a test that has run, and is not reported yet."""
        self.last_module = ""

    def startTest(self, test: unittest.TestCase) -> None:
        self.end_last_test()  # A test's own `run` may start others.
        super().startTest(test)
        self._running, self._problem, self._passed, self._skips = test, None, False, 0
        self._session.start(self._pending[id(test)][0], _function(test))
        self._watch.enter_context(self._session.watching())

    def stopTest(self, test: unittest.TestCase) -> None:
        self._watch.close()
        printed = self._stdout_buffer.getvalue()
        interrupt = sys.exception()  # KeyboardInterrupt, on its way out.
        if interrupt and not self._problem:
            self._problem = self._session.problems.of(interrupt)
        elif not self._problem and not self._passed and not self._skips:
            self._problem = {"skipped": "it is expected to fail"}
        self._running, self.last_module = None, type(test).__module__
        if id(test) in self._pending:
            self._last = self._pending.pop(id(test))[0], _function(test), printed
        if interrupt:
            self.end_last_test()
        super().stopTest(test)

    def end_last_test(self) -> None:
        if self._last:
            (name, function, printed), self._last = self._last, None
            self._session.end(name, self._problem, function, printed, self._skips)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self._passed = True

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self._note(test, self._session.problems.of(err[1]))

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err and not self._problem:
            part = subtest.id().removeprefix(test.id()).strip()
            self._note(test, self._session.problems.of(err[1]) | {"part": part})

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        if self._running and test is not self._running:
            self._skips += 1  # Only a subtest.
        else:
            self._note(test, {"skipped": str(reason)})

    def _note(self, test: unittest.TestCase, problem: Problem) -> None:
        if self._running:
            self._problem = self._problem or problem
            return
        # Outside a test, `test` stands for a fixture, and is named like `setUpClass (lab.Tests)`.
        if test.id().startswith("tearDown"):
            if "raised" in problem:
                self._problem = self._problem or problem
            return
        owner = test.id().partition("(")[2].removesuffix(")")
        for key, (name, waiting) in list(self._pending.items()):
            kind = type(waiting)
            in_owner = owner in (kind.__module__, f"{kind.__module__}.{kind.__qualname__}")
            if key == id(test) or (in_owner and test.id().startswith("setUp")):
                del self._pending[key]
                self._session.end(name, problem)
