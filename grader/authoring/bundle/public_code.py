"""Follows what a check uses through the staff's files, so that only that need be shipped."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from grader.checks.kinds import kind_of
from grader.checks.suites.shared_files import suite_files
from grader.core.errors import InputError
from grader.languages.pieces import Name, Reached
from grader.languages.registry import PYTHON
from grader.scheme.checks import Check
from grader.scheme.file import SchemeFile


class StaffCode:
    def __init__(self, source: SchemeFile) -> None:
        self.folder = source.folder.resolve()
        self._support = source.scheme.support
        self._suite_files = suite_files(source.scheme)
        self.pruner = PYTHON.pruner(self.folder)

    def in_support(self, *names: str | None) -> list[Name]:
        path = (self.folder / str(self._support)).resolve()
        return [(path, name) for name in names if name and self._support]

    def tests(self, spec: Check) -> list[Name]:
        """Lists the test functions and methods that the check runs."""
        return [name for test in kind_of(spec).tests for name in self._tests_in(*test)]

    def suite_tests(self, spec: Check) -> list[Name]:
        """Lists the tests of a `suite`, whose file a `pytest` check may share."""
        targets = [
            test
            for test in self._suite_files.targets_of(spec, self.folder)
            if test.file.endswith(".py")
        ]
        return [name for test in targets for name in self._tests_in(*test)]

    def _tests_in(self, file: str, test: str) -> list[Name]:
        path, test = (self.folder / file).resolve(), test.partition("[")[0]
        defined = (name for piece in self.pruner.pieces(path) for name in piece.defines)
        chosen = {name for name in defined if f"{name}::".startswith(f"{test}::")}
        names = chosen if test else self.pruner.tests_in(path)
        return [(path, name) for name in sorted(names or {test})]

    def roots(self, spec: Check) -> list[Name]:
        """Lists what running the check needs.

        Its inputs are frozen, so their source is left out.
        """
        tests = self.tests(spec)
        implicit = [
            (path, name)
            for path, _ in tests[:1]
            for piece in self.pruner.pieces(path)
            for name in piece.defines
            if piece.is_implicit
        ]
        return [*tests, *implicit, *self.in_support(kind_of(spec).support_names.get("validator"))]

    def libraries_in(self, paths: Iterable[Path]) -> set[str]:
        """Lists the top-level modules that these files import by name, other than the course's."""
        names: list[Name] = []
        for path in (path for path in paths if path.suffix in (".py", ".ipynb")):
            with suppress(InputError):  # A starter need not be valid Python.
                names += [
                    (path, name) for piece in self.pruner.pieces(path) for name in piece.defines
                ]
        return self.pruner.reach(names).libraries

    def sources(self, reached: Reached) -> dict[Path, str]:
        return {
            path: "".join(
                f"{piece.text}\n\n" for piece in self.pruner.pieces(path) if piece in kept
            )
            for path, kept in sorted(reached.pieces.items())
        }
