"""Running a course's tests, or a student's, beside the work."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from grader.core.errors import InputError
from grader.languages.api import USUAL, StartOptions
from grader.languages.capabilities.base import Capability
from grader.languages.suites.files import SuiteFiles
from grader.languages.suites.frozen import FrozenSuite, Visibility
from grader.languages.suites.outcomes import SuiteOutcome
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import Commands, DoctestsCheck, SuiteCheck

MEND = "Mend the tests or the reference."


class SuiteRequest(NamedTuple):
    """A check whose tests are to be found."""

    spec: SuiteCheck | DoctestsCheck
    limits: ResolvedLimits
    scheme_path: Path
    folder: Path
    """What the spec's paths are relative to."""
    error: Callable[[str, str], InputError]
    """Makes an error at the check's line of the scheme, from a cause and advice."""

    @property
    def commands(self) -> Commands | None:
        """Returns the course's own commands for running the tests, if it has any."""
        return self.spec.commands if isinstance(self.spec, SuiteCheck) else None


class FoundTests(NamedTuple):
    suite: FrozenSuite
    """Planning keeps those of its `tests` that the reference passes."""
    outcome: SuiteOutcome | None = None
    """The reference's, if finding the tests has run them just as marking will."""
    visibility: Visibility = "visible"
    """What the course's own files give to a test that has none."""
    warnings: tuple[str, ...] = ()
    advice: str = MEND
    """For staff, should the reference pass none of the tests."""


class PartFiles(NamedTuple):
    files: dict[str, bytes]
    other_test: str | None = None
    """A test that was not chosen, and could not be taken out of the files."""


class TestRunner(Capability):
    """Only `find_tests` and `run_tests` are required. The rest have safe defaults."""

    does = "run a course's own tests"

    @abstractmethod
    def find_tests(self, request: SuiteRequest) -> FoundTests:
        """Gathers a check's files, and lists their tests. It is asked of the reference only."""

    @abstractmethod
    def run_tests(
        self,
        suite: FrozenSuite,
        limits: ResolvedLimits,
        options: StartOptions = USUAL,
        gives_up: bool = False,
    ) -> SuiteOutcome:
        """Runs the suite's tests on this build, in the sandbox, with only the suite's files.

        `limits` are for each test, and `Progress` makes a hang cost just that one. With `gives_up`
        only the verdict matters, so the run may end at the first hang.

        A suite with no `tests` is unplanned, as a student's own is. Every test that its `targets`
        hold is then run, by the language's usual runner if `runner` is empty.
        """

    @classmethod
    def suite_files(cls) -> SuiteFiles:
        return SuiteFiles()

    def passed_tests(self, suite: FrozenSuite, limits: ResolvedLimits) -> set[str]:
        """Returns the tests that staff's own code passes, with no guard or repair."""
        return self.run_tests(suite, limits).passed

    def files_for_tests(
        self, suite: FrozenSuite, chosen: Sequence[str], limits: ResolvedLimits
    ) -> PartFiles:
        """Returns what the chosen tests need of the suite's files. It is asked of the reference.

        By default that is their own files alone, since a helper or data may hold hidden cases.
        """
        names = {test.partition("::")[0] for test in chosen}
        others = (t for t in suite.found if t not in chosen and t.partition("::")[0] in names)
        files = {name: data for name, data in suite.files.items() if name in names}
        return PartFiles(files, next(others, None))

    def hollow_sources(self, says_true: bool) -> Mapping[str, str] | None:
        """Returns `sources` with every function emptied, where there is no `Editor` to do that.

        With None, the suite is proved on the starter, or else on empty files.
        """
        return None

    def for_hidden_tests(self) -> Self:
        """Returns a build whose runs add nothing to the `repairs` or `flags` that students see."""
        return self


class DocstringTests(TestRunner):
    """`find_tests` also takes a `doctests` check."""

    does = "run the examples in a docstring"
