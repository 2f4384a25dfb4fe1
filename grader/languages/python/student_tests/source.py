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
_ASSERTS = re.compile(
    r"_?assert\w*|fail(If\w*|Unless\w*)?|raises|RaisesGroup|warns|deprecated_call|exit"
    r"|check|expect|verify|should"
)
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
    assertions = {*filter(_ASSERTS.fullmatch, _names_in(tree) - own), *_renamed_assertions(tree)}
    return [
        Definition(
            name,
            function.lineno,
            ast.dump(function),
            any(_asserts(node, assertions) for node in ast.walk(function)),
            _names_in(function) | _AROUND_TESTS,
        )
        for name, function in found
    ]


def names_defined(data: bytes) -> set[str]:
    try:
        return {name for name, _ in _functions(tree_of(data), "")}
    except Unreadable:
        return set()


def _functions(owner: ast.AST, prefix: str) -> Iterator[tuple[str, _Function]]:
    for node in ast.iter_child_nodes(owner):
        if isinstance(node, _Function):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _functions(node, prefix)


def _renamed_assertions(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.alias(name=name, asname=str(new)) | ast.Assign(
                [ast.Name(id=new) | ast.Attribute(attr=new)], ast.Attribute(attr=name)
            ) if _ASSERTS.fullmatch(name):
                yield new


def _asserts(node: ast.AST, assertions: set[str]) -> bool:
    """Returns True for an assertion that could fail. The file's own helpers are read apart."""
    match node:
        case ast.Assert(test=ast.Tuple(elts=[_, *_])):  # `assert (a == b, "why")` always holds.
            return False
        case ast.Assert(test=test):
            return bool(_names_in(test)) or (isinstance(test, ast.Constant) and not test.value)
        case ast.Raise(exc=ast.expr()):
            return True
        case ast.Call(func=ast.Attribute(attr="assertTrue"), args=[ast.Constant(value=True)]):
            return False
        case ast.Call(
            func=ast.Attribute(attr="assertEqual"), args=[ast.Constant(), ast.Constant()]
        ):
            return False
        case ast.Call(func=function):
            return not assertions.isdisjoint(_names_in(function))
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


def without_own_runs(text: str) -> str:
    """Disables the lines by which a file runs its own tests, where one failure would cost all."""
    try:
        statements = tree_of(text.encode()).body
    except Unreadable:
        return text
    uses = {node.name: _names_in(node) for node in statements if isinstance(node, _Function)}
    tests = {name for name in uses if name.startswith("test")}
    lines = text.split("\n")
    for node in statements:
        match node:
            case ast.Expr(ast.Call(ast.Name(name)), col_offset=0) if name in uses:
                is_run = name in tests or not tests.isdisjoint(uses[name])
            case ast.Expr(ast.Call(), col_offset=0):
                is_run = _names_in(node) >= {"exit", "main"}  # `sys.exit(pytest.main())`
            case _:
                is_run = False
        if is_run:
            lines[node.lineno - 1] = f"False and {lines[node.lineno - 1]}"
    return "\n".join(lines)


def names_imported(tests: Files, modules: Mapping[str, str]) -> dict[str, list[str]]:
    """Lists what the tests take with `from ... import`, by the module's path.

    `modules` leads to that path from each at which the module can be imported.
    """
    paths = {basename(alias).removesuffix(".py"): path for alias, path in modules.items()}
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
