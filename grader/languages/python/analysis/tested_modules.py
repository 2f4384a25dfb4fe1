"""Tells a solution's other modules from the tests' helpers, where both lie beside the reference."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from grader.languages.python.analysis.dependencies import Dependencies
from grader.languages.python.analysis.scopes import FUNCTIONS, IMPORTS, ROUTINES
from grader.languages.python.loading.local_imports import with_local_imports
from grader.languages.python.notebooks.script import python_in

_RUNNERS = frozenset({"unittest", "pytest", "hypothesis", "gradescope_utils"})
# A module that uses any of these is there to test others.
_TEST_TOOLS = _RUNNERS | {"importlib", "__import__", "runpy", "subprocess", "exec", "glob"}


def tested_modules(reference: Path, work: str, tests: Sequence[Path]) -> list[Path]:
    """Lists the modules beside the reference that are tested for their own sake.

    Each has a test that uses it, and uses nothing that could lead to the module `work`.
    """
    beside = _modules_beside(reference, work, tests)
    if not beside:
        return []
    shared = {work, "submission", *_TEST_TOOLS - _RUNNERS}
    for folder in {parent for test in tests for parent in test.parents[:2]}:
        shared |= _defined(_parsed(folder / "conftest.py"))
    found: dict[Path, None] = {}
    for test in tests:
        tree = _parsed(test)
        imports = list(_imports(tree))
        for module, files in beside.items():
            names = {name for name, parts in imports if module in parts}
            if not names or _is_helper(files, work, test):
                continue
            ways_in = {
                name for name, parts in imports if module not in parts and not _is_inert(parts)
            }
            if "*" in names:
                names.update(*(_defined(_parsed(file)) for file in files))
            if "*" in ways_in:
                others = {reference}.union(*beside.values()).difference(files)
                ways_in.update(*(_defined(_parsed(file)) for file in others))
            if _has_own_test(tree, names, shared | ways_in):
                found |= dict.fromkeys(files)
    return list(found)


def may_be_set_work(module: Path) -> bool:
    """Returns True if a module defines things, and has none of the tools with which one tests."""
    tree = _parsed(module)
    defines = any(isinstance(node, ROUTINES) for node in tree.body)
    return defines and not _words(tree) & _TEST_TOOLS


def _modules_beside(reference: Path, work: str, tests: Sequence[Path]) -> dict[str, list[Path]]:
    """Returns the files of each module or package there that holds no test."""
    found = {path.stem: [path] for path in sorted(reference.parent.glob("*.py"))}
    for path in sorted(reference.parent.glob("*/__init__.py")):
        found[path.parent.name] = sorted(path.parent.rglob("*.py"))
    return {
        name: files
        for name, files in found.items()
        if name not in (work, "conftest") and not {reference, *tests}.intersection(files)
    }


def _is_helper(files: list[Path], work: str, test: Path) -> bool:
    """Returns True if a module may be there to test the work, or to load it."""
    used = {module for path in files for module in with_local_imports(path)}
    words = _words(*map(_parsed, used))
    has_own_file = any(test.stem in (f"test_{file.stem}", f"{file.stem}_test") for file in files)
    return bool(words & _TEST_TOOLS) or (work in words and not has_own_file)


def _is_inert(parts: list[str]) -> bool:
    """Returns True if what is imported is a library's, and no means of running the work."""
    return parts[0] in _RUNNERS or parts[0] in sys.stdlib_module_names - _TEST_TOOLS


def _has_own_test(tree: ast.Module, names: set[str], ways_in: set[str]) -> bool:
    """Returns True if an assertion is about one of the names, in a test that ignores the work."""
    statements = [node for node in tree.body if not isinstance(node, IMPORTS)]
    definitions = Dependencies(statements, _bound, _words)
    for test, surroundings in _tests(tree):
        _, words = definitions.reach(_words(test, *surroundings))
        asserts = any(isinstance(node, ast.Assert) for node in ast.walk(test))
        asserts |= any(re.match("assert[A-Z]|raises$", word) for word in _words(test))
        if asserts and words & names and not words & ways_in:
            return True
    return False


def _tests(tree: ast.Module) -> Iterator[tuple[ast.stmt, list[ast.AST]]]:
    """Yields each test, with the bases and the other members of its class."""
    for node in tree.body:
        if _is_test(node):
            yield node, []
        elif isinstance(node, ast.ClassDef):
            shared = [*node.bases, *(member for member in node.body if not _is_test(member))]
            yield from ((member, list(shared)) for member in node.body if _is_test(member))


def _is_test(node: ast.stmt) -> bool:
    return isinstance(node, FUNCTIONS) and node.name.startswith("test")


def _imports(tree: ast.Module) -> Iterator[tuple[str, list[str]]]:
    """Yields each name that an import binds, with the parts of its dotted path."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            source = getattr(node, "module", None)
            for alias in node.names:
                parts = (f"{source}.{alias.name}" if source else alias.name).split(".")
                yield alias.asname or parts[-1], parts


def _defined(tree: ast.Module) -> set[str]:
    return {name for node in tree.body for name in _bound(node)}


def _bound(node: ast.stmt) -> set[str]:
    if isinstance(node, ROUTINES):
        return {node.name}
    names = (inner for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _words(*nodes: ast.AST) -> set[str]:
    """Lists the names in some code, and the words in its strings, which may name a file."""
    words: set[str] = set()
    for node in (inner for top in nodes for inner in ast.walk(top)):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.arg(arg=word):
                words.add(word)
            case (
                ast.Constant(value=str(text))
                | ast.alias(name=text)
                | ast.ImportFrom(module=str(text))
            ):
                words.update(re.findall(r"\w+", text))
    return words


def _parsed(path: Path) -> ast.Module:
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        return ast.parse(python_in(path.read_bytes()))
    return ast.Module([], [])
