"""Runs a suite on one program, in as many workers as it takes for every test to have its turn."""

from contextlib import closing
from dataclasses import dataclass, field

import msgspec

from grader.checks.suites.children import Children, Fetch
from grader.checks.suites.frozen import FrozenSuite
from grader.checks.suites.protocol import Collected, Event, Outcome, Problem, Request
from grader.checks.suites.workspace import Workspace
from grader.languages.protocol.worker import Worker
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.process import Stopped

_FULL_PRICE_HANGS = 3
"""After so many tests have run out of time, the rest get only a multiple of the reference's."""
_HURRIED_MULTIPLE, _HURRIED_SECONDS = 20, 0.5
_MAX_REACHES = 10
_TIME_LIMITS = ("CPU time", "wall-clock time")


@dataclass
class Run:
    """What became of the tests."""

    ended: dict[str, Outcome | Stopped] = field(default_factory=dict)
    not_loaded: dict[str, Problem | Stopped] = field(default_factory=dict)
    """By test file. The empty name stands for all of them."""
    attempts: dict[str, tuple[str, str]] = field(default_factory=dict)
    """In a survey, the first process or connection that each test or file tried for."""
    seconds: dict[str, float] = field(default_factory=dict)
    """The CPU time of each test."""
    reaches: list[str] = field(default_factory=list)
    collected: Collected | None = None
    used_work: bool = False
    """Whether the tests imported the work, or ran a program."""
    libraries: list[str] = field(default_factory=list)

    @property
    def passed(self) -> set[str]:
        """The ids of the tests for which their runner reported a pass."""
        ended = self.ended.items()
        return {test for test, each in ended if isinstance(each, Outcome) and not each.problem}


class NeedsRepair(Exception):
    """The work cannot be imported as it is. With `top_level`, that code is what to pass over."""

    def __init__(self, top_level: bool) -> None:
        self.top_level = top_level


class Runner:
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

        With `gives_up`, the run ends at the first hang or crash in a test that counts. With
        `finds_files`, no test runs, and `collected` lists the files that pytest would take.
        """
        self._gives_up, self._finds_files = gives_up, finds_files
        self._suite, self._workspace, self._limits = suite, workspace, limits
        self._watch_equality, self._fetch = watch_equality, fetch
        self._reference_seconds = {test.id: test.seconds for test in suite.tests}
        self._run = Run()
        self._children = Children(workspace, limits, self._answer if fetch else None)
        self._hangs = 0
        self._loading: str | None = None
        self._importing: str | None = None
        self._test: str | None = None

    def run(self) -> Run:
        """Raises `NeedsRepair` as soon as it is clear, if the workspace allows one."""
        workers = 0
        while (workers := workers + 1) <= self._most_tests + len(self._suite.targets):
            before = len(self._run.ended), len(self._run.not_loaded)
            self._loading = self._importing = self._test = None
            stopped = None
            try:
                worker = self._workspace.start(self._suite, self._limits)
                with worker, closing(self._children):
                    self._listen(worker)
            except Stopped as error:
                stopped = error
            if not stopped and self._test:
                stopped = Stopped("ended the run of the tests")
            if stopped:
                self._blame(stopped, before == (len(self._run.ended), len(self._run.not_loaded)))
                if self._gives_up and self._test in self._reference_seconds:
                    break
            is_stuck = before == (len(self._run.ended), len(self._run.not_loaded))
            if not stopped or is_stuck or not self._pending() or "" in self._run.not_loaded:
                break
        return self._run

    def _pending(self) -> list[str]:
        tests = self._suite.tests or (self._run.collected.tests if self._run.collected else ())
        return [
            test.id
            for test in tests
            if test.id not in self._run.ended
            and test.id.partition("::")[0] not in self._run.not_loaded
        ]

    def _blame(self, stopped: Stopped, got_nowhere: bool) -> None:
        """Decides which tests a lost worker costs."""
        self._hangs += stopped.limit in _TIME_LIMITS
        if self._importing:
            self._import_failed("other")
        if self._test:
            self._run.ended[self._test] = stopped
        elif self._loading is not None:
            self._run.not_loaded[self._loading] = stopped
        elif got_nowhere and (pending := self._pending()):
            self._run.ended[pending[0]] = stopped  # In its class's or its module's set-up.

    def _import_failed(self, error: str) -> None:
        if self._workspace.may_repair:
            if self._importing == "to load" or not self._suite.is_script:
                raise NeedsRepair(top_level=True)
            if error == "syntax":
                raise NeedsRepair(top_level=False)

    def _listen(self, worker: Worker) -> None:
        run, process = self._run, worker.process
        worker.send(msgspec.to_builtins(self._request()))
        process.allow(self._allowance(None))
        self._children.end_test()
        is_collected = False
        while (event := worker.receive(Event)).done is None:
            if event.start is not None:
                self._loading, self._test = None, event.start
            elif event.end:
                self._ended(event.end, worker)
            elif event.loading is not None:
                self._loading = event.loading
            elif event.not_loaded:
                run.not_loaded.setdefault(*event.not_loaded)
            elif event.importing:
                self._importing, run.used_work = event.importing, True
            elif event.imported is not None:
                if event.imported:
                    self._import_failed(event.imported)
                self._importing = None
            elif event.collected:
                self._loading = None
                run.collected = run.collected or event.collected
                if not is_collected:
                    process.allow(self._allowance(self._next_test()))
                is_collected = True
            elif event.reach:
                run.reaches = list(dict.fromkeys([*run.reaches, event.reach]))[:_MAX_REACHES]
            elif event.want and self._fetch:
                worker.send({name: data.hex() for name, data in self._answer(*event.want).items()})
            elif event.spawn:
                run.used_work = True
                worker.send(self._children.spawn(event.spawn, worker))
            elif event.resume:
                turn = self._children.resume(event.resume, self._allowance(self._next_test()))
                worker.send(msgspec.to_builtins(turn))
            else:
                worker.garbled()
        run.libraries = event.done

    def _answer(self, name: str, how: str) -> dict[str, bytes]:
        """Gives a survey the files that it asks for, or notes what it has attempted."""
        assert self._fetch
        if how not in ("process", "network"):
            return self._fetch(name, how)
        self._run.attempts.setdefault(self._test or self._loading or "", (name, how))
        return {}

    def _ended(self, outcome: Outcome, worker: Worker) -> None:
        if outcome.test in self._run.ended or len(self._run.ended) > self._most_tests:
            worker.garbled()
        self._test = outcome.test
        worker.process.settle()
        self._run.seconds[outcome.test] = worker.process.cpu_seconds() + self._children.seconds
        self._children.end_test()
        self._run.ended[outcome.test] = outcome
        self._test = None
        worker.process.allow(self._allowance(self._next_test()))
        worker.send({})

    @property
    def _most_tests(self) -> float:
        """Bounds the workers and reports, since each renews the time limit."""
        return 2 * self._suite.collected if self._suite.tests else float("inf")

    def _next_test(self) -> str | None:
        return next(iter(self._pending()), None) if self._hangs >= _FULL_PRICE_HANGS else None

    def _allowance(self, test: str | None) -> float:
        """Returns the CPU time that one test may take."""
        seconds = self._limits.call_seconds or self._limits.seconds
        if test not in self._reference_seconds:
            return seconds
        hurried = round(_HURRIED_MULTIPLE * self._reference_seconds[test], 1)
        return min(seconds, max(hurried, _HURRIED_SECONDS))

    def _request(self) -> Request:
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
            finds_files=self._finds_files,
        )
