"""Which of a student's files each `import` means, and where they lie in the worker's folder.

A name is looked for as it is at home: beside the file that is marked, then in the folders above it,
as from a project's root, and then in any other, as with `src/` or `sys.path.append`. Only the first
of those can hide a library.
"""

import ast
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import FrozenImporter, PathFinder
from posixpath import basename, dirname, join

from grader.languages.graph import reachable
from grader.languages.python.analysis.effects import handled_imports
from grader.languages.python.analysis.scopes import IMPORTS, ROUTINES, walk_statements
from grader.languages.python.loading.discovery import is_code, stem_of
from grader.languages.python.loading.module import Module
from grader.sandbox.interpreter import site_folders
from grader.scheme.project import home_of

_BY_STRING = re.compile(r"(?:import_module|__import__)\(\s*['\"]([\w.]+)['\"]")
_FINDS_FILES_ITSELF = re.compile(
    r"get_ipython|importlib|__import__|pkgutil|runpy|exec\(|open\(.*\.py\b"
)
_STARTS_PYTHON = re.compile(
    r"multiprocessing|ProcessPool|joblib|subprocess|\bos\.(system|popen|exec|fork)"
)
_READS_ITSELF = re.compile(r"__file__|inspect|doctest")
_QUOTED_SOURCE = re.compile(r"""['"/\\]([\w-]+\.py)['"]""")
_NEEDS_PACKAGE = re.compile(r"importlib(\.| import )resources|pkgutil|__package__")
_UNNAMED_PACKAGE = "submission"


@dataclass
class Layout:
    """A submission as a worker gets it."""

    main: str
    modules: dict[str, Module] = field(default_factory=dict)
    """By the name under which each is imported."""
    namespaces: dict[str, str] = field(default_factory=dict)
    """The packages that have no `__init__.py`, with their folders."""
    preload: list[str] = field(default_factory=list)
    """Those that only a function imports. A top level cannot be repaired during a call."""
    files: dict[str, bytes] = field(default_factory=dict)
    """What is written into the worker's folder."""
    folders: list[str] = field(default_factory=list)
    """Added to its `sys.path`."""
    provided: set[str] = field(default_factory=set)
    handed_in: Mapping[str, bytes] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict)
    """The path of each module in what was handed in."""


class Importer:
    """Follows imports from the file to mark. An unused draft is never read.

    `files` are by their paths in the submission, and `read` compiles one of them. `package` is
    the one that the scheme puts the file in, if any.
    """

    def __init__(
        self,
        files: Mapping[str, bytes],
        main_file: str,
        read: Callable[[str], Module],
        package: str = "",
    ) -> None:
        self._files, self._read, self._package = files, read, package
        self.found: dict[str, str] = {}
        """The file of each module."""
        self.namespaces: dict[str, str] = {}
        self.needed: set[str] = set()
        """Those that marking may import, unlike one that only `if __name__ == "__main__":` does."""
        self.in_functions: list[str] = []
        self.home = home_of(main_file)
        self._pending: list[str] = []
        self._texts: list[str] = []
        self._sources: dict[tuple[str, str], str] = {}
        self._folders: dict[tuple[str, str], str] = {}
        self._parents: dict[str, set[str]] = {}
        self._index()

    def follow(self, main_file: str, name: str, also: Iterable[str] = ()) -> str:
        """Finds every module that the file leads to. Returns the name that it runs under.

        Those in `also` are loaded after it, whether or not it imports them.
        """
        name = ".".join([*self._enclosing_packages(main_file), name])
        self._add(name, main_file)
        needs: dict[str, list[str]] = {}
        deferred = [(name, list(filter(self._import, also)))]
        for importer in self._pending:
            module = self._read(self.found[importer])
            self._texts.append(module.text)
            is_package = basename(self.found[importer]) == "__init__.py"
            package = importer if is_package else importer.rpartition(".")[0]
            needs[importer] = [importer.rpartition(".")[0]]
            for statement, top in _import_statements(module):
                imported = list(filter(self._import, self._names_in(statement, package)))
                if module.top_level.may_run(statement, top):
                    needs[importer] += imported
                    is_late = imported and isinstance(top, ROUTINES)
                    if is_late and statement not in handled_imports(top):
                        deferred.append((importer, imported))
            needs[importer] += filter(self._import, _BY_STRING.findall(module.text))
        needs |= {namespace: [namespace.rpartition(".")[0]] for namespace in self.namespaces}
        self.needed = set(reachable([name], lambda needed: needs.get(needed, ())))
        self.in_functions = [n for by, names in deferred if by in self.needed for n in names]
        return name

    def _index(self) -> None:
        # A file's true name wins over one that has to be guessed, as from `util (1).py`.
        code = sorted(filter(is_code, self._files), key=lambda f: (not f.endswith(".py"), f))
        exact = [(file, basename(file)[:-3]) for file in code if file.endswith(".py")]
        for file, name in (*exact, *((file, stem_of(file)) for file in code)):
            folder, name = dirname(file), _as_python_reads(name)
            self._sources.setdefault((folder, name), file)
            self._parents.setdefault(name, set()).add(folder)
            while folder:
                folder, name, inner = dirname(folder), _as_python_reads(basename(folder)), folder
                self._folders[folder, name] = inner
                self._parents.setdefault(name, set()).add(folder)

    def _enclosing_packages(self, main_file: str) -> list[str]:
        """Names the packages round the file, if its relative imports need any."""
        statements = _import_statements(self._read(main_file))
        levels = max((getattr(statement, "level", 0) for statement, _ in statements), default=0)
        if self._package and _NEEDS_PACKAGE.search(self._read(main_file).text):
            levels = max(levels, 1)
        if basename(main_file) == "__init__.py":
            levels -= 1
        if levels < 1:
            return []
        folders: list[str] = []
        folder = self.home
        while folder and (len(folders) < levels or (folder, "__init__") in self._sources):
            folders.append(folder)
            folder = dirname(folder)
        if len(folders) < levels and ("", "__init__") in self._sources:
            folders.append("")  # What was handed in is the inside of the package.
        names: list[str] = []
        for folder in reversed(folders):
            names.append(_as_python_reads(basename(folder)).replace(".", "_") or _UNNAMED_PACKAGE)
            self._add_package(".".join(names), folder)
        return names

    def _names_in(self, statement: ast.Import | ast.ImportFrom, package: str) -> Iterator[str]:
        """Yields the full name of all that the statement may import."""
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
            return
        parts = package.split(".") if package else []
        if statement.level > len(parts):
            return
        parts = parts[: len(parts) - statement.level + 1] if statement.level else []
        yield (base := ".".join([*parts, *filter(None, [statement.module])]))
        for alias in statement.names:
            if alias.name != "*":
                yield f"{base}.{alias.name}"
            elif base in self.found:  # `__all__` may name submodules.
                quoted = re.findall(r"['\"](\w+)['\"]", self._read(self.found[base]).text)
                yield from (f"{base}.{name}" for name in quoted)

    def _import(self, name: str) -> bool:
        """Finds a module and its packages. Returns True if the module is the submission's."""
        if name in self.found or name in self.namespaces:
            return True
        package, _, last = name.rpartition(".")
        if not package:
            return self._import_top_level(name)
        if not self._import(package):
            return False
        if package in self.namespaces:
            return self._look_in(self.namespaces[package], last, name)
        folder, _, file = self.found[package].rpartition("/")
        return file == "__init__.py" and self._look_in(folder, last, name)

    def _import_top_level(self, name: str) -> bool:
        parents = self._parents.get(name)
        if not parents and name == self._package and not is_library(name):
            self._add_package(name, self.home)  # Only what is inside it was handed in.
            return True
        if not parents or name in sys.builtin_module_names or FrozenImporter.find_spec(name):
            return False
        if is_library(name):
            return self._look_in(self.home, name, name, bare_folder=False)

        def remoteness(folder: str) -> tuple[bool, bool, bool, int, str]:
            is_above = f"{self.home}/".startswith(f"{folder}/".lstrip("/"))
            named = re.compile(rf"['\"/\\]{re.escape(basename(folder))}['\"/\\]")
            is_on_path = bool(folder) and any(map(named.search, self._texts))
            depth = -len(folder) if is_above else folder.count("/")
            return folder != self.home, not is_on_path, not is_above, depth, folder

        folders = sorted(parents, key=remoteness)
        # As in Python, a bare folder is a package only if there is no module of that name.
        return any(self._look_in(folder, name, name, bare_folder=False) for folder in folders) or (
            self._look_in(folders[0], name, name)
        )

    def _look_in(self, folder: str, last: str, name: str, bare_folder: bool = True) -> bool:
        inner = self._folders.get((folder, last))
        if inner and (inner, "__init__") in self._sources:
            self._add_package(name, inner)
        elif file := self._sources.get((folder, last)):
            self._add(name, file)
        elif inner and bare_folder:
            self._add_package(name, inner)
        else:
            return False
        return True

    def _add_package(self, name: str, folder: str) -> None:
        if file := self._sources.get((folder, "__init__")):
            self._add(name, file)
        else:
            self.namespaces[name] = folder

    def _add(self, name: str, file: str) -> None:
        self.found[name] = file
        self._pending.append(name)

    def root(self) -> str:
        """Finds the folder that becomes the worker's: the lowest that holds all that is used."""
        text = "\n".join(self._texts)
        used = [*map(dirname, self.found.values()), *self.namespaces.values()]
        if "__file__" in text:  # Data may be found from there, as in `parent.parent / "data"`.
            data = (file for file in self._files if not is_code(file) and basename(file) in text)
            beside = {basename(file) for file in self._files if is_inside(file, self.home)}
            used += [dirname(file) for file in data if basename(file) not in beside]
        root = self.home
        while not all(is_inside(f"{folder}/", root) for folder in used):
            root = dirname(root)
        return root

    def files_under(self, root: str) -> tuple[dict[str, bytes], list[str]]:
        """Returns the files for the worker's folder, and the folders to import from in it.

        Writing a file costs each worker time, so source is left out unless it may be opened.
        """
        text = "\n".join(self._texts)
        finds_files = bool(_FINDS_FILES_ITSELF.search(text)) or may_start_python(text)
        opened = set(self.found.values()) if _READS_ITSELF.search(text) else set()
        quoted = set(_QUOTED_SOURCE.findall(text))
        opened.update(file for file in self._files if basename(file) in quoted)
        files = {}
        # The program runs from its own folder, so what lies beside it is also put at the top.
        for folder in dict.fromkeys([root, self.home]):
            for file, data in self._files.items():
                is_wanted = not is_code(file) or file in opened or finds_files
                if is_wanted and is_inside(file, folder) and basename(file) != "conftest.py":
                    files[_as_written(relative(file, folder), text)] = data
        folders = {dirname(file) for file in files}
        while folders != (more := folders | set(map(dirname, folders))):
            folders = more
        files = {file: data for file, data in files.items() if file not in folders}
        return files, [relative(f"{self.home}/", root)] if finds_files else []


def may_start_python(source: str) -> bool:
    """Returns True if another Python may need to import the work, from files."""
    return bool(_STARTS_PYTHON.search(source))


def is_inside(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")


def relative(path: str, folder: str) -> str:
    return path.removeprefix(join(folder, "")).lstrip("/")


def _as_python_reads(name: str) -> str:
    return unicodedata.normalize("NFKC", name)


def _as_written(path: str, source: str) -> str:
    """Spells a file's accents as the source does. A Mac takes the two forms for one name."""
    if path.isascii():
        return path
    decomposed = (unicodedata.normalize("NFD", part) for part in path.split("/"))
    return "/".join(
        part if part in source else unicodedata.normalize("NFC", part) for part in decomposed
    )


@cache
def is_library(name: str) -> bool:
    return name in sys.stdlib_module_names or bool(PathFinder.find_spec(name, site_folders()))


def _import_statements(module: Module) -> Iterator[tuple[ast.Import | ast.ImportFrom, ast.stmt]]:
    """Yields each import, and the top-level statement that it is a part of."""
    for top in module.tree.body if "import" in module.text else ():
        yield from ((node, top) for node in walk_statements(top) if isinstance(node, IMPORTS))
