"""Runs a suite in Python's workers, and gathers what they report."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from grader.languages.protocol.worker import Worker
from grader.languages.python.suites.protocol import (
    Collected,
    Event,
    Problem,
    Request,
    TestReport,
    Want,
)
from grader.languages.python.suites.time_limits import may_be_timeout, points
from grader.languages.python.suites.workspace import Workspace
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.progress import Progress
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.process import Process, Stopped

_MAX_REACHES = 10

Fetch = Callable[[str, str], dict[str, bytes]]
"""Gives the course's files that a survey has asked for."""


@dataclass
class WorkerReports:
    """What the workers of one run have said, before any of it is judged."""

    progress: Progress[TestReport | Problem]
    """A test has a `TestReport`, and a file that could not be loaded has a `Problem`."""
    hosts: dict[str, str] = field(default_factory=dict)
    """In a survey, the first other machine that each test or file tried to reach."""
    children_want: list[Want] = field(default_factory=list)
    """In a survey, what the tests' own processes reached for, and could not wait to be given."""
    seconds: dict[str, float] = field(default_factory=dict)
    """The CPU time of each test."""
    reaches: list[str] = field(default_factory=list)
    collected: Collected | None = None
    used_work: bool = False
    """Whether the tests imported the work."""
    libraries: list[str] = field(default_factory=list)

    @property
    def ended(self) -> dict[str, TestReport | Problem | Stopped]:
        return self.progress.ended

    @property
    def not_loaded(self) -> dict[str, TestReport | Problem | Stopped]:
        return self.progress.not_loaded

    @property
    def passed(self) -> set[str]:
        """The ids of the tests for which their runner reported a pass."""
        ended = self.ended.items()
        return {test for test, end in ended if isinstance(end, TestReport) and not end.problem}

    def points(self, test: str) -> float:
        end = self.ended.get(test)
        return points(not end.problem, end.score) if isinstance(end, TestReport) else 0


class NeedsRepair(Exception):
    """The work cannot be imported as it is. With `top_level`, that code is what to pass over."""

    def __init__(self, top_level: bool) -> None:
        self.top_level = top_level


class SuiteRunner:
    def __init__(
        self,
        suite: FrozenSuite,
        workspace: Workspace,
        limits: ResolvedLimits,
        watch_equality: bool = False,
        fetch: Fetch | None = None,
        gives_up: bool = False,
        finds_files: bool = False,
    ) -> None:
        """With `fetch`, this is a survey, and the worker may ask for more of the course's files.

        With `finds_files`, no test runs, and `collected` lists the files that pytest would take.
        """
        self._finds_files = finds_files
        self._suite, self._workspace, self._limits = suite, workspace, limits
        self._watch_equality, self._fetch = watch_equality, fetch
        self._gives_up = gives_up
        self._importing: str | None = None
        self._load_may_matter = self._uses_own_clock = False

    def run(self) -> WorkerReports:
        """Raises `NeedsRepair` as soon as it is clear, if the workspace allows one."""
        first = self._run_tests()
        if not self._load_may_matter:
            return first
        self._uses_own_clock = True
        # Even a hang runs again, since the tests after it depend on whether it ended the worker.
        second = self._run_tests()
        for test, seconds in first.seconds.items():
            if first.points(test) > second.points(test):
                second.ended[test], second.seconds[test] = first.ended[test], seconds
        second.reaches = list(dict.fromkeys([*first.reaches, *second.reaches]))
        return second

    def _run_tests(self) -> WorkerReports:
        self._progress = Progress[TestReport | Problem](self._suite, self._limits, self._gives_up)
        if self._fetch and not self._suite.tests:
            self._progress.most_reports = math.inf  # Only staff's own code is running.
        self._run = WorkerReports(self._progress)
        try:
            self._progress.run(self._run_worker)
        except NeedsRepair:
            if self._uses_own_clock or not self._load_may_matter:
                raise
        return self._run

    def _suspect_load(self, process: Process, problem: Problem | None) -> None:
        """Notes if load may be why marks were just lost. No `problem` means that none is known."""
        if not self._load_may_matter and process.was_starved():
            error = repr(problem.raised) if problem else None
            work = self._workspace.build.sources.values()
            self._load_may_matter = may_be_timeout(error, self._suite, work)

    def _run_worker(self) -> None:
        self._importing = None
        try:
            with self._workspace.start(self._suite, self._limits) as worker:
                try:
                    self._listen(worker)
                except (Stopped, NeedsRepair) as end:
                    if self._progress.running and not (isinstance(end, Stopped) and end.limit):
                        self._suspect_load(worker.process, None)
                    raise
        except Stopped:
            if self._importing:
                self._import_failed("other")
            raise
        if self._importing and self._progress.running:
            self._import_failed("other")

    def _import_failed(self, error: str) -> None:
        if self._workspace.may_repair:
            if self._importing == "to load" or not self._suite.is_script:
                raise NeedsRepair(top_level=True)
            if error == "syntax":
                raise NeedsRepair(top_level=False)

    def _listen(self, worker: Worker) -> None:
        run, progress, process = self._run, self._progress, worker.process
        worker.send(msgspec.to_builtins(self._request(process)))
        process.allow(self._limits.call_seconds or self._limits.seconds)
        is_collected = False
        while (event := worker.receive(Event)).done is None:
            if event.start is not None:
                progress.start(event.start)
            elif event.end:
                self._ended(event.end, worker)
            elif event.loading is not None:
                progress.loading = event.loading
            elif event.not_loaded:
                run.not_loaded.setdefault(*event.not_loaded)
                self._suspect_load(process, event.not_loaded[1])
            elif event.importing:
                self._importing, run.used_work = event.importing, True
            elif event.imported is not None:
                if event.imported:
                    self._import_failed(event.imported)
                self._importing = None
            elif event.collected:
                progress.loading = None
                run.collected = run.collected or event.collected
                progress.tests = progress.tests or [test.id for test in run.collected.tests]
                if not is_collected:
                    process.allow(progress.allowance())
                is_collected = True
            elif event.reach:
                run.reaches = list(dict.fromkeys([*run.reaches, event.reach]))[:_MAX_REACHES]
            elif event.want and self._fetch:
                worker.send({name: data.hex() for name, data in self._answer(*event.want).items()})
            elif event.children_want and self._fetch:
                run.children_want += event.children_want
            else:
                worker.garbled()
        run.libraries = event.done

    def _answer(self, name: str, how: str) -> dict[str, bytes]:
        """Gives a survey the files that it asks for, or notes what it has attempted."""
        assert self._fetch
        if how != "network":
            return self._fetch(name, how)
        self._run.hosts.setdefault(self._progress.running or self._progress.loading or "", name)
        return {}

    def _ended(self, report: TestReport, worker: Worker) -> None:
        progress = self._progress
        if not progress.expects(report.test):
            worker.garbled()
        progress.running = report.test  # Which is to blame if it has passed a limit.
        worker.process.settle()
        self._run.seconds[report.test] = worker.process.cpu_seconds()
        if report.problem or self._lacks_points(report):
            self._suspect_load(worker.process, report.problem)
        progress.end(report.test, report)
        worker.process.allow(progress.allowance())
        worker.send({})

    def _lacks_points(self, report: TestReport) -> bool:
        return report.score is not None and any(
            test.id == report.test and report.score < (test.weight or 0)
            for test in self._suite.tests
        )

    def _request(self, process: Process) -> Request:
        suite = self._suite
        return Request(
            runner=suite.runner,
            targets=suite.targets,
            found=suite.found,
            left_out=[*suite.not_run, *self._run.ended, *self._run.not_loaded],
            file=self._workspace.project.file,
            student_files=self._workspace.student_modules(suite),
            modules=self._workspace.project.modules,
            course_files=[name for name in suite.files if name.endswith(".py")],
            folders=[name for name in suite.files if name.endswith("/")],
            settings=suite.settings,
            ignore_addopts=suite.ignore_addopts,
            plugins=suite.plugins,
            docstrings=suite.docstrings,
            imports=suite.imports,
            survey=self._fetch is not None,
            watch_equality=self._watch_equality,
            runs_work_first=self._workspace.runs_work_first(suite) and not self._finds_files,
            finds_files=self._finds_files,
            own_clock=process.share_own_time() if self._uses_own_clock else "",
        )
