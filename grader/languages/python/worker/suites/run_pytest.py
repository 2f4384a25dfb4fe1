"""Runs a suite with pytest, the course's own settings and the plugins that staff have installed."""

import asyncio
import contextlib
import doctest
import inspect
import io
import os
import re
import sys
import tempfile
from collections.abc import Generator
from types import ModuleType
from typing import Any

import pytest
from _pytest.capture import CaptureIO, EncodedFile, MultiCapture

from grader.languages.python.worker.suites.capture import Capture, flush_streams, give_descriptor
from grader.languages.python.worker.suites.plugins import PlannedPlugins
from grader.languages.python.worker.suites.problems import Problem
from grader.languages.python.worker.suites.pytest_options import CheckedOptions, marking_options
from grader.languages.python.worker.suites.run_doctests import problem_of
from grader.languages.python.worker.suites.session import Session, describe_test

_read_captured = MultiCapture.readouterr


def _flush_and_read(capture: MultiCapture[Any]) -> Any:
    flush_streams()
    return _read_captured(capture)


for _method in "__init__", "detach", "getvalue":
    setattr(CaptureIO, _method, vars(Capture)[_method])
# These two are for `capfd`.
EncodedFile.detach = Capture.detach  # type: ignore[method-assign, assignment]
MultiCapture.readouterr = _flush_and_read  # type: ignore[method-assign, assignment]


def run(session: Session) -> None:
    request = session.request
    if not session.files:
        return
    options = marking_options(session.folder, request["settings"])
    if request["ignore_addopts"]:
        options.append("--override-ini=addopts=")
    installed = PlannedPlugins({*request["plugins"], "pytest_timeout"})
    reporter = _FileFinder if request["finds_files"] else _Reporter
    plugins = [
        installed,
        CheckedOptions(),
        Coroutines(),
        Descriptors(),
        reporter(session, installed),
    ]
    # Relative, as pytest takes a `[` in a path for the start of a parameter. With none, it
    # follows `testpaths`.
    paths = [] if session.files == ["."] else session.files
    said = io.StringIO()
    session.loading("")
    try:
        with contextlib.redirect_stderr(said):
            status = pytest.main([*options, *paths], plugins)
    except Exception as error:  # From a plugin that cannot be imported, for one.
        session.not_loaded("", session.problems.of(error))
        return
    if status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
        text = session.problems.scrub(said.getvalue())
        message = text.rpartition("error: ")[2].partition("\n  inifile")[0].removeprefix("ERROR: ")
        raised = {"types": ["UsageError"], "message": message.strip()[-1000:]}
        session.not_loaded("", {"raised": raised})


def rehearse() -> None:
    """Runs pytest once in the template, so that no worker has to import or compile its parts."""
    path, environment = sys.path[:], dict(os.environ)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        file = os.path.join(folder, "test_rehearsal.py")
        with open(file, "w") as tests:
            tests.write("def test_it(capsys): pass\ndef test_other(): assert [1] == [2]\n")
        with contextlib.chdir(folder):
            pytest.main(
                [*marking_options(folder, ""), os.path.basename(file)], [PlannedPlugins(())]
            )
    sys.path[:] = path
    sys.modules.pop("test_rehearsal", None)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # Each worker has a folder of its own.


class _Submission(ModuleType):
    """The student's module, which also answers `"name" in submission` as in a `pytest` check."""

    def __contains__(self, name: str) -> bool:
        return name in vars(self)


class Coroutines:
    """Runs an `async def` test that no plugin has taken. pytest asks installed plugins first."""

    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if not inspect.iscoroutinefunction(pyfuncitem.obj):
            return None
        names = inspect.signature(pyfuncitem.obj).parameters
        fixtures = {name: value for name, value in pyfuncitem.funcargs.items() if name in names}
        asyncio.run(pyfuncitem.obj(**fixtures))
        return True


class Descriptors:
    """Reaches pytest's own capture as soon as it has begun, and leaves that of `capsys` alone."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        give_descriptor(sys.stdout, sys.stderr)


class _Loading:
    """Reports what cannot be loaded. The base of the two plugins that talk to the session."""

    def __init__(self, session: Session, plugins: PlannedPlugins) -> None:
        self._session, self._plugins = session, plugins

    @pytest.hookimpl(wrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, object, object]:
        try:
            return (yield)
        except Exception as error:
            self._session.not_loaded("", self._session.problems.of(_cause(error)))
            raise

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._session.not_loaded("", self._session.problems.of(excinfo.value))

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            problem = self._session.problems.of(_cause(call.excinfo.value))
            self._session.not_loaded(node.nodeid.partition("::")[0], problem)


class _FileFinder(_Loading):
    """Lists the files that pytest would collect, each with its collector's name as its title."""

    def __init__(self, session: Session, plugins: PlannedPlugins) -> None:
        super().__init__(session, plugins)
        self._found: list[dict[str, Any]] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: object) -> pytest.CollectReport | None:
        if not isinstance(collector, pytest.File):
            return None
        self._found.append(describe_test(collector.nodeid, type(collector).__name__, None))
        return pytest.CollectReport(collector.nodeid, "passed", None, [])

    def pytest_collection_finish(self) -> None:
        self._session.collected(self._found)


class _Reporter(_Loading):
    """Counts a pass only from a report that says so."""

    def __init__(self, session: Session, plugins: PlannedPlugins) -> None:
        super().__init__(session, plugins)
        self._renamed: dict[str, str] = {}
        self._begin()

    def _begin(self) -> None:
        self._problem: Problem | None = None
        self._raised: Problem | None = None
        self._compared: tuple[object, ...] = ()
        self._for_equality = False
        self._passed, self._skips, self._printed = False, 0, ""

    @pytest.fixture(scope="session")
    def submission(self) -> ModuleType:
        module = self._session.importer.student_module()
        module.__class__ = _Submission
        return module

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File):
            self._session.loading(collector.nodeid)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self._session.not_loaded(report.nodeid, {"skipped": _reason(report)})

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        self._renamed = _renamed([item.nodeid for item in items], self._session.request["found"])
        items[:] = [
            item
            for item in items
            if self._session.is_chosen(self._name(item), getattr(item, "obj", None))
        ]

    def _name(self, item: pytest.Item) -> str:
        return self._renamed.get(item.nodeid, item.nodeid)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        functions = {item.nodeid: getattr(item, "obj", None) for item in session.items}
        tests = [
            describe_test(name, test and test.__doc__, test) for name, test in functions.items()
        ]
        self._session.collected(tests, plugins=self._plugins.loaded(session.config))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        function = getattr(item, "obj", None)
        self._begin()
        self._session.start(self._name(item), function)
        result = yield
        problem = self._problem or (None if self._passed else {"skipped": "it did not run"})
        self._session.end(self._name(item), problem, function, self._printed, self._skips)
        return result

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        with self._session.watching():
            return (yield)

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self._compared, self._for_equality = (left, right), op == "=="

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Keeps an exception. It runs after the hook that brings a `TestCase`'s to light."""
        if not call.excinfo or call.excinfo.errisinstance(pytest.skip.Exception):
            return
        compared = self._compared if call.excinfo.errisinstance(AssertionError) else ()
        error, self._compared = call.excinfo.value, ()
        if isinstance(error, pytest.PytestWarning) and error.__cause__:
            error = error.__cause__  # From a thread, under `filterwarnings = error`.
        self._raised = self._session.problems.of(error, compared, self._for_equality)
        if isinstance(error, doctest.DocTestFailure | doctest.UnexpectedException):
            self._raised = problem_of(error, self._session.problems)
        if isinstance(error, pytest.FixtureLookupError):
            self._raised["raised"]["message"] = f"there is no fixture `{error.argname}`"
        if call.excinfo.typename != "SkipTest":
            # pytest's own account of a failure is slow to make, and is never shown.
            call.excinfo = brief_failure()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        is_subtest = hasattr(report, "context")
        self._printed = report.capstdout or self._printed
        problem: Problem | None = None
        if hasattr(report, "wasxfail"):
            problem = {"skipped": "it is expected to fail"}
        elif report.skipped and is_subtest:
            self._skips += 1
        elif report.skipped:
            problem = {"skipped": _reason(report)}
        elif report.failed:
            problem = self._raised or self._failed_by_plugin(report)
        elif report.when == "call" and not is_subtest:
            self._passed = True
        self._problem = self._problem or problem

    def _failed_by_plugin(self, report: pytest.TestReport) -> Problem:
        """Describes a failure with no exception behind it, such as one of pytest-check's."""
        text = re.sub(r"\x1b\[[\d;]*m", "", report.longreprtext)
        if text.startswith(report.nodeid):  # A summary, which the rest repeats.
            text = text.partition("\n\n")[2] or text
        message = self._session.problems.scrub(text).partition("\n----")[0].strip()
        return {"raised": {"types": ["Failed"], "message": message[:2000]}}


def _renamed(tests: list[str], planned: list[str]) -> dict[str, str]:
    """Matches by position the tests whose parameters are named after the work's own objects."""

    def by_function(names: list[str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in names:
            groups.setdefault(name.partition("[")[0], []).append(name)
        return groups

    renamed: dict[str, str] = {}
    expected = by_function(planned)
    for function, names in by_function(tests).items():
        theirs = expected.get(function, [])
        if len(names) == len(theirs) and set(names) != set(theirs):
            renamed.update(zip(names, theirs, strict=True))
    return renamed


def _cause(error: BaseException) -> BaseException:
    """Returns the exception that pytest has wrapped in one of its own, if it has."""
    is_wrapper = type(error).__module__.startswith("_pytest")
    return (error.__cause__ or error) if is_wrapper else error


def _reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return reason.removeprefix("Skipped: ")


def brief_failure() -> pytest.ExceptionInfo[BaseException]:
    try:
        pytest.fail("recorded", pytrace=False)
    except BaseException as error:
        return pytest.ExceptionInfo.from_exception(error)
