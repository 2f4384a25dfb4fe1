"""Follows what a check uses through the staff's files, so that only that need be shipped."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from grader.authoring.bundle.pruning import Piece, pieces_of, source_of
from grader.checks.kinds import kind_of
from grader.checks.suites.shared_files import suite_files
from grader.core.errors import InputError
from grader.notebooks.script import python_in
from grader.scheme.checks import Check
from grader.scheme.file import SchemeFile
from grader.scheme.staff_code import staff_error

Name = tuple[Path, str]
"""A top-level name of a file. The empty name is the file itself, with nothing in it."""


@dataclass
class Reached:
    pieces: dict[Path, set[Piece]] = field(default_factory=dict)
    libraries: set[str] = field(default_factory=set)
    undefined: set[str] = field(default_factory=set)
    """Built-in names, and the fixtures that grader supplies."""

    def all_pieces(self) -> set[Piece]:
        return set().union(*self.pieces.values())


class StaffCode:
    def __init__(self, source: SchemeFile) -> None:
        self.folder = source.folder.resolve()
        self._support = source.scheme.support
        self._suite_files = suite_files(source.scheme)
        self._pieces: dict[Path, list[Piece]] = {}

    def pieces(self, path: Path) -> list[Piece]:
        if path not in self._pieces:
            try:
                self._pieces[path] = pieces_of(python_in(path.read_bytes()))
            except SyntaxError as error:
                raise staff_error(error, path, "reading it") from error
        return self._pieces[path]

    def in_support(self, *names: str | None) -> list[Name]:
        path = (self.folder / str(self._support)).resolve()
        return [(path, name) for name in names if name and self._support]

    def tests(self, spec: Check) -> list[Name]:
        """Lists the test functions and methods that the check runs."""
        return [name for test in kind_of(spec).tests for name in self._tests_in(*test)]

    def suite_tests(self, spec: Check) -> list[Name]:
        """Lists those of a `suite`, whose file a `pytest` check may share."""
        targets = [
            test
            for test in self._suite_files.targets_of(spec, self.folder)
            if test.file.endswith(".py")
        ]
        return [name for test in targets for name in self._tests_in(*test)]

    def _tests_in(self, file: str, test: str) -> list[Name]:
        path, test = (self.folder / file).resolve(), test.partition("[")[0]
        names = {
            name
            for piece in self.pieces(path)
            for name in piece.defines
            if (f"{name}::".startswith(f"{test}::") if test else _is_collected(piece, name))
        }
        return [(path, name) for name in sorted(names or {test})]

    def roots(self, spec: Check) -> list[Name]:
        """Lists what running the check needs.

        Its inputs are frozen, so their source is left out.
        """
        tests = self.tests(spec)
        implicit = [
            (path, name)
            for path, _ in tests[:1]
            for piece in self.pieces(path)
            for name in piece.defines
            if piece.is_implicit
        ]
        return [*tests, *implicit, *self.in_support(kind_of(spec).support_names.get("validator"))]

    def defining(self, names: Iterable[Name]) -> set[Piece]:
        return {
            piece for path, name in names for piece in self.pieces(path) if name in piece.defines
        }

    def reach(self, roots: Iterable[Name]) -> Reached:
        reached, pending, seen = Reached(), list(roots), set()
        # Which names of an imported module are used is judged by the attributes that are read.
        modules: set[Path] = set()
        attributes: set[str] = set()
        while pending:
            path, name = wanted = pending.pop()
            if wanted not in seen:
                seen.add(wanted)
                kept = reached.pieces.setdefault(path, set())
                found = self.defining([wanted])
                if not found and name:
                    reached.undefined.add(name)
                for piece in self.pieces(path):
                    everything = "*" in piece.defines or _is_future(piece)
                    if piece in found or everything:
                        kept.add(piece)
                        pending += [(path, used) for used in piece.uses]
                        pending += self._imported(path, piece, name, modules, reached)
                        nodes = ast.walk(piece.node)
                        attributes |= {n.attr for n in nodes if isinstance(n, ast.Attribute)}
            if not pending:
                members = ((module, name) for module in modules for name in attributes)
                pending = [each for each in members if each not in seen and self.defining([each])]
        return reached

    def _imported(
        self, path: Path, piece: Piece, wanted: str, modules: set[Path], reached: Reached
    ) -> Iterator[Name]:
        for module, level, member in _imports(piece.node):
            homes = [path.parents[level - 1]] if level else [path.parent, self.folder]
            files = _module_files(homes, module)
            submodule = _module_files(homes, f"{module}.{member}")[len(files) :] if member else []
            if not files and not submodule:
                reached.libraries.add(module.partition(".")[0])
            yield from ((file, "") for file in (*files, *submodule))
            modules.update(submodule if member else files)
            if member and files and not submodule:
                yield files[-1], wanted if member == "*" else member

    def libraries_in(self, paths: Iterable[Path]) -> set[str]:
        """Lists the top-level modules that these files import by name, other than the course's."""
        names: list[Name] = []
        for path in (path for path in paths if path.suffix in (".py", ".ipynb")):
            with suppress(InputError):  # A starter need not be valid Python.
                names += [(path, name) for piece in self.pieces(path) for name in piece.defines]
        return self.reach(names).libraries

    def sources(self, reached: Reached) -> dict[Path, str]:
        return {
            path: source_of(piece for piece in self.pieces(path) if piece in kept)
            for path, kept in sorted(reached.pieces.items())
        }


def _is_collected(piece: Piece, name: str) -> bool:
    imported = isinstance(piece.node, ast.ImportFrom) and name.startswith(("test", "Test"))
    return piece.is_test or imported


def _is_future(piece: Piece) -> bool:
    return isinstance(piece.node, ast.ImportFrom) and piece.node.module == "__future__"


def _imports(root: ast.stmt) -> Iterator[tuple[str, int, str]]:
    for node in ast.walk(root):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module or "", node.level, alias.name) for alias in node.names)


def _module_files(homes: list[Path], module: str) -> list[Path]:
    """Lists the files that importing a module runs, outermost first."""
    parts = [part for part in module.split(".") if part]
    for home in homes:
        paths = [home.joinpath(*parts[:count]) for count in range(bool(parts), len(parts) + 1)]
        files = [file for each in paths for file in (each / "__init__.py", Path(f"{each}.py"))]
        if found := [file.resolve() for file in files if file.is_file()]:
            return found
    return []
