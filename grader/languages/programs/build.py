"""A program that the machine's tools have built, and the suites that any such work can have."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from posixpath import dirname, join

from msgspec.structs import replace

from grader.languages.api import USUAL, Assignment, Language, StartOptions, Submission
from grader.languages.capabilities.base import require
from grader.languages.capabilities.testing import FoundTests, PartFiles, SuiteRequest, TestRunner
from grader.languages.executable import Executable, Workspace, in_place
from grader.languages.programs import command_suites
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.outcomes import SuiteOutcome
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.sandbox import Sandbox

_EMPTY_MODULE = "handed_in.py"
"""Python's runner needs a module to mark, and the tests never import this one."""


class TestedFiles(TestRunner):
    """Work whose tests are in Python, or are a command of the course's."""

    def __init__(
        self, work: Workspace, assignment: Assignment, sandbox: Sandbox, python: Language
    ) -> None:
        self._workspace, self._assignment, self._sandbox = work, assignment, sandbox
        self._python = python
        self._commands = command_suites.CommandSuites(work, assignment, sandbox)

    @property
    def sources(self) -> Mapping[str, str]:
        return self._workspace.sources

    def find_tests(self, request: SuiteRequest) -> FoundTests:
        if not request.commands:
            return self._python_tests.find_tests(request)
        if self._assignment.language.has_python_tests(self._assignment.scheme):
            cause = "one scheme cannot have both tests in Python and a suite with `commands`"
            raise request.error(cause, "Give `commands` to each suite, or to none.")
        return self._commands.find_tests(request, request.commands)

    def run_tests(
        self,
        suite: FrozenSuite,
        limits: ResolvedLimits,
        options: StartOptions = USUAL,
        gives_up: bool = False,
    ) -> SuiteOutcome:
        if command_suites.is_command_suite(suite):
            return self._commands.run_tests(suite, limits, gives_up)
        return self._python_tests.run_tests(suite, limits, options, gives_up)

    def files_for_tests(
        self, suite: FrozenSuite, chosen: Sequence[str], limits: ResolvedLimits
    ) -> PartFiles:
        if command_suites.is_command_suite(suite):
            return super().files_for_tests(suite, chosen, limits)
        return self._python_tests.files_for_tests(suite, chosen, limits)

    def close(self) -> None:
        if "_python_tests" in vars(self):
            self._python_tests.close()

    @cached_property
    def _python_tests(self) -> TestRunner:
        """Builds an empty Python module, with the work beside it as data."""
        assignment, scheme = self._assignment, self._assignment.scheme
        work = in_place(self._workspace, scheme)
        module = join(dirname(scheme.file), _EMPTY_MODULE)
        own = {name: data for name, data in work.files.items() if name not in assignment.provided}
        # A module of the student's could take the place of one that the tests import.
        own = {name: data for name, data in own.items() if not self._python.is_code(name)}
        hand_in = (module, *(scheme.hand_in or work.sources))
        scheme = replace(scheme, file=module, hand_in=hand_in, sections={})
        assignment = dataclasses.replace(assignment, scheme=scheme, starter="", whole_program=False)
        submission = Submission("", {**own, module: b"pass\n"})
        return require(self._python.build(submission, assignment, self._sandbox), TestRunner)


class Program(Executable, TestedFiles):
    """Work that can also be run whole, by `argv`."""

    def __init__(
        self,
        argv: Sequence[str],
        work: Workspace,
        assignment: Assignment,
        sandbox: Sandbox,
        python: Language,
    ) -> None:
        Executable.__init__(self, argv, work, sandbox)
        TestedFiles.__init__(self, work, assignment, sandbox, python)
