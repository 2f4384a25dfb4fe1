"""What can be said of a course's tests by reading their files."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from posixpath import basename, normpath
from typing import NamedTuple

from grader.core.values.decoding import decode_text
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.targets import Test, named_in
from grader.scheme.checks import Check


class Table(NamedTuple):
    """Some code beside the tests that has numbers or strings in it, and so may hold cases."""

    file: str
    text: str
    name: str = ""
    values: frozenset[str | int | float] = frozenset()
    """The items of its lists and the like, if it has a name that hidden tests use."""


class SuiteFiles:
    """Treats each file as a whole. A language that can parse its tests overrides what it likes."""

    sees_cases = False
    """Whether workers keep a journal of the tests' calls. If not, any shared file is secret."""

    def expanded(self, test: Test, folder: Path) -> list[Test]:
        """Lists the files of a folder that may have tests. Any other target stands for itself."""
        if not (folder / test.file).is_dir():
            return [test]
        paths = sorted(path for path in (folder / test.file).rglob("*") if path.is_file())
        return [Test(normpath(path.relative_to(folder).as_posix())) for path in paths]

    def targets_of(self, spec: Check, folder: Path) -> list[Test]:
        """Lists what the check may run, with a folder's test files in place of that folder."""
        tests = (test for named in named_in(spec) for test in self.expanded(named, folder))
        return list(dict.fromkeys(tests))

    def loaded_files(self, spec: Check, folder: Path) -> list[str]:
        """Lists the files that planning starts from. An edit to one makes the marks stale."""
        return list(dict.fromkeys(test.file for test in self.targets_of(spec, folder)))

    def code(self, suite: FrozenSuite) -> dict[str, str]:
        """Returns the text of the files that are run. Any other is data to the tests."""
        return {name: decode_text(suite.files[name]) for name in suite.test_files & {*suite.files}}

    def tests_in(self, file: str, data: bytes) -> list[str] | None:
        """Lists the ids of the tests that are written in a file. None means that it is unknown."""
        return None

    def is_used_by(self, file: str, task: str) -> bool:
        """Returns True if the text of the reference, the starter or the handout asks for a file."""
        return basename(file) in task

    def cut_down(
        self,
        suite: FrozenSuite,
        hidden: Sequence[FrozenSuite],
        kept_whole: Collection[str],
        keep_unused: bool = True,
    ) -> dict[str, bytes]:
        """Returns the suite's files, less what only the `hidden` suites use.

        Without `keep_unused`, comments and what no test is seen to use go too.
        """
        return suite.files

    def tables(self, suite: FrozenSuite, hidden: Sequence[FrozenSuite]) -> Iterator[Table]:
        """Yields whatever in the suite's `code` is not a test. It is needed with `sees_cases`."""
        return iter(())
