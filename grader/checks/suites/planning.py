"""Runs a suite on the reference, to learn how it is run, what it needs and which tests count."""

import ast
import dataclasses
import logging
import re
from collections.abc import Iterator
from importlib import metadata
from posixpath import basename

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.checks.suites.children import Fetch
from grader.checks.suites.course_files import CourseFiles
from grader.checks.suites.docstrings import with_examples_spoilt
from grader.checks.suites.failures import in_a_line
from grader.checks.suites.frozen import FrozenSuite, PlannedTest
from grader.checks.suites.protocol import Outcome
from grader.checks.suites.running import Run, Runner
from grader.checks.suites.scoring import MAY_EQUAL_ALL
from grader.checks.suites.workspace import Workspace
from grader.errors import InputError, suggest
from grader.languages.python.observable import ObservableProgram
from grader.languages.python.scopes import DEFINITIONS
from grader.scheme.model import PROGRAM
from grader.scheme.yaml_file import Key
from grader.values.digest import short_digest
from grader.values.text import plural, printable

_SURVEY_SLOWDOWN = 3
_MOST_NAMED = 5
_PYTEST = "pytest", "pytest_timeout"


def plan_suite(check: PlannedCheck, reference: Reference, key: Key) -> Answered:
    course = CourseFiles(check.spec, reference.source.locations.path, reference.context)
    if not course.targets:
        advice = "A folder's tests are its test*.py and *_test.py. Name any other file in full."
        raise reference.error(key, "there is no test file in this folder", advice)
    planner = Planner(check, reference, key, course)
    suite = FrozenSuite("pytest", tuple(map(str, course.targets)), settings=course.settings)
    is_python = all(test.file.endswith(".py") for test in course.targets)
    has_conftest = "conftest.py" in map(basename, course.files)
    # unittest is several times as quick, so it runs whatever pytest would add nothing to.
    if is_python and not has_conftest and not course.settings:
        run = planner.survey(plain := replace(suite, runner="unittest"))
        found = run.collected
        if found and found.tests and not found.needs_pytest and not run.not_loaded:
            # Tests that build on each other may need pytest's order, which is the file's.
            has_failure = any(map(_failed, run.ended.values()))
            if not has_failure or _progress(planner.survey(suite)) <= _progress(run):
                return planner.freeze(plain, run)
    return planner.freeze(*_with_what_pytest_needs(suite, planner))


def _with_what_pytest_needs(suite: FrozenSuite, planner: "Planner") -> tuple[FrozenSuite, Run]:
    """Tries pytest bare, and then with those of the installed plugins that let more tests pass."""
    run = planner.survey(suite)
    if "" in run.not_loaded and suite.settings:
        # Its `addopts` may be for plugins, such as `--cov`, that marking has no use for.
        again = planner.survey(without := replace(suite, ignore_addopts=True))
        if "" not in again.not_loaded:
            suite, run = without, again
    if not run.not_loaded and not any(map(_raised, run.ended.values())):
        return suite, run
    for name in sorted({each.module for each in metadata.entry_points(group="pytest11")}):
        if name != "pytest_timeout":
            again = planner.survey(more := replace(suite, plugins=(*suite.plugins, name)))
            if _progress(again) > _progress(run):
                suite, run = more, again
    return suite, run


def _failed(outcome: object) -> bool:
    return bool(isinstance(outcome, Outcome) and outcome.problem and outcome.problem.raised)


def _raised(outcome: object) -> bool:
    """Tells whether a test failed other than by an assertion, as it does for want of a plugin."""
    raised = isinstance(outcome, Outcome) and outcome.problem and outcome.problem.raised
    return bool(raised and "AssertionError" not in raised.types)


def _progress(run: Run) -> tuple[int, int]:
    return len(run.passed), -len(run.not_loaded)


class Planner:
    def __init__(
        self, check: PlannedCheck, reference: Reference, key: Key, course: CourseFiles | None = None
    ) -> None:
        self._check, self._reference, self._key, self._course = check, reference, key, course
        self._workspace = Workspace(reference.context.reference, reference.context)
        self._workspace.may_repair = False

    def survey(self, suite: FrozenSuite) -> Run:
        """Runs the tests under observation, with whichever of the course's files they ask for."""
        fetch: Fetch = self._course.fetch if self._course else lambda name, how: {}
        bounds = self._check.bounds
        seconds = _SURVEY_SLOWDOWN * (bounds.call_seconds or bounds.seconds)
        roomy = dataclasses.replace(bounds, seconds=seconds, call_seconds=None)
        suite = replace(suite, files=self._course.files if self._course else {})
        watching = self._may_equal_all(suite)
        run = Runner(suite, self._workspace, roomy, watching, fetch).run()
        if not watching and self._may_equal_all(suite):  # In a helper that has just been fetched.
            return self.survey(suite)
        return run

    def _may_equal_all(self, suite: FrozenSuite) -> bool:
        texts = [*self._workspace.program.sources.values()]
        texts += [data.decode(errors="replace") for data in suite.files.values()]
        return any(map(MAY_EQUAL_ALL.search, texts))

    def freeze(self, suite: FrozenSuite, survey: Run) -> Answered:
        """Runs the tests once more, just as a student's will be, and keeps those that pass."""
        self._require_loaded(survey)
        found = survey.collected.tests if survey.collected else []
        self._require_found(suite, found)
        suite = replace(
            suite,
            files=dict(self._course.files) if self._course else {},
            tests=tuple(found),
            found=tuple(test.id for test in found),
            not_run=tuple(name for name, each in survey.ended.items() if type(each) is not Outcome),
            libraries=(*survey.libraries, *(_PYTEST if suite.runner == "pytest" else ())),
            consulted=tuple(sorted(self._course.consulted)) if self._course else (),
            other_modules=tuple(self._course.refused) if self._course else (),
            doubtful_helpers=tuple(self._course.doubtful_helpers()) if self._course else (),
            is_script=_is_script(self._reference.context),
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
        if not tests:
            name, why = next(iter(lost.items()), (found[0].id, "it is for a leaderboard"))
            raise self._error(f"the reference passes none of the tests. {name}: {why}")
        if not run.used_work and not (self._course and self._course.reads_work):
            file = self._workspace.project.file
            raise self._error(f"these tests never import {file}, so they say nothing about it")
        suite = replace(
            suite,
            tests=tuple(tests),
            not_run=tuple(name for name, each in ended.items() if type(each) is not Outcome),
            own_reaches=tuple(run.reaches),
            fails_to_tear_down=run.not_torn_down is not None,
        )
        self._refuse_own_docstrings(suite)
        self._refuse_lending_to_readers()
        # These help to find the file to mark, so the names of the other modules' would mislead.
        program = self._workspace.program
        places = {name: program.locate(name) for name in suite.functions}
        main = next(iter(program.sources))
        self._reference.ask_for({name for name, at in places.items() if at and at.file == main})
        # Times vary from run to run, and which libraries are loaded is no part of a mark.
        steady = [replace(test, seconds=0) for test in tests]
        digest = short_digest(replace(suite, tests=tuple(steady), libraries=(), consulted=()))
        warnings = *self._warnings(suite, lost, len(found)), *self._short_scores(tests, run)
        for warning in warnings:
            logging.getLogger(__name__).warning("Warning: %s", warning)
        frozen = replace(self._check, suite=suite, cases_digest=digest, warnings=warnings)
        return Answered(frozen, max(test.seconds for test in tests))

    def _require_loaded(self, run: Run) -> None:
        for file, problem in run.not_loaded.items():
            if getattr(problem, "skipped", None) is None or not run.ended:
                what = file or "the tests"
                raise self._error(
                    f"with the reference, {what} cannot be loaded: {in_a_line(problem)}"
                )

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

    def _error(self, cause: str) -> InputError:
        advice = "Mend the tests or the reference. The tests import the work by the name in `file`."
        if self._course and self._course.refused:
            advice = (
                f"The tests use {self._course.refused[0]}, which is the reference or a part of it, "
                "and so is never put beside a student's code. If it is a helper for everyone, "
                "list it under `provide`. A `pytest` check can use the reference."
            )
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
        if self._check.spec.follow_through and self._course and self._course.reads_text:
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
        folder = self._reference.context.folder
        # One that lies among the tests, and not in a folder of the reference's, may be a helper.
        model = self._reference.context.reference_path.resolve()
        beside = [file for file in suite.other_modules if (folder / file).is_file()]
        for file in (file for file in beside if (folder / file).resolve() != model):
            warnings.append(
                f"The tests of `{name}` use {file}, which is a part of the reference, so each "
                "student must hand in their own. If it is the course's, list it under `provide`."
            )
        warnings += [
            f"The tests of `{name}` run with your {file}, and never with a student's. If that is "
            "right, list it under `provide`. If students write it, move it and the reference "
            "into a folder of their own."
            for file in suite.doubtful_helpers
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
