"""What can be told about a course's tests without running them: where from, and on which file."""

import ast
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from grader.authoring.init.extract_examples import doctests_in
from grader.authoring.init.source import parse_file
from grader.core.errors import InputError
from grader.core.values.decoding import decode_text
from grader.languages.python.analysis.scopes import bound_names
from grader.languages.python.analysis.tested_modules import tested_modules
from grader.languages.python.suites import layout
from grader.languages.suites.targets import Test


@dataclass(frozen=True)
class CourseTests:
    root: Path
    """The folder from which they are run."""
    path: str
    """The file or folder that was given, from the root."""
    files: list[str]
    """Those that are named as tests, from the root."""
    imported: str
    """The file that they import, or else the reference's own name."""


def find_tests(path: Path, reference: Path, tree: ast.Module) -> CourseTests:
    if not path.exists():
        raise InputError("there is no such file or folder", "Check the path after --tests.", path)
    given, reference = path.resolve(), reference.resolve()
    root = _root(given if given.is_dir() else given.parent, reference)
    root = _with_settings(root, reference) or root
    named = given.relative_to(root).as_posix()
    files = [test.file for test in layout.expanded(Test(named), root)]
    if not files:
        advice = "A folder's tests are its test*.py and *_test.py. Name any other file in full."
        raise InputError("there is no test file in this folder", advice, path)
    # A conftest.py or a helper may do the importing for the tests.
    sources = [root / name for name in files]
    beside = {module for source in sources for module in source.parent.glob("*.py")} - {reference}
    # What the reference imports is another module's, which the tests may well import too.
    definitions = [node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]
    own = {name for node in definitions for name in bound_names(node)}
    imported = _imported(sources, own, reference) or _imported(
        sorted(beside.difference(sources)), own, reference, sure=True
    )
    return CourseTests(root, named, files, imported or reference.stem + reference.suffix.lower())


def module_imported_by(doctests: list[str], reference: Path) -> str:
    """Returns the file from which the doctests take the reference's names, if they import it."""
    modules = Counter(re.findall(r"^>>> (?:from|import) (\w+)", "\n".join(doctests), re.MULTILINE))
    for module, _ in modules.most_common():
        is_beside = (reference.parent / f"{module}.py").is_file() and module != reference.stem
        if not is_beside and (module == reference.stem or not _is_installed(module)):
            return f"{module}.py"
    return ""


def _root(folder: Path, reference: Path) -> Path:
    """Goes up out of packages and `tests` folders, but not out of the reference's own."""
    root = folder
    for ancestor in folder, *folder.parents:
        if reference.is_relative_to(ancestor):
            break
        is_inner = (ancestor / "__init__.py").is_file() or (
            ancestor.parent / "conftest.py"
        ).is_file()
        if is_inner or ancestor.name.lower() in ("test", "tests"):
            root = ancestor.parent
        elif ancestor == root and ancestor.parent.name.lower() not in ("test", "tests"):
            break
    return root


def _with_settings(root: Path, reference: Path) -> Path | None:
    """Finds the folder with pytest's settings, up to one above what holds the reference too."""
    shared = next((up for up in (root, *root.parents) if reference.is_relative_to(up)), root)
    folders = [up for up in (root, *root.parents) if up.is_relative_to(shared.parent)]
    return next((folder for folder in folders if layout.settings_in(folder)), None)


def students_files(tests: CourseTests, reference: Path, file: str) -> list[Path]:
    """Lists the files beside the reference that the tests seem to expect students to write."""
    sources = [tests.root / name for name in tests.files if name.endswith(".py")]
    modules = tested_modules(reference, Path(file).stem, sources)
    # A file of tests that the course's tests name, without importing it, is one that they run.
    texts = b" ".join(source.read_bytes() for source in sources)
    own_tests = [
        path
        for path in sorted(reference.parent.glob("*.py"))
        if layout.is_test_file(path.name) and path not in sources and path.name.encode() in texts
    ]
    return [*modules, *own_tests]


def _imported(sources: list[Path], own: set[str], reference: Path, sure: bool = False) -> str:
    """Finds the module from which the tests take most of the reference's names."""
    votes: Counter[str] = Counter()
    for source in sources:
        try:
            tree = _tree_of(source)
        except InputError:
            if sure:
                continue
            raise
        for module, names in _uses(tree):
            top, is_named = module.partition(".")[0], module.rpartition(".")[2] == reference.stem
            is_helper = not is_named and not names & own
            if is_named or top not in sys.stdlib_module_names:
                is_here = any((folder / f"{top}.py").is_file() for folder in source.parents[:2])
                if not is_helper or not (sure or is_here or _is_installed(top)):
                    votes[module] += 1 + 10 * len(names & own) + 5 * is_named
    return f"{votes.most_common(1)[0][0].replace('.', '/')}.py" if votes else ""


def _is_installed(name: str) -> bool:
    return name in sys.modules or find_spec(name) is not None


def _tree_of(source: Path) -> ast.Module:
    if source.suffix == ".py":
        return parse_file(source)
    # A text file of doctests.
    text = ast.Module([ast.Expr(ast.Constant(decode_text(source.read_bytes())))], [])
    body: list[ast.stmt] = []
    for example in doctests_in(text):
        try:
            body += ast.parse(example.source).body
        except SyntaxError:
            continue
    return ast.Module(body, [])


def _uses(tree: ast.Module) -> Iterator[tuple[str, set[str]]]:
    """Yields each module that may be the student's, with the names that are taken from it."""
    nodes = list(ast.walk(tree))
    attributes = [(ast.unparse(n.value), n.attr) for n in nodes if isinstance(n, ast.Attribute)]

    def read_from(name: str) -> set[str]:
        return {attribute for owner, attribute in attributes if owner == name}

    for node in nodes:
        match node:
            case ast.Import(names=aliases):
                yield from (
                    (alias.name, read_from(alias.asname or alias.name)) for alias in aliases
                )
            case ast.ImportFrom(module=str(module), names=aliases, level=0):
                names = {alias.name for alias in aliases}
                if "*" in names:
                    names = {used.id for used in nodes if isinstance(used, ast.Name)}
                yield module, names
                for alias in aliases:
                    if used := read_from(alias.asname or alias.name):
                        yield f"{module}.{alias.name}", used
            case ast.Call(func=callee, args=[ast.Constant(value=str(name)), *_]):
                loaders = ("import_module", "__import__", "run_module", "importorskip", "run_path")
                module = name.removesuffix(".py").replace("/", ".")
                is_name = all(map(str.isidentifier, module.split(".")))
                if is_name and ast.unparse(callee).endswith(loaders):
                    yield module, {attribute for _, attribute in attributes}
            case ast.List(elts=[_, ast.Constant(value=str(name)), *_]):  # A command to run.
                if name.endswith(".py") and name[:-3].isidentifier():
                    yield name[:-3], set()
