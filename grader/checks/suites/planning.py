"""Runs a suite on the reference, to learn how it is run, what it needs and which tests count."""

import ast
import dataclasses
import logging
import math
import re
from collections.abc import Iterator
from posixpath import basename

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.reference import Answered, Reference
from grader.checks.suites import layout
from grader.checks.suites.causes import MEND, cause_of, load_error
from grader.checks.suites.collection import collected_by_pytest, passed_over
from grader.checks.suites.docstrings import with_examples_spoilt
from grader.checks.suites.failures import in_a_line
from grader.checks.suites.frozen import FrozenSuite, PlannedTest
from grader.checks.suites.lost_tests import require_same_as_for_staff
from grader.checks.suites.ownership import require_known_owners
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.plugins import (
    are_passive,
    installed_plugins,
    require_importable_plugins,
    without_idle_plugins,
)
from grader.checks.suites.protocol import Outcome
from grader.checks.suites.running import Run, Runner
from grader.checks.suites.surveying import Surveyor
from grader.checks.suites.workspace import Workspace
from grader.core.errors import InputError, suggest
from grader.core.values.digest import short_digest
from grader.core.values.text import plural, printable
from grader.languages.python.analysis.scopes import DEFINITIONS
from grader.languages.python.build import PythonBuild
from grader.scheme.checks import PROGRAM
from grader.scheme.hand_in import is_handed_in
from grader.scheme.yaml_file import Key

_MOST_NAMED = 5
_PYTEST = "pytest", "pytest_timeout"
_TIME_TO_SPARE = 2
"""The least multiple of the reference's time that a test gets, since one run's time varies."""


def plan_suite(check: PlannedSuite, reference: Reference, key: Key) -> Answered[PlannedSuite]:
    context = reference.context
    plugins = installed_plugins()
    by_name = layout.targets_of(check.spec, context.folder)
    by_name = [test for test in by_name if not is_handed_in(test.file, context.plan.scheme)]
    plain = Surveyor(check, reference, key, by_name)
    _refuse_conftest_above(plain)
    unittests_run = _survey_with_unittest(plain)
    # unittest is several times as quick, so it runs whatever pytest would add nothing to.
    all_passive = are_passive(plugins)
    if unittests_run and all_passive and not any(map(_failed, unittests_run.ended.values())):
        return Planner(plain).freeze(plain.suite("unittest"), unittests_run)
    require_importable_plugins(plain)
    targets, consulted = collected_by_pytest(check, reference, key, plugins)
    if not targets:
        advice = "A folder's tests are its test*.py and *_test.py. Name any other file in full."
        raise reference.error(key, "there is no test file in this folder", advice)
    surveyor = Surveyor(check, reference, key, targets)
    surveyor.course.consulted |= consulted
    suite = replace(surveyor.suite("pytest"), plugins=plugins)
    run = surveyor.survey(suite)
    if unittests_run:
        # pytest finds no tests that `load_tests` makes, and runs classes in their file's order.
        gain = len(run.passed) - len(unittests_run.passed)
        if gain < 0 or (gain == 0 and all_passive):
            return Planner(plain).freeze(plain.suite("unittest"), unittests_run)
    return Planner(surveyor).freeze(suite, run)


def _refuse_conftest_above(surveyor: Surveyor) -> None:
    folder = surveyor.reference.context.folder
    if conftest := layout.conftest_above(surveyor.course.settings_path, folder):
        cause = f"pytest would load {conftest}, which is outside the scheme's folder"
        advice = (
            "Move the scheme up to that folder. If the tests have no need of that file, put an "
            "empty pytest.ini beside the scheme."
        )
        raise surveyor.reference.error(surveyor.key, cause, advice)


def _survey_with_unittest(surveyor: Surveyor) -> Run | None:
    """Returns unittest's run of the suite, or None if the suite is written for pytest."""
    course = surveyor.course
    is_python = all(test.file.endswith(".py") for test in course.targets)
    has_conftest = "conftest.py" in map(basename, course.files)
    if not course.targets or not is_python or has_conftest or course.settings:
        return None
    run = surveyor.survey(surveyor.suite("unittest"))
    found = run.collected
    if not found or not found.tests or run.not_loaded:
        return None
    return None if found.needs_pytest or "pytest" in run.libraries else run


def _failed(outcome: object) -> bool:
    return bool(isinstance(outcome, Outcome) and outcome.problem and outcome.problem.raised)


class Planner:
    def __init__(self, surveyor: Surveyor) -> None:
        self._surveyor, self._course, self._workspace = (
            surveyor,
            surveyor.course,
            surveyor.workspace,
        )
        self._check, self._reference, self._key = surveyor.check, surveyor.reference, surveyor.key
        self._context = surveyor.reference.context

    def freeze(self, suite: FrozenSuite, survey: Run) -> Answered[PlannedSuite]:
        """Runs the tests once more, just as a student's will be, and keeps those that pass."""
        course = self._course
        require_known_owners(course, self._reference, self._key)
        self._require_loaded(survey)
        survey = self._surveyor.without_written_files(suite, survey)
        found = survey.collected.tests if survey.collected else []
        self._require_found(suite, found)
        plugins = tuple(sorted(survey.collected.plugins)) if survey.collected else ()
        libraries = [*survey.libraries, *(_PYTEST if suite.runner == "pytest" else ())]
        suite = replace(
            suite,
            files=dict(course.files),
            tests=tuple(found),
            found=tuple(test.id for test in found),
            not_run=tuple(name for name, each in survey.ended.items() if type(each) is not Outcome),
            plugins=plugins,
            libraries=tuple(dict.fromkeys(libraries)),
            consulted=tuple(sorted(course.consulted)),
            other_modules=tuple(course.refused),
            beside_reference={
                n: at for n, at in course.beside_reference.items() if n in course.files
            },
            outputs=tuple(sorted(course.outputs - course.files.keys())),
            is_script=_is_script(self._context),
        )
        suite, run = self._run_with_fewest_plugins(suite, survey)
        self._require_loaded(run)
        ended, passed = survey.ended | run.ended, run.passed
        tests = [
            _with_findings(test, survey, run)
            for test in found
            if test.id in passed and not test.leaderboard
        ]
        lost = {test.id: in_a_line(ended.get(test.id)) for test in found if test.id not in passed}
        causes = {
            test: cause_of(ended.get(test), survey.attempts.get(test), course, self._context)
            for test in lost
        }
        if not tests:
            name, why = next(iter(lost.items()), (found[0].id, "it is for a leaderboard"))
            advice = causes[name].advice if causes else MEND
            raise self._error(f"the reference passes none of the tests. {name}: {why}", advice)
        require_same_as_for_staff(suite, lost, causes, survey, self._surveyor)
        if not run.used_work and not course.reads_work:
            file = self._workspace.project.file
            raise self._error(f"these tests never import {file}, so they say nothing about it")
        suite = replace(
            suite,
            tests=tuple(tests),
            not_run=tuple(name for name, each in ended.items() if type(each) is not Outcome),
            own_reaches=tuple(run.reaches),
        )
        suite = self._with_tear_downs_counted(suite)
        self._refuse_own_docstrings(suite)
        self._refuse_lending_to_readers()
        # These help to find the file to mark, so the names of the other modules' would mislead.
        build = self._workspace.build
        places = {name: build.locate(name) for name in suite.functions}
        main = next(iter(build.sources))
        self._reference.ask_for({name for name, at in places.items() if at and at.file == main})
        # Times and temporary names vary from run to run, and which libraries are loaded is no mark.
        steady = [replace(test, seconds=0) for test in tests]
        lasting = replace(suite, tests=tuple(steady), libraries=(), consulted=(), outputs=())
        digest = short_digest(lasting)
        warnings = *self._warnings(suite, lost, len(found)), *self._short_scores(tests, run)
        slowest = max(tests, key=lambda test: test.seconds)
        frozen = replace(self._check, suite=suite, cases_digest=digest, warnings=warnings)
        frozen = _with_time_to_spare(frozen, slowest)
        for warning in frozen.warnings:
            logging.getLogger(__name__).warning("Warning: %s", warning)
        return Answered(frozen, slowest.seconds)

    def _run(self, suite: FrozenSuite) -> Run:
        return Runner(suite, self._workspace, self._check.limits).run()

    def _run_with_fewest_plugins(self, suite: FrozenSuite, survey: Run) -> tuple[FrozenSuite, Run]:
        """Runs the suite without the plugins that seem idle, or with all if a test needs one."""
        fewer = without_idle_plugins(suite.plugins, self._workspace.files(suite).values())
        if fewer != suite.plugins:
            idle = {plugin.partition(".")[0] for plugin in suite.plugins if plugin not in fewer}
            libraries = tuple(name for name in suite.libraries if name not in idle)
            lean = replace(suite, plugins=fewer, libraries=libraries)
            if (run := self._run(lean)).passed >= survey.passed:
                return lean, run
        return suite, self._run(suite)

    def _with_tear_downs_counted(self, suite: FrozenSuite) -> FrozenSuite:
        """Leaves out the tests that count for nobody and come last in their class or file.

        A failing tear-down fails the test before it, so that test must be one that counts. The
        tests stay if the others need them to have run.
        """
        counted = {test.id for test in suite.tests}
        last, followed = [], set[str]()
        for test in reversed(suite.found):
            group = test.partition("[")[0].rpartition("::")[0]
            if test in counted:
                followed.add(group)
            elif group not in followed and test not in suite.not_run:
                last.append(test)
        if not last or suite.runner == "doctest":
            return suite
        shorter = replace(suite, not_run=(*suite.not_run, *reversed(last)))
        return shorter if self._run(shorter).passed >= counted else suite

    def _require_loaded(self, run: Run) -> None:
        for file, problem in run.not_loaded.items():
            if getattr(problem, "skipped", None) is None or not run.ended:
                raise self._error(*load_error(file, run, self._course, self._context))

    def _require_found(self, suite: FrozenSuite, found: list[PlannedTest]) -> None:
        for target in suite.targets:
            pattern = re.compile(re.escape(target) + r"($|::|\[)")
            if ("::" in target or not found) and not any(pattern.match(t.id) for t in found):
                file, _, name = target.partition("::")
                text = (self._reference.context.folder / file).read_bytes().decode(errors="replace")
                known = re.findall(r"(?:def|class) (\w+)", text)
                advice = suggest(name.rpartition("::")[2], known) if name else ""
                advice = advice or "Write `file`, `file::name` or `file::Class::name`."
                raise self._reference.error(self._key, f"there is no test in {target}", advice)

    def _error(self, cause: str, advice: str = MEND) -> InputError:
        return self._reference.error(self._key, printable(cause, 1000), advice)

    def _short_scores(self, tests: list[PlannedTest], run: Run) -> Iterator[str]:
        for test in tests:
            score = getattr(run.ended[test.id], "score", None)
            if score is not None and score < (test.weight or 0):
                yield printable(
                    f"In `{self._check.spec.id}`, {test.id} gives the reference itself only "
                    f"{score:g} of its {test.weight:g} points."
                )

    def _refuse_own_docstrings(self, suite: FrozenSuite) -> None:
        """Refuses tests that fail once the examples in the reference's docstrings are spoilt."""
        context = self._reference.context
        build = context.reference
        assert isinstance(build, PythonBuild), "the reference is in Python"
        spoilt = {file: with_examples_spoilt(text) for file, text in build.sources.items()}
        if spoilt == build.sources or not any(b"doctest" in d for d in suite.files.values()):
            return
        workspace = Workspace(build.rewritten(spoilt), context)
        workspace.may_repair = False
        passed = Runner(suite, workspace, self._check.limits).run().passed
        for test in suite.tests:
            if test.id not in passed:
                cause = f"{test.id} runs the work's own docstrings, which a student can rewrite"
                advice = (
                    "A `doctests` check runs the reference's in their place. Remove this test, "
                    "or name the others as `file::Class` or `file::name`."
                )
                raise self._reference.error(self._key, printable(cause), advice)

    def _refuse_lending_to_readers(self) -> None:
        """Refuses `follow_through` where the tests would judge the text that lending rewrites."""
        if self._check.spec.follow_through and self._course.reads_text:
            cause = "these tests read the work's source, which is rewritten when a helper is lent"
            advice = (
                "Give the tests that read it a check of their own, as `file::name`, with no "
                "`follow_through`."
            )
            raise self._reference.error(self._key, cause, advice)

    def _warnings(self, suite: FrozenSuite, lost: dict[str, str], found: int) -> list[str]:
        name, warnings = self._check.spec.id, []
        if lost:
            named = [f"{test} ({printable(why, 200)})" for test, why in lost.items()]
            more = f"; and {len(lost) - _MOST_NAMED} more" if len(lost) > _MOST_NAMED else ""
            warnings.append(
                f"In `{name}`, the reference does not pass {len(lost)} of {plural(found, 'test')}, "
                f"so these count for nobody: {'; '.join(named[:_MOST_NAMED])}{more}."
            )
        if suite.runner == "pytest":
            warnings += passed_over(self._check, self._course, self._reference)
        return [printable(warning) for warning in warnings]


def _with_findings(test: PlannedTest, survey: Run, run: Run) -> PlannedTest:
    seen = survey.ended.get(test.id)
    if not isinstance(seen, Outcome):
        return test
    functions = [PROGRAM if name == "<module>" else name for name in seen.functions]
    return replace(
        test,
        functions=tuple(name for name in functions if name.isidentifier()),
        skips=seen.skips,
        wildcards=tuple(seen.wildcards),
        seconds=run.seconds[test.id],
    )


def _with_time_to_spare(check: PlannedSuite, slowest: PlannedTest) -> PlannedSuite:
    """Raises a limit so near the reference's time that a copy of the reference might fail."""
    limits = check.limits
    limit = limits.call_seconds or limits.seconds
    needed = math.ceil(10 * _TIME_TO_SPARE * slowest.seconds) / 10
    if needed <= limit:
        return check
    warning = printable(
        f"In `{check.spec.id}`, {slowest.id} takes the reference over half of its {limit:g} s, so "
        "each test gets twice what that one took. To allow slower work, raise `limits`."
    )
    limits = dataclasses.replace(
        limits, seconds=max(needed, limits.seconds), call_seconds=limits.call_seconds and needed
    )
    return replace(check, limits=limits, warnings=(*check.warnings, warning))


def _is_script(context: Context) -> bool:
    """Tells whether importing the reference does more than define things."""
    text = next(iter(context.reference.sources.values()))
    for statement in ast.parse(text).body:
        match statement:
            case ast.Expr(value=ast.Constant()):
                continue
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                continue
            case ast.Assign() | ast.AnnAssign():
                if any(getattr(node, "id", "") == "input" for node in ast.walk(statement)):
                    return True
            case _ if not isinstance(statement, DEFINITIONS):
                return True
    return False
