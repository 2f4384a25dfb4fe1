"""A suite that is run by a command of the course's, which writes its results as JUnit XML."""

import dataclasses
import os
import re
from contextlib import closing
from posixpath import basename

import msgspec

from grader.core.errors import GraderError
from grader.core.results.model import Failure
from grader.core.values.decoding import decode_text
from grader.core.values.text import printable
from grader.languages.api import Assignment, NothingToMark
from grader.languages.capabilities.testing import FoundTests, SuiteRequest
from grader.languages.executable import Workspace, in_place
from grader.languages.programs.junit_xml import ReportedTest, read_report
from grader.languages.programs.shell import (
    NOT_FOUND,
    built,
    refuse_missing_tool,
    shell_launch,
    without_compiled_files,
)
from grader.languages.suites.course_files import course_files
from grader.languages.suites.frozen import FrozenSuite, PlannedTest
from grader.languages.suites.outcomes import SuiteOutcome, TestOutcome, stopped_failure
from grader.languages.suites.progress import Progress
from grader.languages.suites.targets import named_in
from grader.languages.tracebacks import error_variant
from grader.sandbox import scratch
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import Commands
from grader.scheme.hand_in import is_handed_in

REPORT, ONE_TEST = "JUNIT_XML", "TEST_NAME"
"""The variables that tell the command where to write, and which single test to run."""
_RUNNER = "commands "
"""Starts `FrozenSuite.runner`, and the commands follow as JSON."""
# The work shares a process with most runners, so only its source can show that it writes a report.
_MEDDLES = re.compile(rf"{REPORT}|<testcase|<testsuite|gtest_output|/proc/self/(cmdline|environ)")


def is_command_suite(suite: FrozenSuite) -> bool:
    return suite.runner.startswith(_RUNNER)


class CommandSuites:
    """Runs the suites that have `commands`, on one build."""

    def __init__(self, work: Workspace, assignment: Assignment, sandbox: Sandbox) -> None:
        self._work, self._assignment, self._sandbox = work, assignment, sandbox
        self._last_built: tuple[object, Workspace] | None = None

    def find_tests(self, request: SuiteRequest, commands: Commands) -> FoundTests:
        if any(target.name for target in named_in(request.spec)):
            advice = "Name whole files, and choose the tests in `run`."
            raise request.error("a suite with `commands` cannot have `::`", advice)
        files = course_files(request, self._assignment)
        if not files:
            raise request.error("it has no file of the course's", "Name the tests' files.")
        suite = FrozenSuite(_RUNNER + msgspec.json.encode(commands).decode(), tuple(files), files)
        try:
            reported, seconds = self._run(self._built(suite, commands), commands, request.limits)
        except Stopped as stopped:
            cause = f"with the reference, the tests' command {stopped.what_happened}"
            advice = f"It must write JUnit XML to the file `${REPORT}`. {stopped.printed}"
            raise request.error(cause, printable(advice.strip(), 1000)) from None
        outcomes = _outcomes(suite, reported, seconds)
        titles = {_id_of(suite, test): _runner_name(test) for test in reported}
        tests = tuple(PlannedTest(test, title) for test, title in titles.items())
        warnings = []
        if request.spec.partial and ONE_TEST not in commands.run:
            warnings.append(
                f"In `{request.spec.id}`, a crash or a hang costs every test. To make it cost one, "
                f"have `run` run only the test in `${ONE_TEST}` when that is set."
            )
        suite = msgspec.structs.replace(suite, tests=tests)
        return FoundTests(suite, SuiteOutcome(outcomes), warnings=tuple(warnings))

    def run_tests(self, suite: FrozenSuite, limits: ResolvedLimits, gives_up: bool) -> SuiteOutcome:
        commands = msgspec.json.decode(suite.runner.removeprefix(_RUNNER), type=Commands)
        for name, text in self._work.sources.items():
            if found := _MEDDLES.search(text):
                return SuiteOutcome({}, tampering=f"has `{found[0]}` in {name}")
        try:
            work = self._built(suite, commands)
        except NothingToMark as error:
            places = (error.place,) if error.place else ()
            failure = Failure(
                "exception",
                printable(str(error), 1000),
                places=places,
                error_type="CompileError",
                mistake=printable(error.mistake, 1000),
            )
            return SuiteOutcome({test.id: TestOutcome(failure) for test in suite.tests})
        try:
            return SuiteOutcome(_outcomes(suite, *self._run(work, commands, limits)))
        except Stopped as stopped:
            if ONE_TEST in commands.run and not gives_up:
                return self._one_at_a_time(suite, work, commands, limits)
            lost = TestOutcome(stopped_failure(stopped))
            return SuiteOutcome({test.id: lost for test in suite.tests})

    def _one_at_a_time(
        self, suite: FrozenSuite, work: Workspace, commands: Commands, limits: ResolvedLimits
    ) -> SuiteOutcome:
        progress = Progress[TestOutcome](suite, limits)
        names = {test.id: test.title for test in suite.tests}

        def run_pending() -> None:
            for test in progress.pending():
                own = dataclasses.replace(limits, seconds=progress.allowance())
                progress.start(test)
                outcomes = _outcomes(suite, *self._run(work, commands, own, names[test]))
                if test not in outcomes:
                    raise Stopped("ended the run of the tests")
                progress.end(test, outcomes[test])

        progress.run(run_pending)
        return progress.outcome()

    def _built(self, suite: FrozenSuite, commands: Commands) -> Workspace:
        """Lays the tests beside the work, and runs the suite's `build`."""
        key = suite.runner, suite.files
        if not self._last_built or self._last_built[0] != key:
            scheme, provided = self._assignment.scheme, self._assignment.provided
            work = without_compiled_files(in_place(self._work, scheme), provided)
            # Any other file of the student's, such as a GNUmakefile, could replace the tests.
            files = {
                name: data
                for name, data in work.files.items()
                if name in work.sources or name in provided or is_handed_in(name, scheme)
            }
            work = work._replace(files=files | suite.files)
            self._last_built = key, built(work, commands, self._sandbox)
        return self._last_built[1]

    def _run(
        self, work: Workspace, commands: Commands, limits: ResolvedLimits, only: str = ""
    ) -> tuple[list[ReportedTest], float]:
        """Returns the report and the CPU time. Raises `Stopped` if there is no report."""
        # No file that was handed in or built can have this name.
        report = f"report-{os.urandom(8).hex()}.xml"
        launch = shell_launch(commands.run, commands, work.files)
        environment = {**launch.environment, REPORT: report, ONE_TEST: only}
        launch = dataclasses.replace(launch, environment=environment)
        output, errors = bytearray(), bytearray()
        with closing(self._sandbox.start(launch, limits)) as process:
            process.type_in(b"")
            status = process.read_to_exit(output, errors)
            seconds, after = process.cpu_seconds(), scratch.contents(process.folder)
        said = decode_text(bytes(errors[-1000:]))
        if status == NOT_FOUND:
            refuse_missing_tool(said, commands.run)
        reported = [
            test
            for name, data in after.items()
            if basename(name) == report
            for test in read_report(data)
        ]
        if not reported:
            raise Stopped(
                f"ended with exit status {status} before the tests were over", printed=said
            )
        if status and all(test.problem is None for test in reported):
            raise GraderError(
                f"The tests' command failed with exit status {status}, though its report has no "
                "failure. A marker must read the work and set the mark."
            )
        return reported, seconds


def _runner_name(test: ReportedTest) -> str:
    return ".".join(filter(None, [test.group, test.name]))


def _id_of(suite: FrozenSuite, test: ReportedTest) -> str:
    """Files each test under the suite's first file, since few reports say where a test is."""
    return "::".join(filter(None, [suite.targets[0], test.group, test.name]))


def _outcomes(
    suite: FrozenSuite, reported: list[ReportedTest], seconds: float
) -> dict[str, TestOutcome]:
    """Gives each test the time of the whole run, which is what the limit applies to."""
    outcomes: dict[str, TestOutcome] = {}
    for test in reported:
        failure = None
        if test.problem is not None:
            detail = printable(test.problem, 1000)
            mistake = error_variant("", detail)
            failure = Failure("test", "This test failed.", raised=detail, mistake=mistake)
        # Of two tests with one name, both must pass.
        if failure or _id_of(suite, test) not in outcomes:
            outcomes[_id_of(suite, test)] = TestOutcome(failure, seconds)
    return outcomes
