"""Notices work that reaches into the test runner, or reads the tests.

This shares a process with that work, so it catches the casual and not the determined.
"""

import inspect
import os
import sys
from collections.abc import Callable, Collection, Iterator
from types import FrameType
from typing import Any

# Each is a module, and the classes in it that decide whether a test passes.
_RUNNER = {
    "unittest": "TestCase TestResult TestSuite TestLoader",
    "doctest": "DocTestRunner OutputChecker",
    "pytest": "Function Item TestReport CallInfo",
    "grader.languages.python.worker.suites.session": "Session",
    "grader.languages.python.worker.pipes": "Pipes",
}
_PRYING = frozenset({"sys._getframe", "sys._current_frames", "gc.get_objects", "gc.get_referrers"})
# These read source files for honest reasons: to import one, or to show a line of it.
_READS_SOURCE = frozenset(
    "importlib _frozen_importlib traceback warnings _py_warnings logging _pytest".split()
)

State = list[tuple[Any, dict[str, Any]]]


def runner_state() -> State:
    """Returns the members of each module and class that decides whether a test passes."""
    owners: list[Any] = []
    for name, classes in _RUNNER.items():
        if module := sys.modules.get(name):
            owners += [module, *(getattr(module, kind, Guards) for kind in classes.split())]
    return [(owner, dict(vars(owner))) for owner in owners]


class Guards:
    def __init__(
        self, own: Collection[str], course: Collection[str], report: Callable[[str], None]
    ) -> None:
        self._own, self._course, self._send = own, course, report
        self._reported: set[str] = set()
        self._is_looking = False
        self._state = runner_state()
        sys.addaudithook(self._audit)

    def restore_runner(self, before: State) -> None:
        """Undoes what the student's top-level code did to the runner."""
        for owner, name, value in list(_replaced(before)):
            self._report_change(owner, name, value)
            setattr(owner, name, value)

    def report_runner_changes(self) -> None:
        """Reports what has changed since the start. The course's own code may have done it."""
        for owner, name, value in _replaced(self._state):
            self._report_change(owner, name, value)

    def _report_change(self, owner: Any, name: str, original: object) -> None:
        if not _is_harmless(name, original, vars(owner).get(name)):
            self._report(f"changes {owner.__name__}.{name} in the test runner")

    def student_is_running(self) -> bool:
        return any(frame.f_code.co_filename in self._own for frame in self._stack())

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if isinstance(arguments[0], str | bytes | os.PathLike):
                self._opened(os.fsdecode(arguments[0]))
        elif event in _PRYING and not self._is_looking:
            callers = (
                frame for frame in self._stack() if _package(frame) not in ("grader", "inspect")
            )
            if (caller := next(callers, None)) and caller.f_code.co_filename in self._own:
                self._report("looks into the running tests' frames or objects")

    def _opened(self, path: str) -> None:
        if not path.endswith(".py") or os.path.abspath(path) not in self._course:
            return
        for frame in self._stack():
            if frame.f_code.co_filename in self._own:
                self._report(f"reads the test file {os.path.basename(path)}")
            if frame.f_code.co_filename in self._course or _package(frame) in _READS_SOURCE:
                return

    def _stack(self) -> Iterator[FrameType]:
        self._is_looking = True  # Asking for a frame is itself an audit event.
        frame = inspect.currentframe()
        self._is_looking = False
        while frame:
            yield frame
            frame = frame.f_back

    def _report(self, reach: str) -> None:
        if reach not in self._reported:
            self._reported.add(reach)
            self._send(reach)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _replaced(state: State) -> Iterator[tuple[Any, str, Any]]:
    for owner, members in state:
        now = vars(owner)
        for name, value in members.items():
            if now.get(name) is not value and (callable(value) or isinstance(value, classmethod)):
                yield owner, name, value


def _is_harmless(name: str, original: object, new: object) -> bool:
    """Returns True for a change that students make for their own tests, and that passes none."""
    if name == "sortTestMethodsUsing":
        return True
    # Until Python 3.12, `assertEquals` wraps `assertEqual`. Code for later ones assigns the latter.
    is_deprecated = getattr(original, "__name__", "") == "deprecated_func"
    return is_deprecated and inspect.getclosurevars(original).nonlocals["original_func"] is new  # type: ignore[arg-type]
