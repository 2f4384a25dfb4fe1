"""Plans and scores a question's tests, by the rules of Otter, ok and nbgrader."""

import doctest
import re
from collections.abc import Callable
from decimal import Decimal

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.kind import Kind
from grader.checks.reference import Answered, Reference
from grader.checks.shares import share
from grader.checks.suites.parts import run_in_parts
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.proof import proven_suite
from grader.checks.suites.scoring import run_suite, verdict_of
from grader.checks.verdict import Verdict
from grader.core.results.model import TestResult, total
from grader.core.values.text import printable
from grader.languages.api import Build
from grader.languages.capabilities.base import require
from grader.languages.capabilities.expressions import Expressions
from grader.languages.capabilities.testing import FoundTests, TestRunner
from grader.languages.suites.frozen import QUESTION, STAGE_BREAK, FrozenSuite, Part, PlannedTest
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import QuestionCheck, QuestionTest
from grader.scheme.locations import Key, Locations


class Question(Kind[QuestionCheck, PlannedSuite]):
    capability = Expressions

    def validate(self, at: Locations, key: Key) -> None:
        for index, test in enumerate(self.spec.tests):
            place = *key, self.spec.key, index
            if test.points is not None and not 0 <= test.points <= 10**6:
                raise at.error(place, "these points are out of range", "Give 0 or more.")
            if self.spec.run_as not in ("doctest", "ok"):
                continue
            try:
                examples = doctest.DocTestParser().get_examples(_text(test, self.spec))
            except ValueError as error:
                raise at.error(place, f"cannot read this doctest: {error}", "Mend it.") from None
            if not examples:
                advice = "Start each statement with `>>> `, or give the check `run_as: cell`."
                raise at.error(place, "this test has no example", advice)

    def for_bundle(self, moved: Callable[[str], str]) -> QuestionCheck:
        return replace(self.spec, tests=tuple(t for t in self.spec.tests if not t.hidden))

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedSuite]:
        # The reference is loaded again whenever more is asked of it, so ask for everything now.
        build = reference.context.reference
        specs = [spec for spec in reference.source.scheme.checks if isinstance(spec, QuestionCheck)]
        used = {name for spec in specs for test in spec.tests for name in _names_in(test, build)}
        reference.ask_for_main_file(used)
        context, tests = reference.context, _by_id(self.spec)
        planned = tuple(
            self._planned(name, test, context.reference) for name, test in tests.items()
        )
        public = tuple(test.id for test in planned if test.is_open)
        suite = FrozenSuite(
            runner=f"{QUESTION}{self.spec.run_as}",
            targets=(self.spec.question or self.spec.id,),
            tests=planned,
            docstrings={name: _text(test, self.spec) for name, test in tests.items()},
            parts=(Part(public, public, {}),) if 0 < len(public) < len(planned) else (),
        )
        check = PlannedSuite(spec=self.spec, limits=limits)
        return proven_suite(check, FoundTests(suite), reference, key)

    def _planned(self, name: str, test: QuestionTest, reference: Build) -> PlannedTest:
        has_points = any(other.points is not None for other in self.spec.tests)
        weight = float(test.points or 0) if has_points else 1
        return PlannedTest(
            id=name,
            title="" if test.hidden else test.name,
            weight=weight if self.spec.partial else None,
            visibility="hidden" if test.hidden else "visible",
            has_visibility=True,
            functions=_names_in(test, reference),
        )

    def run(self, check: PlannedSuite, build: Build, context: Context) -> Verdict:
        # A worker is sent one test at a time, so those that come before any hidden one are safe.
        is_open = [test.is_open for test in check.suite.tests]
        run = run_suite if is_open == sorted(is_open, reverse=True) else run_in_parts
        verdict = run(check, require(build, TestRunner), context)
        tests = {printable(name): test for name, test in _by_id(self.spec).items()}
        failed_groups = {tests[result.id].group for result in verdict.tests if result.failure}
        results = tuple(
            _with_hint(result, tests[result.id], failed_groups - {""}) for result in verdict.tests
        )
        verdict = verdict_of(check.suite, results, verdict.flags, verdict.cpu_seconds)
        public = (test for test in self.spec.tests if not (test.hidden or self.spec.hidden))
        messages = [test.success_message for test in public]
        return replace(verdict, remark=printable(" ".join(filter(None, messages)), 1000))

    def passed_parts(self, check: PlannedSuite, build: Build, context: Context) -> list[str]:
        return [test.id for test in self.run(check, build, context).tests if not test.failure]


def _names_in(test: QuestionTest, reference: Build) -> tuple[str, ...]:
    """Lists the reference's functions and variables that the test mentions."""
    words = dict.fromkeys(re.findall(r"(?<![\w.])[^\W\d]\w*", test.code))
    return tuple(word for word in words if word != "__main__" and reference.locate(word))


def _by_id(spec: QuestionCheck) -> dict[str, QuestionTest]:
    """Numbers public and hidden tests apart, so that a bundle's have the same ids."""
    tests: dict[str, QuestionTest] = {}
    for test in spec.tests:
        count = 1 + sum(other.hidden == test.hidden for other in tests.values())
        tests[f"{spec.question or spec.id}::{'hidden-' if test.hidden else ''}{count}"] = test
    return tests


def _text(test: QuestionTest, spec: QuestionCheck) -> str:
    stages = test.setup, test.code, test.teardown
    return STAGE_BREAK.join(stages) if spec.run_as == "ok" else "\n".join(filter(None, stages))


def _with_hint(result: TestResult, test: QuestionTest, failed_groups: set[str]) -> TestResult:
    """Adds the test's own hint to a failure, and takes the points of a test whose group failed."""
    if result.score and test.group in failed_groups:
        result = replace(result, score=Decimal(0))
    if result.failure and test.hint:
        summary = f"{result.failure.summary} {printable(test.hint, 1000)}"
        return replace(result, failure=replace(result.failure, summary=summary, self_evident=False))
    return result


def public_part(check: PlannedSuite) -> PlannedSuite:
    """Returns a question without its hidden tests, and worth what the others earn alone."""
    spec, suite = check.spec, check.suite
    assert isinstance(spec, QuestionCheck)
    public = [part for part in map(suite.narrowed_to, suite.parts) if part.tests]
    if not public:
        return check
    tests = _by_id(spec)
    closed = {test.group for test in spec.tests if test.hidden and test.group}
    own = [test for test in public[0].tests if tests[test.id].group not in closed]
    points = [total(Decimal(str(t.weight or 0)) for t in part) for part in (own, suite.tests)]
    marks = share(spec.marks, *points) if points[0] else Decimal(0)
    narrowed = replace(public[0], in_weighted_suite=False)
    return replace(check, spec=replace(spec, marks=marks), suite=narrowed)
