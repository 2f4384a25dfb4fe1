"""What the source of tests, and of versions of the reference, says before any of it runs."""

import ast
import re
from collections.abc import Iterator, Mapping
from posixpath import basename

from grader.core.values.decoding import read_python
from grader.languages.capabilities.student_tests import Definition, Files, Unreadable
from grader.languages.python.loading.syntax import Unparsable, parse

_Function = ast.FunctionDef | ast.AsyncFunctionDef
# unittest's and pytest's own, and those of NumPy, mock, pytest-check and the like.
_ASSERTS = re.compile(r"_?(assert|fail|raises|warns|deprecated_call|check|expect|verify|should)")
_AROUND_TESTS = frozenset(["tearDown", "teardown_method", "teardown_function"])


def tree_of(data: bytes) -> ast.Module:
    try:
        return parse(read_python(data).text)
    except SyntaxError as error:
        raise Unreadable(error.msg, error.lineno or 1) from None
    except Unparsable as error:
        raise Unreadable(str(error), 1) from None


def definitions(data: bytes) -> list[Definition]:
    tree = without_docstrings(tree_of(data))
    found = list(_functions(tree, ""))
    own = {function.name for _, function in found}
    return [
        Definition(
            name,
            function.lineno,
            ast.dump(function),
            any(_asserts(node, own) for node in ast.walk(function)),
            _names_in(function) | _AROUND_TESTS,
        )
        for name, function in found
    ]


def _functions(owner: ast.AST, prefix: str) -> Iterator[tuple[str, _Function]]:
    for node in ast.iter_child_nodes(owner):
        if isinstance(node, _Function):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _functions(node, prefix)


def _asserts(node: ast.AST, own: set[str]) -> bool:
    """Returns True for an assertion that could fail. The file's `own` helpers are read apart."""
    match node:
        case ast.Assert(test=test):
            return bool(_names_in(test)) or (isinstance(test, ast.Constant) and not test.value)
        case ast.Raise(exc=ast.expr()):
            return True
        case ast.Call(func=ast.Attribute(attr="assertTrue"), args=[ast.Constant(value=True)]):
            return False
        case ast.Call(func=function):
            return any(map(_ASSERTS.match, _names_in(function) - own))
    return False


def _names_in(tree: ast.AST) -> frozenset[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name):
                names.add(name)
    return frozenset(names)


def without_docstrings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        has_docstring = isinstance(node, ast.Module | ast.ClassDef | _Function)
        if has_docstring and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            body = node.body  # type: ignore[attr-defined]
            body[:] = body[1:] or [ast.copy_location(ast.Pass(), body[0])]
    return tree


def names_imported(tests: Files, modules: Mapping[str, object]) -> dict[str, list[str]]:
    """Lists what the tests take with `from ... import`, by the module's path."""
    paths = {basename(path).removesuffix(".py"): path for path in modules}
    names: dict[str, list[str]] = {}
    for file, data in tests.items():
        try:
            statements = tree_of(data).body if file.endswith(".py") else []
        except Unreadable:
            continue
        for node in statements:
            if not isinstance(node, ast.ImportFrom) or not node.module:
                continue
            if path := paths.get(node.module.rpartition(".")[2]):
                taken = (alias.name for alias in node.names if alias.name != "*")
                names.setdefault(path, []).extend(taken)
    return names
