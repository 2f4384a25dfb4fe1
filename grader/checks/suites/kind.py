"""`suite`: a course's own unittest or pytest files, run in the sandbox beside the work."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.kind import Kind
from grader.checks.reference import Answered, Reference
from grader.checks.suites import layout
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.runner_scripts import default_visibility
from grader.checks.verdict import Verdict
from grader.languages.api import Build
from grader.languages.capabilities.testing import TestRunner
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import SuiteCheck
from grader.scheme.yaml_file import Key, Locations


class Suite(Kind[SuiteCheck, PlannedSuite]):
    capability = TestRunner

    def validate(self, at: Locations, key: Key) -> None:
        for test in layout.named_in(self.spec):
            if Path(test.file).is_absolute() or ".." in PurePosixPath(test.file).parts:
                cause = f"`{test.file}` is outside the scheme's folder"
                advice = "Put the scheme in the folder from which you would run the tests."
                raise at.error((*key, self.spec.key), cause, advice)
            if test.name and (at.path.parent / test.file).is_dir():
                cause = f"`{test.file}` is a folder, so no `::` can follow it"
                raise at.error((*key, self.spec.key), cause, "Name the file that has the test.")

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(test.file for test in layout.named_in(self.spec))

    def for_bundle(self, moved: Callable[[str], str]) -> SuiteCheck:
        return replace(self.spec, visibility="visible")

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedSuite]:
        from grader.checks.suites.hidden_tests import with_hidden_tests_apart
        from grader.checks.suites.planning import plan_suite

        context = reference.context
        visibility = default_visibility(self.paths, context.folder, self.spec.visibility)
        answered = plan_suite(
            PlannedSuite(spec=self.spec, limits=limits), reference, (*key, self.spec.key)
        )
        planned = replace(answered.check, spec=replace(self.spec, visibility=visibility))
        planned = with_hidden_tests_apart(planned, context)
        return answered._replace(check=replace(planned, spec=answered.check.spec))

    def run(self, check: PlannedSuite, build: Build, context: Context) -> Verdict:
        from grader.checks.suites.parts import run_in_parts

        return run_in_parts(check, build, context)

    def passed_parts(self, check: PlannedSuite, build: Build, context: Context) -> list[str]:
        return [test.id for test in self.run(check, build, context).tests if not test.failure]
