"""Runs a planned suite on a student's work, and turns what became of its tests into a verdict."""

import re
from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.suites.failures import NOT_REPORTED, Explainer, stopped_failure
from grader.checks.suites.flags import reaches, replaced_modules
from grader.checks.suites.frozen import FrozenSuite, PlannedTest
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.protocol import Outcome, Problem
from grader.checks.suites.running import NeedsRepair, Run, Runner
from grader.checks.suites.workspace import Workspace
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError
from grader.core.results.model import Failure, TestResult, tidy, total
from grader.core.values.digest import short_digest
from grader.core.values.text import printable
from grader.languages.api import Build
from grader.languages.python.loading.imports import is_library
from grader.sandbox.channel import MEGABYTE, ResolvedLimits
from grader.sandbox.process import Stopped

MAY_EQUAL_ALL = re.compile(r"__(eq|ne)__|\b(ANY|mock|setattr|exec|new_class)\b|\btype\([^()]*,")
"""Source with none of these is spared the tracing that finds an object equal to everything."""


def run_suite(check: PlannedSuite, build: Build, context: Context) -> Verdict:
    suite = check.suite
    _require_plugins(suite)
    workspace = Workspace(build, context, check.options)
    # With no marks to share out and nobody to read about the other tests, one hang decides it.
    gives_up = not (context.explain_fully or check.spec.marks)
    run, watched = _runs_with_repairs(suite, workspace, check.limits, gives_up)
    _hold_back_if_runner_changed(check, [*run.reaches, *watched.reaches])
    flags = reaches(suite, run, workspace)
    if not context.plan.scheme.hand_in:
        flags += [
            f"The tests ran with the course's {name}, and not the one that was handed in."
            for name in replaced_modules(suite, workspace)
        ]
    judge = _Judge(suite, workspace, check.limits, run, watched)
    results = tuple(map(judge.result, suite.tests))
    return verdict_of(suite, results, (*judge.flags, *flags), sum(run.seconds.values()))


def verdict_of(
    suite: FrozenSuite,
    results: tuple[TestResult, ...],
    flags: tuple[str, ...] = (),
    seconds: float = 0,
) -> Verdict:
    """Adds up the results of a suite's tests."""
    failed = [(each, each.failure) for each in results if each.failure]
    mistakes = [(each.id, failure.mistake) for each, failure in failed]
    # The failure that stands for the check is one that its student may see, if there is any.
    shown = [failure for each, failure in failed if each.is_open] or [f for _, f in failed]
    return Verdict(
        len(results) - len(failed),
        len(results),
        shown[0] if shown else None,
        short_digest(mistakes) if mistakes else "",
        suite.functions,
        flags,
        seconds,
        tests=results,
        points=_points(results) if suite.is_weighted else None,
    )


def failed_results(suite: FrozenSuite, failure: Failure) -> tuple[TestResult, ...]:
    """Fails every test of a suite for one reason."""
    weights = [_decimal(test.weight or 0) if suite.is_weighted else None for test in suite.tests]
    return tuple(
        _result(test, failure, None if weight is None else Decimal(0), weight)
        for test, weight in zip(suite.tests, weights, strict=True)
    )


def _result(
    test: PlannedTest, failure: Failure | None, score: Decimal | None, weight: Decimal | None
) -> TestResult:
    return TestResult(
        id=printable(test.id),
        title=printable(test.title, 200),
        failure=failure,
        score=score,
        max_score=weight,
        visibility=printable(test.visibility),
        message_instead=printable(test.hide_errors),
    )


def with_failures(verdict: Verdict, failed: Sequence[TestResult]) -> Verdict:
    """Returns a suite's verdict with these results in place of those of the same tests."""
    by_id = {each.id: each for each in failed}
    results = tuple(by_id.get(each.id, each) for each in verdict.tests)
    failures = [each.failure for each in results if each.failure]
    points = _points(results) if verdict.points else None
    passed = len(results) - len(failures)
    return replace(verdict, passed=passed, failure=failures[0], tests=results, points=points)


def _require_plugins(suite: FrozenSuite) -> None:
    for plugin in suite.plugins:
        if not is_library(name := plugin.partition(".")[0]):
            raise GraderError(
                f"These tests were planned with the pytest plugin `{name}`, which is not installed "
                "here. Install it, and mark again. If the tests have no need of it, staff can add "
                "`addopts = -p no:NAME` to their pytest.ini."
            )


def _hold_back_if_runner_changed(check: PlannedSuite, reached: list[str]) -> None:
    """Raises `GraderError` if the work has changed what decides whether a test passes."""
    changes = [reach for reach in reached if reach.startswith("changes ")]
    if changes := [change for change in changes if change not in check.suite.own_reaches]:
        # The worker's own words could quote a hidden test.
        is_public = not check.spec.hidden and all(test.is_open for test in check.suite.tests)
        change = printable(changes[0], 200) if is_public else "changes the test runner"
        raise GraderError(
            f"The work {change}, so its test results cannot be trusted. A marker must read it and "
            "set the mark."
        )


def _runs_with_repairs(
    suite: FrozenSuite, workspace: Workspace, limits: ResolvedLimits, gives_up: bool
) -> tuple[Run, Run]:
    try:
        return _runs(suite, workspace, limits, gives_up)
    except NeedsRepair as needed:
        workspace.repair(needed.top_level)
        return _runs(suite, workspace, limits, gives_up)


def _runs(
    suite: FrozenSuite, workspace: Workspace, limits: ResolvedLimits, gives_up: bool
) -> tuple[Run, Run]:
    """Returns the run that decides each test, and the one in which equality was watched."""
    files = workspace.project.files
    sources = [files[name].decode(errors="replace") for name in workspace.student_modules(suite)]
    must_watch = any(map(MAY_EQUAL_ALL.search, sources))
    watched = Runner(suite, workspace, limits, must_watch, gives_up=gives_up).run()
    if must_watch and not watched.passed.issuperset(test.id for test in suite.tests):
        # Tracing slows the code down, so no test fails by it.
        return Runner(suite, workspace, limits, gives_up=gives_up).run(), watched
    return watched, watched


def _points(results: tuple[TestResult, ...]) -> tuple[Decimal, Decimal]:
    earned = total(each.score or Decimal(0) for each in results)
    return earned, total(each.max_score or Decimal(0) for each in results)


class _Judge:
    def __init__(
        self,
        suite: FrozenSuite,
        workspace: Workspace,
        limits: ResolvedLimits,
        run: Run,
        watched: Run,
    ) -> None:
        self._suite, self._limits, self._run, self._watched = suite, limits, run, watched
        self._build = workspace.build
        modules = workspace.project.modules.items()
        names = {path: self._build.modules[module].file for path, module in modules}
        self._explainer = Explainer(suite.files, names, self._build)
        self.flags: dict[str, None] = {}

    def result(self, test: PlannedTest) -> TestResult:
        outcome = self._run.ended.get(test.id)
        failure = self._failure(test, outcome)
        score = weight = None
        if self._suite.is_weighted:
            # As on Gradescope, a test with no weight among others that have one is worth nothing.
            weight = _decimal(test.weight or 0)
            score = Decimal(0) if failure else weight
            is_honest = not self._wildcards(test)
            if isinstance(outcome, Outcome) and outcome.score is not None and is_honest:
                score = _decimal(outcome.score)
            if score < weight and not failure:
                summary = f"This test gave {score} of its {weight} points."
                failure = Failure("test", summary, mistake=f"score {score}")
        if failure and not failure.places:
            places = filter(None, map(self._build.locate, test.functions))
            failure = replace(failure, places=tuple(places)[-1:])
        return _result(test, failure, score, weight)

    def _failure(self, test: PlannedTest, outcome: Outcome | Stopped | None) -> Failure | None:
        if outcome is None:
            not_loaded = self._run.not_loaded
            reason = not_loaded.get(test.id.partition("::")[0]) or not_loaded.get("")
            return self._explained(reason) if reason else NOT_REPORTED
        if isinstance(outcome, Stopped):
            return stopped_failure(outcome)
        if outcome.output_size > self._limits.output_mb * MEGABYTE:
            too_much = f"printed more than the {self._limits.output_mb:g} MB allowed"
            return stopped_failure(Stopped(too_much, "output"))
        if outcome.problem:
            failure = self._explained(outcome.problem)
            return replace(failure, printed=printable(outcome.printed, 500))
        if outcome.skips > test.skips:
            return self._explained(Problem(skipped="a part of it did not run"))
        if wildcards := self._wildcards(test):
            name = printable(wildcards[0], 80)
            self.flags[f"The work has an object of the class {name} that equals everything."] = None
            summary = f"A `{name}` claims to equal everything, so comparing it proves nothing."
            return Failure("test", summary, mistake="equals everything")
        return None

    def _explained(self, reason: Problem | Stopped) -> Failure:
        if isinstance(reason, Stopped):
            return stopped_failure(reason)
        return self._explainer.failure(reason)

    def _wildcards(self, test: PlannedTest) -> list[str]:
        watched = self._watched.ended.get(test.id)
        seen = watched.wildcards if isinstance(watched, Outcome) else []
        return [name for name in seen if name not in test.wildcards]


def _decimal(points: float) -> Decimal:
    return tidy(round(Decimal(repr(points)), 6))
