"""`suite` and `doctests`: a course's own tests, run in the sandbox beside the work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar, get_args

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.kind import Kind
from grader.checks.reference import Answered, Reference
from grader.checks.suites.hidden_tests import with_hidden_tests_apart
from grader.checks.suites.parts import run_in_parts
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.proof import proven_suite
from grader.checks.suites.scoring import run_suite
from grader.checks.verdict import Verdict
from grader.languages.api import Build
from grader.languages.capabilities.base import require
from grader.languages.capabilities.testing import (
    DocstringTests,
    FoundTests,
    SuiteRequest,
    TestRunner,
)
from grader.languages.suites.frozen import Visibility
from grader.languages.suites.targets import named_in
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import DoctestsCheck, SuiteCheck
from grader.scheme.locations import Key, Locations

Spec = TypeVar("Spec", bound=SuiteCheck | DoctestsCheck)


class _TestsKind(Kind[Spec, PlannedSuite]):
    def passed_parts(self, check: PlannedSuite, build: Build, context: Context) -> list[str]:
        return [test.id for test in self.run(check, build, context).tests if not test.failure]

    def _find_and_prove(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> tuple[FoundTests, Answered[PlannedSuite]]:
        context, scheme_path = reference.context, reference.source.locations.path
        error = partial(reference.error, (*key, self.spec.key))
        request = SuiteRequest(self.spec, limits, scheme_path, context.folder, error)
        found = require(context.reference, TestRunner).find_tests(request)
        check = PlannedSuite(spec=self.spec, limits=limits)
        return found, proven_suite(check, found, reference, key)


class Suite(_TestsKind[SuiteCheck]):
    capability = TestRunner

    def validate(self, at: Locations, key: Key) -> None:
        for test in named_in(self.spec):
            if Path(test.file).is_absolute() or ".." in PurePosixPath(test.file).parts:
                cause = f"`{test.file}` is outside the scheme's folder"
                advice = "Put the scheme in the folder from which you would run the tests."
                raise at.error((*key, self.spec.key), cause, advice)
            if test.name and (at.path.parent / test.file).is_dir():
                cause = f"`{test.file}` is a folder, so no `::` can follow it"
                raise at.error((*key, self.spec.key), cause, "Name the file that has the test.")

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(test.file for test in named_in(self.spec))

    def for_bundle(self, moved: Callable[[str], str]) -> SuiteCheck:
        return replace(self.spec, visibility="visible")

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedSuite]:
        context = reference.context
        found, answered = self._find_and_prove(limits, reference, key)
        visibility = max(self.spec.visibility, found.visibility, key=get_args(Visibility).index)
        return answered._replace(check=with_hidden_tests_apart(answered.check, visibility, context))

    def run(self, check: PlannedSuite, build: Build, context: Context) -> Verdict:
        return run_in_parts(check, require(build, TestRunner), context)


class Doctests(_TestsKind[DoctestsCheck]):
    """The examples in the reference's docstrings."""

    capability = DocstringTests

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedSuite]:
        return self._find_and_prove(limits, reference, key)[1]

    def run(self, check: PlannedSuite, build: Build, context: Context) -> Verdict:
        return run_suite(check, require(build, DocstringTests), context)
