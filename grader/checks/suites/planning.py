"""Runs a suite on the reference, to learn how it is run, what it needs and which tests count."""

import ast
import dataclasses
import logging
import re
from collections.abc import Iterator, Sequence
from importlib import metadata
from posixpath import basename
from typing import Literal

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.kinds.base import Test
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.checks.suites import layout
from grader.checks.suites.causes import MEND, Cause, cause_of, load_error
from grader.checks.suites.collection import collected_by_pytest, passed_over
from grader.checks.suites.course_files import CourseFiles
from grader.checks.suites.docstrings import with_examples_spoilt
from grader.checks.suites.failures import in_a_line
from grader.checks.suites.frozen import FrozenSuite, PlannedTest
from grader.checks.suites.outside_sandbox import passed_outside
from grader.checks.suites.ownership import require_known_owners
from grader.checks.suites.protocol import Outcome
from grader.checks.suites.running import Run, Runner
from grader.checks.suites.scoring import MAY_EQUAL_ALL
from grader.checks.suites.workspace import Workspace
from grader.errors import InputError, suggest
from grader.languages.python.observable import ObservableProgram
from grader.languages.python.scopes import DEFINITIONS
from grader.scheme.hand_in import is_handed_in
from grader.scheme.model import PROGRAM
from grader.scheme.yaml_file import Key
from grader.values.digest import short_digest
from grader.values.text import plural, printable

_SURVEY_SLOWDOWN = 3
_MOST_NAMED = 5
_DIFFERENCES = (
    "A worker has none of your environment variables, other programs or files outside the "
    "scheme's folder, and its time zone is UTC."
)
_PYTEST = "pytest", "pytest_timeout"
_PASSIVE_PLUGINS = frozenset(
    "_hypothesis_pytestplugin anyio platformdirs pytest_asyncio pytest_check pytest_cov "
    "pytest_mock pytest_order pytest_timeout xdist".split()
)
"""These do nothing to a suite that has no settings, and imports neither them nor pytest."""


def plan_suite(check: PlannedCheck, reference: Reference, key: Key) -> Answered:
    context = reference.context
    plugins = tuple(sorted({plugin.module for plugin in metadata.entry_points(group="pytest11")}))
    by_name = layout.targets_of(check.spec, context.folder)
    by_name = [test for test in by_name if not is_handed_in(test.file, context.plan.scheme)]
    plain = Planner(check, reference, key, by_name)
    unittests_run = _survey_with_unittest(plain)
    # unittest is several times as quick, so it runs whatever pytest would add nothing to.
    are_passive = _PASSIVE_PLUGINS.issuperset(plugin.partition(".")[0] for plugin in plugins)
    if unittests_run and are_passive and not any(map(_failed, unittests_run.ended.values())):
        return plain.freeze(plain.suite("unittest"), unittests_run)
    targets, consulted = collected_by_pytest(check, reference, key, plugins)
    if not targets:
        advice = "A folder's tests are its test*.py and *_test.py. Name any other file in full."
        raise reference.error(key, "there is no test file in this folder", advice)
    planner = Planner(check, reference, key, targets)
    planner.course.consulted |= consulted
    suite = replace(planner.suite("pytest"), plugins=plugins)
    run = planner.survey(suite)
    if unittests_run:
        # pytest finds no tests that `load_tests` makes, and runs classes in their file's order.
        gain = len(run.passed) - len(unittests_run.passed)
        if gain < 0 or (gain == 0 and are_passive):
            return plain.freeze(plain.suite("unittest"), unittests_run)
    return planner.freeze(suite, run)


def _survey_with_unittest(planner: "Planner") -> Run | None:
    """Returns unittest's run of the suite, or None if the suite is written for pytest."""
    course = planner.course
    is_python = all(test.file.endswith(".py") for test in course.targets)
    has_conftest = "conftest.py" in map(basename, course.files)
    if not course.targets or not is_python or has_conftest or course.settings:
        return None
    run = planner.survey(planner.suite("unittest"))
    found = run.collected
    if not found or not found.tests or run.not_loaded:
        return None
    return None if found.needs_pytest or "pytest" in run.libraries else run


def _failed(outcome: object) -> bool:
    return bool(isinstance(outcome, Outcome) and outcome.problem and outcome.problem.raised)


class Planner:
    def __init__(
        self, check: PlannedCheck, reference: Reference, key: Key, targets: Sequence[Test] = ()
    ) -> None:
        self._check, self._reference, self._key = check, reference, key
        self._context = reference.context
        self.course = CourseFiles(
            check.spec, reference.source.locations.path, self._context, targets
        )
        self._workspace = Workspace(self._context.reference, self._context)
        self._workspace.may_repair = False

    def suite(self, runner: Literal["unittest", "pytest"]) -> FrozenSuite:
        targets = tuple(map(str, self.course.targets))
        return FrozenSuite(runner, targets, settings=self.course.settings)

    def survey(self, suite: FrozenSuite) -> Run:
        """Runs the tests under observation, with whichever of the course's files they ask for."""
        bounds = self._check.bounds
        seconds = _SURVEY_SLOWDOWN * (bounds.call_seconds or bounds.seconds)
        roomy = dataclasses.replace(bounds, seconds=seconds, call_seconds=None)
        suite = replace(suite, files=self.course.files)
        watching = self._may_equal_all(suite)
        run = Runner(suite, self._workspace, roomy, watching, self.course.fetch).run()
        if not watching and self._may_equal_all(suite):  # In a helper that has just been fetched.
            return self.survey(suite)
        return run

    def _may_equal_all(self, suite: FrozenSuite) -> bool:
        texts = [*self._workspace.program.sources.values()]
        texts += [data.decode(errors="replace") for data in suite.files.values()]
        return any(map(MAY_EQUAL_ALL.search, texts))

    def freeze(self, suite: FrozenSuite, survey: Run) -> Answered:
        """Runs the tests once more, just as a student's will be, and keeps those that pass."""
        course = self.course
        require_known_owners(course, self._reference, self._key)
        self._require_loaded(survey)
        survey = self._without_written_files(suite, survey)
        found = survey.collected.tests if survey.collected else []
        self._require_found(suite, found)
        plugins = tuple(sorted(survey.collected.plugins)) if survey.collected else ()
        libraries = [*survey.libraries, *(plugin.partition(".")[0] for plugin in plugins)]
        libraries += _PYTEST if suite.runner == "pytest" else ()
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
        run = Runner(suite, self._workspace, self._check.bounds).run()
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
        self._require_same_as_for_staff(suite, lost, causes, survey)
        if not run.used_work and not course.reads_work:
            file = self._workspace.project.file
            raise self._error(f"these tests never import {file}, so they say nothing about it")
        suite = replace(
            suite,
            tests=tuple(tests),
            not_run=tuple(name for name, each in ended.items() if type(each) is not Outcome),
            own_reaches=tuple(run.reaches),
        )
        self._refuse_own_docstrings(suite)
        self._refuse_lending_to_readers()
        # These help to find the file to mark, so the names of the other modules' would mislead.
        program = self._workspace.program
        places = {name: program.locate(name) for name in suite.functions}
        main = next(iter(program.sources))
        self._reference.ask_for({name for name, at in places.items() if at and at.file == main})
        # Times and temporary names vary from run to run, and which libraries are loaded is no mark.
        steady = [replace(test, seconds=0) for test in tests]
        lasting = replace(suite, tests=tuple(steady), libraries=(), consulted=(), outputs=())
        digest = short_digest(lasting)
        warnings = *self._warnings(suite, lost, len(found)), *self._short_scores(tests, run)
        for warning in warnings:
            logging.getLogger(__name__).warning("Warning: %s", warning)
        frozen = replace(self._check, suite=suite, cases_digest=digest, warnings=warnings)
        return Answered(frozen, max(test.seconds for test in tests))

    def _without_written_files(self, suite: FrozenSuite, survey: Run) -> Run:
        """Withholds each file that the run writes, since a copy from an old run has the answer.

        One that the tests cannot do without stays, if it is an input that they update.
        """
        course, outputs = self.course, set(self.course.outputs)
        written = sorted(course.written & course.files.keys())
        if not written:
            return survey
        course.withhold(written)
        if (without := self.survey(suite)).passed >= survey.passed:
            return without
        unneeded: list[str] = []
        for name in written:
            course.withhold([*unneeded, name])
            failing = survey.passed - (without if len(written) == 1 else self.survey(suite)).passed
            if not failing:
                unneeded.append(name)
            elif name in outputs:
                cause = f"the reference writes {name}, and {min(failing)} needs an old copy of it"
                advice = (
                    "With that copy, work that writes nothing would pass. Have the test read a "
                    "copy under another name, or make the file first."
                )
                raise self._error(cause, advice)
        course.withhold(unneeded)
        return self.survey(suite)

    def _require_loaded(self, run: Run) -> None:
        for file, problem in run.not_loaded.items():
            if getattr(problem, "skipped", None) is None or not run.ended:
                raise self._error(*load_error(file, run, self.course, self._context))

    def _require_same_as_for_staff(
        self, suite: FrozenSuite, lost: dict[str, str], causes: dict[str, Cause], survey: Run
    ) -> None:
        """Refuses a test that fails only in marking, whose marks would go to the other tests."""
        leave_out = "To mark without this test, skip it or leave it out of `suite`."
        for test, cause in causes.items():
            if cause.is_ours:
                text = f"{test} cannot run in marking: {lost[test]}"
                raise self._error(text, f"{cause.advice} {leave_out}")
        if suite.runner == "doctest" or not (lost or survey.not_loaded):
            return
        files, work = self._workspace.files(suite), self._workspace.project.file
        seconds = self._check.bounds.seconds + _SURVEY_SLOWDOWN * sum(survey.seconds.values())
        for test in sorted(passed_outside(suite, files, self._context.folder, work, seconds)):
            skipped_file = survey.not_loaded.get(test.partition("::")[0])
            if test in lost or skipped_file:
                why = lost.get(test) or in_a_line(skipped_file)
                advice = causes[test].advice if test in causes else MEND
                advice = _DIFFERENCES if advice == MEND else advice
                text = f"{test} passes under pytest, but not in marking: {why}"
                raise self._error(text, f"{advice} {leave_out}")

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
        program = context.reference
        assert isinstance(program, ObservableProgram), "the reference is in Python"
        spoilt = {file: with_examples_spoilt(text) for file, text in program.sources.items()}
        if spoilt == program.sources or not any(b"doctest" in d for d in suite.files.values()):
            return
        workspace = Workspace(program.rewritten(spoilt), context)
        workspace.may_repair = False
        passed = Runner(suite, workspace, self._check.bounds).run().passed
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
        if self._check.spec.follow_through and self.course.reads_text:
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
            warnings += passed_over(self._check, self.course, self._reference)
        if suite.runner != "doctest" and not suite.settings:
            above = [p / n for p in self._context.folder.parents if (n := layout.settings_in(p))]
            warnings += [
                f"In `{name}`, the tests run without the settings in {path}, which is outside the "
                "scheme's folder. If they need those, copy them to a pytest.ini beside the scheme."
                for path in above[:1]
            ]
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
