"""Runs a suite on the reference under observation, to learn which files it needs."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from grader.core.values.text import printable
from grader.languages.capabilities.testing import SuiteRequest
from grader.languages.python.build import PythonBuild
from grader.languages.python.suites.course_files import CourseFiles
from grader.languages.python.suites.judging import MAY_EQUAL_ALL
from grader.languages.python.suites.running import SuiteRunner, WorkerReports
from grader.languages.python.suites.workspace import Workspace
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.targets import Test
from grader.sandbox.channel import ResolvedLimits

SLOWDOWN = 3
"""How many times its limit a test may take while it is observed."""


def for_survey(limits: ResolvedLimits) -> ResolvedLimits:
    seconds = SLOWDOWN * (limits.call_seconds or limits.seconds)
    return dataclasses.replace(limits, seconds=seconds, call_seconds=None)


class Surveyor:
    def __init__(
        self, reference: PythonBuild, request: SuiteRequest, targets: Sequence[Test] = ()
    ) -> None:
        self.request, self.assignment = request, reference.assignment
        self.course = CourseFiles(request.spec, request.scheme_path, self.assignment, targets)
        self.workspace = Workspace(reference)

    def suite(self, runner: Literal["unittest", "pytest"]) -> FrozenSuite:
        targets = tuple(map(str, self.course.targets))
        return FrozenSuite(runner, targets, settings=self.course.settings)

    def survey(self, suite: FrozenSuite) -> WorkerReports:
        """Runs the tests under observation, with whichever of the course's files they ask for."""
        roomy = for_survey(self.request.limits)
        suite = replace(suite, files=self.course.files)
        watching = self._may_equal_all(suite)
        run = SuiteRunner(suite, self.workspace, roomy, watching, self.course.fetch).run()
        if not watching and self._may_equal_all(suite):  # In a helper that has just been fetched.
            return self.survey(suite)
        return self.survey(suite) if self.course.fetch_for_children(run.children_want) else run

    def _may_equal_all(self, suite: FrozenSuite) -> bool:
        texts = [*self.workspace.build.sources.values()]
        texts += [data.decode(errors="replace") for data in suite.files.values()]
        return any(map(MAY_EQUAL_ALL.search, texts))

    def without_written_files(self, suite: FrozenSuite, survey: WorkerReports) -> WorkerReports:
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
                raise self.request.error(printable(cause), advice)
        course.withhold(unneeded)
        return self.survey(suite)
