"""Follows names through staff's Python files and their imports."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.languages.pieces import Name, Piece, Reached
from grader.languages.python.analysis.dependencies import is_future_import
from grader.languages.python.analysis.literals import values_in_tables
from grader.languages.python.analysis.scopes import FUNCTIONS
from grader.languages.python.bundling.near_copies import parsed
from grader.languages.python.bundling.pieces import pieces_of
from grader.languages.python.notebooks.script import python_in
from grader.scheme.staff_code import staff_error


class Pruner:
    """Staff's Python files, which import from one another and from `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pieces: dict[Path, list[Piece]] = {}
        self._nodes: dict[Piece, ast.stmt] = {}

    def pieces(self, path: Path) -> list[Piece]:
        if path not in self._pieces:
            try:
                nodes = pieces_of(python_in(path.read_bytes()))
            except SyntaxError as error:
                raise staff_error(error, path, "reading it") from error
            self._pieces[path] = list(nodes)
            self._nodes |= nodes
        return self._pieces[path]

    def tests_in(self, path: Path) -> set[str]:
        """Names the tests that pytest would collect from a file, imported ones included."""
        names: set[str] = set()
        for piece in self.pieces(path):
            if piece.is_test:
                names |= piece.defines
            elif isinstance(self._nodes[piece], ast.ImportFrom):
                names |= {name for name in piece.defines if name.startswith(("test", "Test"))}
        return names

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
                    everything = "*" in piece.defines or is_future_import(self._nodes[piece])
                    if piece in found or everything:
                        kept.add(piece)
                        pending += [(path, used) for used in piece.uses]
                        pending += self._imported(path, piece, name, modules, reached)
                        nodes = ast.walk(self._nodes[piece])
                        attributes |= {n.attr for n in nodes if isinstance(n, ast.Attribute)}
            if not pending:
                members = ((module, name) for module in modules for name in attributes)
                pending = [
                    member for member in members if member not in seen and self.defining([member])
                ]
        return reached

    def _imported(
        self, path: Path, piece: Piece, wanted: str, modules: set[Path], reached: Reached
    ) -> Iterator[Name]:
        for module, level, member in _imports(self._nodes[piece]):
            homes = [path.parents[level - 1]] if level else [path.parent, self.folder]
            files = _module_files(homes, module)
            submodule = _module_files(homes, f"{module}.{member}")[len(files) :] if member else []
            if not files and not submodule:
                reached.libraries.add(module.partition(".")[0])
            yield from ((file, "") for file in (*files, *submodule))
            modules.update(submodule if member else files)
            if member and files and not submodule:
                yield files[-1], wanted if member == "*" else member

    def only_in_part(self, data: Piece, reached: Reached) -> bool:
        """Returns True if the data is one of several values, or is used only as in `CASES[:3]`."""
        name = min(data.defines, default="")
        beside = next(pieces for pieces in reached.pieces.values() if data in pieces)
        values = [
            piece
            for piece in beside
            if isinstance(self._nodes[piece], ast.Assign | ast.AnnAssign)
            and name in piece.defines - piece.uses
        ]
        if len(values) > 1:
            return True
        nodes = [node for piece in reached.all_pieces() for node in ast.walk(self._nodes[piece])]
        uses = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
        parts = [
            node.value
            for node in nodes
            if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice | ast.Constant)
        ]
        uses = [use for use in uses if use.id == name]
        return bool(uses) and all(use in parts for use in uses)

    def values_in_tables(self, piece: Piece) -> set[str | int | float]:
        return values_in_tables([self._nodes[piece]])

    def functions_copied_in(self, text: str, pieces: Iterable[Piece]) -> list[tuple[str, Piece]]:
        """Finds those of the pieces that are functions, and that the text has too, with names."""
        functions = [piece for piece in pieces if isinstance(self._nodes[piece], FUNCTIONS)]
        tree = parsed(text) if functions and "def " in text else None
        if tree is None:
            return []
        by_tree = {ast.dump(self._nodes[piece]): piece for piece in functions}
        theirs = [node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)]
        return [(node.name, piece) for node in theirs if (piece := by_tree.get(ast.dump(node)))]

    @staticmethod
    def is_bare_package(path: Path, source: str) -> bool:
        """Returns True for an `__init__.py` with nothing in it that a starter's would not have."""
        tree = parsed(source) if path.name == "__init__.py" else None
        code = *FUNCTIONS, ast.ClassDef, ast.Lambda, ast.Call
        return tree is not None and not any(isinstance(node, code) for node in ast.walk(tree))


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
        files = [file for path in paths for file in (path / "__init__.py", Path(f"{path}.py"))]
        if found := [file.resolve() for file in files if file.is_file()]:
            return found
    return []
