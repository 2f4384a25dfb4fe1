"""Runs a suite on a student's work, and decides from the workers' reports how each test ended."""

import re

from msgspec.structs import replace

from grader.core.errors import GraderError
from grader.core.results.model import Failure
from grader.core.values.text import printable
from grader.languages.api import StartOptions
from grader.languages.python.build import PythonBuild
from grader.languages.python.loading.imports import is_library
from grader.languages.python.suites.failures import Explainer
from grader.languages.python.suites.flags import forgery_flags, replaced_modules
from grader.languages.python.suites.protocol import Problem, TestReport
from grader.languages.python.suites.running import NeedsRepair, SuiteRunner, WorkerReports
from grader.languages.python.suites.workspace import Workspace
from grader.languages.suites.frozen import FrozenSuite, PlannedTest
from grader.languages.suites.outcomes import (
    NOT_REPORTED,
    SuiteOutcome,
    TestOutcome,
    stopped_failure,
)
from grader.sandbox.channel import MEGABYTE, ResolvedLimits
from grader.sandbox.process import Stopped

_RUNNERS = ("unittest", "pytest", "doctest")
MAY_EQUAL_ALL = re.compile(r"__(eq|ne)__|\b(ANY|mock|setattr|exec|new_class)\b|\btype\([^()]*,")
"""Source with none of these is spared the tracing that finds an object equal to everything."""


def run_tests(
    build: PythonBuild,
    suite: FrozenSuite,
    limits: ResolvedLimits,
    options: StartOptions,
    gives_up: bool,
) -> SuiteOutcome:
    suite = replace(suite, runner=suite.runner or "pytest")
    if suite.runner not in _RUNNERS:
        raise GraderError(f"Tests for {suite.runner} cannot be run on work in Python.")
    _require_plugins(suite)
    workspace = Workspace(build, options, may_repair=True)
    run, watched = _runs_with_repairs(suite, workspace, limits, gives_up)
    reached = [
        reach for reach in (*run.reaches, *watched.reaches) if reach not in suite.own_reaches
    ]
    tampering = next((reach for reach in reached if reach.startswith("changes ")), "")
    flags = forgery_flags(suite, run, workspace)
    if not build.assignment.scheme.hand_in:
        flags += [
            f"The tests ran with the course's {name}, and not the one that was handed in."
            for name in replaced_modules(suite, workspace)
        ]
    judge = _Judge(suite, workspace, limits, run, watched)
    tests = suite.tests or map(PlannedTest, run.progress.tests)
    outcomes = {test.id: judge.outcome(test) for test in tests}
    return SuiteOutcome(outcomes, (*judge.flags, *flags), tampering)


def _require_plugins(suite: FrozenSuite) -> None:
    for plugin in suite.plugins:
        if not is_library(name := plugin.partition(".")[0]):
            raise GraderError(
                f"These tests were planned with the pytest plugin `{name}`, which is not installed "
                "here. Install it, and mark again. If the tests have no need of it, staff can add "
                "`addopts = -p no:NAME` to their pytest.ini."
            )


def _runs_with_repairs(
    suite: FrozenSuite, workspace: Workspace, limits: ResolvedLimits, gives_up: bool
) -> tuple[WorkerReports, WorkerReports]:
    try:
        return _runs(suite, workspace, limits, gives_up)
    except NeedsRepair as needed:
        workspace.repair(needed.top_level)
        return _runs(suite, workspace, limits, gives_up)


def _runs(
    suite: FrozenSuite, workspace: Workspace, limits: ResolvedLimits, gives_up: bool
) -> tuple[WorkerReports, WorkerReports]:
    """Returns the run that decides each test, and the one in which equality was watched."""
    files = workspace.project.files
    sources = [files[name].decode(errors="replace") for name in workspace.student_modules(suite)]
    must_watch = any(map(MAY_EQUAL_ALL.search, sources))
    watched = SuiteRunner(suite, workspace, limits, must_watch, gives_up=gives_up).run()
    if must_watch and not watched.passed.issuperset(test.id for test in suite.tests):
        # Tracing slows the code down, so no test fails by it.
        return SuiteRunner(suite, workspace, limits, gives_up=gives_up).run(), watched
    return watched, watched


class _Judge:
    def __init__(
        self,
        suite: FrozenSuite,
        workspace: Workspace,
        limits: ResolvedLimits,
        run: WorkerReports,
        watched: WorkerReports,
    ) -> None:
        self._suite, self._limits, self._run, self._watched = suite, limits, run, watched
        self._build = workspace.build
        modules = workspace.project.modules.items()
        names = {path: self._build.modules[module].file for path, module in modules}
        self._explainer = Explainer(suite.files, names, self._build)
        self.flags: dict[str, None] = {}

    def outcome(self, test: PlannedTest) -> TestOutcome:
        report = self._run.progress.report_of(test.id)
        is_honest = not self._wildcards(test)
        score = report.score if isinstance(report, TestReport) and is_honest else None
        return TestOutcome(self._failure(test, report), self._run.seconds.get(test.id, 0), score)

    def _failure(
        self, test: PlannedTest, report: TestReport | Problem | Stopped | None
    ) -> Failure | None:
        if report is None:
            return NOT_REPORTED
        if isinstance(report, Stopped):
            return stopped_failure(report)
        if isinstance(report, Problem):
            return self._explainer.failure(report)
        if report.output_size > self._limits.output_mb * MEGABYTE:
            too_much = f"printed more than the {self._limits.output_mb:g} MB allowed"
            return stopped_failure(Stopped(too_much, "output"))
        if report.problem:
            failure = self._explainer.failure(report.problem)
            return replace(failure, printed=printable(report.printed, 500))
        if report.skips > test.skips:
            return self._explainer.failure(Problem(skipped="a part of it did not run"))
        if wildcards := self._wildcards(test):
            name = printable(wildcards[0], 80)
            self.flags[f"The work has an object of the class {name} that equals everything."] = None
            summary = f"A `{name}` claims to equal everything, so comparing it proves nothing."
            return Failure("test", summary, mistake="equals everything")
        return None

    def _wildcards(self, test: PlannedTest) -> list[str]:
        watched = self._watched.ended.get(test.id)
        seen = watched.wildcards if isinstance(watched, TestReport) else []
        return [name for name in seen if name not in test.wildcards]
