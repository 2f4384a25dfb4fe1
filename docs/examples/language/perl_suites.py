"""Perl with a `TestRunner`. A test is a `sub test_...` that dies if the work is wrong.

This shows the interface. A real runner must also guard its reports from the work beside it.
"""

import re
from collections.abc import Mapping
from contextlib import closing

from grader.core.results.model import Failure
from grader.core.values.decoding import decode_text
from grader.core.values.text import printable
from grader.languages.api import USUAL, Assignment, Build, Language, StartOptions, Submission
from grader.languages.capabilities.testing import FoundTests, SuiteRequest, TestRunner
from grader.languages.executable import Workspace, lay_out, tool_launch, tool_version
from grader.languages.suites.frozen import FrozenSuite, PlannedTest
from grader.languages.suites.outcomes import SuiteOutcome, TestOutcome
from grader.languages.suites.progress import Progress
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.sandbox import Sandbox

# For each id that it reads, this runs the test and writes a line: `ok`, or why the test died.
DRIVER = r"""
open my $reply, ">&", STDOUT; open STDOUT, ">&", STDERR;
do "./$ARGV[0]";
while (my ($file, $name) = <STDIN> =~ /(.*)::(.*)/) {
    do "./$file";
    syswrite $reply, (eval { &$name; "ok" } || "died: $@" =~ s/\s+/ /gr) . "\n";
}
"""


class PerlBuild(TestRunner):
    language = "Perl"

    def __init__(self, work: Workspace, sandbox: Sandbox) -> None:
        self._work, self._sandbox = work, sandbox

    @property
    def sources(self) -> Mapping[str, str]:
        return self._work.sources

    def find_tests(self, request: SuiteRequest) -> FoundTests:
        targets = self.suite_files().targets_of(request.spec, request.folder)
        files = {test.file: (request.folder / test.file).read_bytes() for test in targets}
        files |= {helper.name: helper.read_bytes() for helper in request.folder.glob("*.pm")}
        suite = FrozenSuite("perl", tuple(map(str, targets)), files)
        tests = tuple(map(PlannedTest, tests_in(suite)))
        return FoundTests(FrozenSuite("perl", suite.targets, files, tests))

    def run_tests(
        self,
        suite: FrozenSuite,
        limits: ResolvedLimits,
        options: StartOptions = USUAL,
        gives_up: bool = False,
    ) -> SuiteOutcome:
        progress = Progress[TestOutcome](suite, limits, gives_up)
        progress.tests = progress.tests or tests_in(suite)
        files = {**self._work.files, **suite.files}
        launch = tool_launch(["perl", "-e", DRIVER, self._work.main], files)

        def run_process() -> None:
            with closing(self._sandbox.start(launch, limits)) as process:
                for test in progress.pending():
                    process.allow(progress.allowance())
                    progress.start(test)
                    process.send(test.encode())
                    reply = printable(decode_text(process.receive()).strip(), 1000)
                    failure = None if reply == "ok" else Failure("test", reply, mistake=reply)
                    progress.end(test, TestOutcome(failure, process.cpu_seconds()))

        progress.run(run_process)
        return progress.outcome()


def tests_in(suite: FrozenSuite) -> list[str]:
    return [
        f"{file}::{name}"
        for file, data in suite.files.items()
        for name in re.findall(r"\bsub (test_\w+)", decode_text(data))
        if file in suite.targets or f"{file}::{name}" in suite.targets
    ]


class Perl(Language):
    name = "Perl"
    suffixes = (".pl",)

    @property
    def build_type(self) -> type[Build]:
        return PerlBuild

    def version(self) -> str:
        return tool_version("perl", "-e", "print $^V")

    def build(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Build:
        return PerlBuild(lay_out(submission, assignment, self), sandbox)
