"""What every runner shares: choosing tests, watching them, and reporting how each one ended."""

import inspect
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from grader.languages.python.worker.loader import Loader
from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.suites.children import Children
from grader.languages.python.worker.suites.guards import Guards
from grader.languages.python.worker.suites.imports import Importer, unload_hidden_libraries
from grader.languages.python.worker.suites.operands import keep_operands
from grader.languages.python.worker.suites.problems import Problem, Problems
from grader.languages.python.worker.suites.survey import Survey, note_in_log
from grader.languages.python.worker.suites.threads import ThreadAssertions
from grader.languages.python.worker.suites.tracing import Tracer

_KEPT_OUTPUT = 1000
_LARGEST_SCORE = 1e9


class Session:
    """`python/suites/protocol.py` describes the request, and each message that is sent."""

    def __init__(self, pipes: Pipes, request: dict[str, Any], loader: Loader | None) -> None:
        """With a `loader`, the work could not be imported as it is, and that has repaired it."""
        self.pipes, self.request = pipes, request
        self.folder = os.getcwd()
        for name in request["folders"]:
            os.makedirs(self.path(name), exist_ok=True)
        self._targets: list[str] = request["targets"]
        self._left_out = set(request["left_out"])
        self.files = [
            file
            for file in dict.fromkeys(target.partition("::")[0] for target in self._targets)
            if file not in self._left_out
        ]
        """The test files to load."""
        own = {self.path(name): name for name in request["student_files"]}
        own |= {name: name for name in own.values()}  # As `runpy.run_path("lab.py")` calls it.
        course = {self.path(name): name for name in request["course_files"]}
        if loader:
            # Its code goes by the names of the files as they were handed in.
            own |= {loader.modules[name]["file"]: path for path, name in request["modules"].items()}
        self._own, self._course, self._found = own, course, set(request["found"])
        self.problems = Problems(self.folder, own, course)
        self.guards = Guards(own, course, lambda reach: pipes.send({"reach": reach}))
        self.importer = Importer(pipes, self.folder, request["file"], own, self.guards)
        if loader:
            names = {self.path(path): name for path, name in request["modules"].items()}
            self.importer.take_from(loader, names)
        else:
            unload_hidden_libraries(own)
        self._tracer = Tracer(own, request["survey"], request["watch_equality"])
        self._threads = ThreadAssertions(own, course)
        self._survey = None
        if request["survey"]:
            work_is_running = self.guards.student_is_running
            self._survey = Survey(self._ask, self.folder, work_is_running, request["finds_files"])
        self._children = Children(self.folder, request["survey"])

    def _ask(self, name: str, how: str) -> dict[str, str]:
        if self.pipes.is_in_child:
            return note_in_log(self._children.survey_log, name, how)
        self.pipes.send({"want": [name, how]})
        return dict(self.pipes.receive())

    def _report_children(self) -> None:
        with self._survey.unobserved() if self._survey else nullcontext():
            self._children.pass_on_journal()
            if self._survey and (wants := self._children.wants()):
                self.pipes.send({"children_want": wants})

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, name))

    def is_chosen(self, test: str, function: object = None) -> bool:
        # `from lab import *` brings in any tests that the work has of its own.
        code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
        if test in self._left_out or (code and code.co_filename in self._own):
            return False
        if self._found:
            return test in self._found
        return any(
            test == target or test.startswith((f"{target}::", f"{target}["))
            for target in self._targets
        )

    def loading(self, file: str) -> None:
        self.pipes.send({"loading": file})

    def not_loaded(self, file: str, problem: Problem) -> None:
        self._report_children()
        self.pipes.send({"not_loaded": [file, problem]})

    def collected(
        self, tests: list[dict[str, Any]], needs_pytest: bool = False, plugins: Sequence[str] = ()
    ) -> None:
        self.importer.in_tests = True
        self._report_children()
        described = tests if self._survey or not self._found else []
        collected = {"tests": described, "needs_pytest": needs_pytest, "plugins": list(plugins)}
        self.pipes.send({"collected": collected})

    def start(self, test: str, function: object) -> None:
        # gradescope-utils keeps a score on the function, where it would outlast its test.
        if hasattr(function, "__score__"):
            getattr(function, "__func__", function).__dict__.pop("__score__", None)
        keep_operands(function, self._course)
        self._threads.start()
        self.pipes.send({"start": test})

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Surrounds the part of a test that uses the student's code."""
        self._tracer.start()
        try:
            yield
        finally:
            self._tracer.stop()

    def end(
        self,
        test: str,
        problem: Problem | None,
        function: object = None,
        printed: str = "",
        skips: int = 0,
    ) -> None:
        """Reports a test, and waits while the trusted process applies the limits to it."""
        self.pipes.exit_if_child()
        self.guards.report_runner_changes()
        self._report_children()
        if self._survey:
            self._survey.end_test()
        if in_thread := self._threads.take():
            problem = problem or self.problems.of(in_thread)
        try:
            score = _score_of(function)
        except ValueError as error:
            score, problem = None, problem or self.problems.of(error)
        outcome = {
            "test": test,
            "problem": problem,
            "score": score,
            "printed": self.problems.scrub(printed[:_KEPT_OUTPUT]) if problem else "",
            "output_size": len(printed),
            "skips": skips,
        }
        self.pipes.send({"end": outcome | self._tracer.take()})
        self.pipes.receive()

    def finish(self) -> None:
        self._report_children()
        self.pipes.send({"done": self._survey.libraries() if self._survey else []})


def _score_of(function: object) -> float | None:
    """Returns what a test gave itself with `set_score`. Raises `ValueError` unless it is real."""
    given = getattr(function, "__score__", None)
    if given is None:
        return None
    try:
        score = math.nan if isinstance(given, str | bytes | complex) else float(given)
    except (TypeError, OverflowError):
        score = math.nan
    if not math.isfinite(score):
        raise ValueError(f"the score {given!r} is not a real number")
    return max(-_LARGEST_SCORE, min(score, _LARGEST_SCORE))


def describe_test(test: str, title: str | None, function: object) -> dict[str, Any]:
    """Describes a test, with what the decorators of gradescope-utils say about it."""
    weight = getattr(function, "__weight__", None)
    return {
        "id": test,
        "title": (title or "").strip().partition("\n")[0],
        "weight": None if weight is None else float(weight),
        "visibility": str(getattr(function, "__visibility__", None) or "visible"),
        "has_visibility": bool(getattr(function, "__visibility__", None)),
        "hide_errors": str(getattr(function, "__hide_errors__", None) or ""),
        "leaderboard": hasattr(function, "__leaderboard_column__"),
    }
