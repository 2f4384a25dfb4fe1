"""Runs a suite on the reference, to learn how it is run, what it needs and which tests count."""

import ast
import re
from posixpath import basename

from msgspec.structs import replace

from grader.core.errors import InputError, suggest
from grader.core.results.model import Failure
from grader.core.values.text import printable
from grader.languages.capabilities.testing import FoundTests, SuiteRequest
from grader.languages.python.analysis.main_guard import is_main_guard
from grader.languages.python.analysis.scopes import DEFINITIONS
from grader.languages.python.build import PythonBuild
from grader.languages.python.suites import layout
from grader.languages.python.suites.causes import MEND, cause_of, load_error
from grader.languages.python.suites.collection import collected_by_pytest, warn_of_uncollected
from grader.languages.python.suites.docstrings import doctest_suite, with_examples_spoilt
from grader.languages.python.suites.failures import summary_for_staff
from grader.languages.python.suites.lost_tests import require_same_as_for_staff
from grader.languages.python.suites.ownership import require_known_owners
from grader.languages.python.suites.plugins import (
    are_passive,
    installed_plugins,
    require_importable_plugins,
    without_idle_plugins,
)
from grader.languages.python.suites.protocol import TestReport
from grader.languages.python.suites.runner_scripts import default_visibility
from grader.languages.python.suites.running import SuiteRunner, WorkerReports
from grader.languages.python.suites.surveying import Surveyor
from grader.languages.python.suites.workspace import Workspace
from grader.languages.suites.frozen import FrozenSuite, PlannedTest
from grader.languages.suites.outcomes import SuiteOutcome, TestOutcome
from grader.languages.suites.targets import named_in
from grader.scheme.checks import PROGRAM, DoctestsCheck
from grader.scheme.hand_in import is_handed_in

_PYTEST = "pytest", "pytest_timeout"


def find_tests(reference: PythonBuild, request: SuiteRequest) -> FoundTests:
    spec = request.spec
    if isinstance(spec, DoctestsCheck):
        suite, surveyor = doctest_suite(reference, spec, request), Surveyor(reference, request)
        return _Freezer(surveyor).freeze(suite, surveyor.survey(suite))
    paths = [test.file for test in named_in(spec)]
    visibility = default_visibility(paths, request.folder, spec.visibility)
    return _find_in_files(reference, request)._replace(visibility=visibility)


def _find_in_files(reference: PythonBuild, request: SuiteRequest) -> FoundTests:
    plugins = installed_plugins()
    by_name = layout.targets_of(request.spec, request.folder)
    by_name = [test for test in by_name if not is_handed_in(test.file, reference.assignment.scheme)]
    plain = Surveyor(reference, request, by_name)
    _refuse_conftest_above(plain)
    unittests_run = _survey_with_unittest(plain)
    # unittest is several times as quick, so it runs whatever pytest would add nothing to.
    all_passive = are_passive(plugins)
    if unittests_run and all_passive and not any(map(_failed, unittests_run.ended.values())):
        return _Freezer(plain).freeze(plain.suite("unittest"), unittests_run)
    require_importable_plugins(plain)
    targets, consulted = collected_by_pytest(reference, request, plugins)
    if not targets:
        advice = "A folder's tests are its test*.py and *_test.py. Name any other file in full."
        raise request.error("there is no test file in this folder", advice)
    surveyor = Surveyor(reference, request, targets)
    surveyor.course.consulted |= consulted
    suite = replace(surveyor.suite("pytest"), plugins=plugins)
    run = surveyor.survey(suite)
    if unittests_run:
        # pytest finds no tests that `load_tests` makes, and runs classes in their file's order.
        gain = len(run.passed) - len(unittests_run.passed)
        if gain < 0 or (gain == 0 and all_passive):
            return _Freezer(plain).freeze(plain.suite("unittest"), unittests_run)
    return _Freezer(surveyor).freeze(suite, run)


def _refuse_conftest_above(surveyor: Surveyor) -> None:
    folder = surveyor.request.folder
    if conftest := layout.conftest_above(surveyor.course.settings_path, folder):
        cause = f"pytest would load {conftest}, which is outside the scheme's folder"
        advice = (
            "Move the scheme up to that folder. If the tests have no need of that file, put an "
            "empty pytest.ini beside the scheme."
        )
        raise surveyor.request.error(cause, advice)


def _survey_with_unittest(surveyor: Surveyor) -> WorkerReports | None:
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
    return bool(isinstance(outcome, TestReport) and outcome.problem and outcome.problem.raised)


class _Freezer:
    def __init__(self, surveyor: Surveyor) -> None:
        self._surveyor, self._request = surveyor, surveyor.request
        self._course, self._workspace = surveyor.course, surveyor.workspace

    def freeze(self, suite: FrozenSuite, survey: WorkerReports) -> FoundTests:
        """Runs the tests once more, just as a student's will be, and keeps those that pass."""
        course = self._course
        require_known_owners(course, self._surveyor.assignment, self._request)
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
            not_run=tuple(
                name for name, end in survey.ended.items() if type(end) is not TestReport
            ),
            plugins=plugins,
            libraries=tuple(dict.fromkeys(libraries)),
            consulted=tuple(sorted(course.consulted)),
            other_modules=tuple(course.refused),
            beside_reference={
                n: at for n, at in course.beside_reference.items() if n in course.files
            },
            outputs=tuple(sorted(course.outputs - course.files.keys())),
            is_script=_is_script(self._workspace.build),
        )
        suite, run = self._run_with_fewest_plugins(suite, survey)
        self._require_loaded(run)
        ended, passed = survey.ended | run.ended, run.passed
        tests = [
            _with_findings(test, survey)
            for test in found
            if test.id in passed and not test.leaderboard
        ]
        lost = {t.id: summary_for_staff(ended.get(t.id)) for t in found if t.id not in passed}
        causes = {
            test: cause_of(
                ended.get(test), survey.hosts.get(test), course, self._surveyor.assignment
            )
            for test in lost
        }
        outcome = _outcome_of(run, lost)
        if not tests:
            advice = next((cause.advice for cause in causes.values()), MEND)
            return FoundTests(suite, outcome, advice=advice)
        require_same_as_for_staff(suite, lost, causes, survey, self._surveyor)
        file = self._workspace.project.file
        used_work = course.outputs if self._workspace.runs_work_first(suite) else run.used_work
        # Work in another language is no module, and its hollow copy is what proves the tests.
        is_module = self._surveyor.assignment.language.is_code(file)
        if is_module and not (used_work or course.reads_work or survey.children_want):
            raise self._error(f"these tests never import {file}, so they say nothing about it")
        suite = replace(
            suite,
            tests=tuple(tests),
            not_run=tuple(name for name, end in ended.items() if type(end) is not TestReport),
            own_reaches=tuple(run.reaches),
        )
        suite = self._with_tear_downs_counted(suite)
        self._refuse_own_docstrings(suite)
        self._refuse_lending_to_readers()
        warnings = warn_of_uncollected(self._request, course) if suite.runner == "pytest" else ()
        return FoundTests(suite, outcome, warnings=tuple(warnings))

    def _run(self, suite: FrozenSuite) -> WorkerReports:
        return SuiteRunner(suite, self._workspace, self._request.limits).run()

    def _run_with_fewest_plugins(
        self, suite: FrozenSuite, survey: WorkerReports
    ) -> tuple[FrozenSuite, WorkerReports]:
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

    def _require_loaded(self, run: WorkerReports) -> None:
        for file, problem in run.not_loaded.items():
            if getattr(problem, "skipped", None) is None or not run.ended:
                raise self._error(*load_error(file, run, self._course, self._surveyor.assignment))

    def _require_found(self, suite: FrozenSuite, found: list[PlannedTest]) -> None:
        for target in suite.targets:
            pattern = re.compile(re.escape(target) + r"($|::|\[)")
            if ("::" in target or not found) and not any(pattern.match(t.id) for t in found):
                file, _, name = target.partition("::")
                text = (self._request.folder / file).read_bytes().decode(errors="replace")
                known = re.findall(r"(?:def|class) (\w+)", text)
                advice = suggest(name.rpartition("::")[2], known) if name else ""
                advice = advice or "Write `file`, `file::name` or `file::Class::name`."
                raise self._request.error(f"there is no test in {target}", advice)

    def _error(self, cause: str, advice: str = MEND) -> InputError:
        return self._request.error(printable(cause, 1000), advice)

    def _refuse_own_docstrings(self, suite: FrozenSuite) -> None:
        """Refuses tests that fail once the examples in the reference's docstrings are spoilt."""
        build = self._workspace.build
        spoilt = {file: with_examples_spoilt(text) for file, text in build.sources.items()}
        if spoilt == build.sources or not any(b"doctest" in d for d in suite.files.values()):
            return
        workspace = Workspace(build.rewritten(spoilt))
        passed = SuiteRunner(suite, workspace, self._request.limits).run().passed
        for test in suite.tests:
            if test.id not in passed:
                cause = f"{test.id} runs the work's own docstrings, which a student can rewrite"
                advice = (
                    "A `doctests` check runs the reference's in their place. Remove this test, "
                    "or name the others as `file::Class` or `file::name`."
                )
                raise self._request.error(printable(cause), advice)

    def _refuse_lending_to_readers(self) -> None:
        """Refuses `follow_through` where the tests would judge the text that lending rewrites."""
        if self._request.spec.follow_through and self._course.reads_text:
            cause = "these tests read the work's source, which is rewritten when a helper is lent"
            advice = (
                "Give the tests that read it a check of their own, as `file::name`, with no "
                "`follow_through`."
            )
            raise self._request.error(cause, advice)


def _outcome_of(run: WorkerReports, lost: dict[str, str]) -> SuiteOutcome:
    """Returns the reference's outcomes. `lost` says, for staff, why each of the others failed."""
    outcomes = {test: TestOutcome(Failure("test", why)) for test, why in lost.items()}
    for test, report in run.ended.items():
        if isinstance(report, TestReport) and not report.problem:
            outcomes[test] = TestOutcome(None, run.seconds[test], report.score)
    return SuiteOutcome(outcomes)


def _with_findings(test: PlannedTest, survey: WorkerReports) -> PlannedTest:
    seen = survey.ended.get(test.id)
    if not isinstance(seen, TestReport):
        return test
    functions = [PROGRAM if name == "<module>" else name for name in seen.functions]
    return replace(
        test,
        functions=tuple(name for name in functions if name.isidentifier()),
        skips=seen.skips,
        wildcards=tuple(seen.wildcards),
    )


def _is_script(reference: PythonBuild) -> bool:
    """Returns True if importing the reference does more than define things."""
    text = next(iter(reference.sources.values()))
    for statement in ast.parse(text).body:
        match statement:
            case ast.Expr(value=ast.Constant()):
                continue
            case ast.If() if is_main_guard(statement):
                continue
            case ast.Assign() | ast.AnnAssign():
                if any(getattr(node, "id", "") == "input" for node in ast.walk(statement)):
                    return True
            case _ if not isinstance(statement, DEFINITIONS):
                return True
    return False
