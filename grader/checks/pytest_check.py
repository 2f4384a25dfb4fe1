"""`pytest`: the staff's tests run here, on the trusted side, and call into the sandbox."""

import io
import os
import random
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import ModuleType

import pytest
from msgspec.structs import replace

from grader.checks.context import MOST_RESTARTS, WRONG_SHAPE, Context, Verdict
from grader.checks.drawing import draw
from grader.checks.environment import environment
from grader.checks.explain import places_of
from grader.checks.plan import PlannedCheck
from grader.checks.proxies import Remote, StudentError, SubmissionModule
from grader.checks.session import Session
from grader.errors import GraderError
from grader.languages.base import Program
from grader.results.model import Failure
from grader.scheme.staff_code import importing_from
from grader.values.show import show
from grader.values.text import printable, short_hash

_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
_UNUSED_PLUGINS = (
    *("cacheprovider", "stepwise", "doctest", "junitxml", "pastebin", "faulthandler", "logging"),
    *("legacypath", "setuponly", "setupplan", "unraisableexception", "threadexception"),
)


def run_pytest(check: PlannedCheck, program: Program, context: Context) -> Verdict:
    file, separator, test = str(check.spec.pytest).partition("::")
    path = (context.folder / file).resolve()
    source = path.read_bytes()
    if b"hypothesis" in source:
        from grader.checks.generate import tame_hypothesis

        tame_hypothesis()
    probes = re.search(rb"hasattr|getattr|AttributeError", source)
    plugin = _Plugin(check, program, context, bool(probes))
    said = io.StringIO()
    try:
        with (
            importing_from(path.parent, context.folder),
            _name_freed(path.stem),
            environment(**_ENVIRONMENT),
            redirect_stdout(said),
            redirect_stderr(said),
        ):
            pytest.main([f"{path}{separator}{test}", *_options(path, check)], plugins=[plugin])
    finally:
        plugin.session.close()
    return plugin.verdict(said.getvalue())


@contextmanager
def _name_freed(name: str) -> Iterator[None]:
    """pytest would take any module of the same name that is already loaded for the test file."""
    other = sys.modules.pop(name, None)
    try:
        yield
    finally:
        sys.modules.pop(name, None)
        if other:
            sys.modules[name] = other


def _options(path: Path, check: PlannedCheck) -> list[str]:
    # Where there is no alarm signal, the clock cannot be stopped while the student's code runs.
    seconds = check.bounds.seconds
    timeout = 10 + 2 * seconds if hasattr(signal, "SIGALRM") else 200 + 35 * seconds
    return [
        *("-c", os.devnull, f"--rootdir={path.parent}", f"--confcutdir={path.parent}"),
        *("--noconftest", "--import-mode=importlib", "--capture=sys", "--tb=no", "-qq"),
        *("-p", "pytest_timeout", f"--timeout={timeout}"),
        *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
    ]


class _Plugin:
    def __init__(
        self, check: PlannedCheck, program: Program, context: Context, probes: bool
    ) -> None:
        self._check, self._program, self._context = check, program, context
        self.session = Session(check, program, context.plan.strict_types(check.spec), probes)
        self._collected = 0
        self._passed: set[str] = set()
        self._not_passed: set[str] = set()
        self._failures: dict[str, tuple[str, Failure]] = {}
        self._errors: list[str] = []
        self._flags: list[str] = []
        self._interrupted = False

    @pytest.fixture(scope="session")
    def submission(self) -> SubmissionModule:
        return SubmissionModule(self.session)

    @pytest.fixture(scope="session")
    def reference(self) -> Iterator[ModuleType]:
        yield self._context.reference_module()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            last_line = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E ").strip()
            self._errors.append(f"{report.nodeid} could not be loaded: {last_line}")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._collected = len(session.items)

    def pytest_runtest_logstart(self) -> None:
        random.seed(0)
        self.session.begin_test()

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interrupted = excinfo.type is KeyboardInterrupt

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Records a failure. It runs after the hook that brings a `TestCase`'s failure to light."""
        self.session.in_test = False
        error = call.excinfo.value if call.excinfo else None
        failure = self.session.interruption or (self._failure(item.name, error) if error else None)
        if failure:
            self._failures.setdefault(item.nodeid, (item.name, self._with_last_call(failure)))
        if error:
            # pytest's own account of a failure is slow to make, and is never shown.
            call.excinfo = pytest.ExceptionInfo.from_exception(_summary())
        stop_now = self._failures and not self._check.spec.partial
        if stop_now or self._errors or self.session.fatal or self.session.stops > MOST_RESTARTS:
            item.session.shouldfail = "the mark is known"
        self.session.in_test = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "wasxfail"):
            name = report.nodeid.rpartition("::")[2]
            self._errors.append(f"{name} is marked xfail, so it says nothing about the work.")
        if not report.passed:
            self._not_passed.add(report.nodeid)
        elif report.when == "call":
            self._passed.add(report.nodeid)

    def _failure(self, test: str, error: BaseException) -> Failure | None:
        message = str(error)
        if isinstance(error, StudentError):
            failure: Failure = vars(error)["failure"]
            return failure
        if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
            self._errors.append(f"{test} was skipped: {message}")
        elif isinstance(error, pytest.fail.Exception) and re.match(r"Timeout \(?>", message):
            self._errors.append(f"{test} ran out of time in its own code: {message}")
        elif isinstance(error, AssertionError | pytest.fail.Exception):
            return Failure("test", printable(_feedback(message), 1000) or f"{test} failed.")
        elif isinstance(error, WRONG_SHAPE) and self.session.used:
            self._flags.append(f"{test} raised {type(error).__name__} on the result: {message}")
            return Failure("test", "The result does not have the form that the task asks for.")
        else:
            self._errors.append(f"{test} raised {type(error).__name__}: {message}")
        return None

    def _with_last_call(self, failure: Failure) -> Failure:
        session, attempt = self.session, self.session.attempt
        if attempt is None or failure.cause == "missing":
            return failure
        shown = session.answered and not isinstance(attempt.returned, Remote)
        return replace(
            failure,
            call="\n".join(session.steps),
            returned=show(attempt.returned) if shown and failure.cause == "test" else "",
            printed=printable(session.printed, 500),
            places=failure.places or places_of(attempt.function, self._program),
            picture=draw(attempt, self._context),
        )

    def verdict(self, said: str) -> Verdict:
        if self._interrupted:
            raise KeyboardInterrupt
        if self.session.fatal:
            raise self.session.fatal
        if self._errors:
            raise GraderError(self._errors[0])
        if not self._collected:
            raise GraderError(f"No test was collected from {self._check.spec.pytest}.")
        passed = len(self._passed - self._not_passed - self._failures.keys())
        if not self._failures and passed < self._collected:
            raise GraderError(f"pytest stopped early: {said.strip()[-300:]}")
        if not self.session.used:
            unused = f"{self._check.spec.pytest} never uses the `submission` fixture"
            raise GraderError(f"{unused}, so it says nothing about the student's work.")
        kinds = [(test, each.summary) for test, each in self._failures.values()]
        return Verdict(
            passed,
            self._collected,
            next((failure for _, failure in self._failures.values()), None),
            short_hash(kinds) if kinds else "",
            tuple(self.session.functions),
            tuple(self._flags[:3]),
            self.session.cpu_seconds,
        )


def _summary() -> BaseException:
    try:
        pytest.fail("recorded", pytrace=False)
    except BaseException as error:
        return error


def _feedback(message: str) -> str:
    """The author's own message if there is one, or else pytest's first line."""
    if message.startswith("assert "):
        return f"This should be true, and is not: {message.splitlines()[0].removeprefix('assert ')}"
    if message.startswith("DID NOT RAISE"):
        names = re.findall(r"(\w+)(?:'>|$)", message)
        return f"This should have raised {' or '.join(names)}, but it did not."
    return re.sub(r"\n +", "\n", message.partition("\nassert ")[0])
