"""Keeps both sides of `assertTrue(a == b)`, of which unittest says only "False is not true".

A test is given code that binds them to local variables, so nothing is worked out twice.
"""

import ast
import inspect
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cache
from types import CodeType, FrameType, FunctionType

_ASSERTIONS = frozenset({"assertTrue", "assertFalse"})
_LEFT, _RIGHT, _EQUAL = "left@{}", "right@{}", "equal to@{}"
"""With the assertion's line, these name variables that no source could name."""


def keep_operands(test: object, course: Container[str]) -> None:
    """Recompiles a test from one of the course's files, if it has such an assertion."""
    function = inspect.unwrap(getattr(test, "__func__", test))  # type: ignore[arg-type]
    if not isinstance(function, FunctionType):
        return
    code = function.__code__
    if code.co_filename in course and _ASSERTIONS.intersection(code.co_names):
        function.__code__ = _recompiled(code.co_filename).get(code, code)


def operands_in(frame: FrameType, line: int) -> tuple[tuple[object, ...], bool]:
    """Returns what the assertion on this line compared, and whether they were to be equal."""
    names = frame.f_locals
    for right in _RIGHT, _EQUAL:
        if right.format(line) in names:
            return (names[_LEFT.format(line)], names[right.format(line)]), right == _EQUAL
    return (), False


@cache
def _recompiled(path: str) -> dict[CodeType, CodeType]:
    """Gives each function's new code by its old. A file that has changed since matches nothing."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError), open(path, "rb") as file:
        tree = ast.parse(file.read())
        plain = compile(tree, path, "exec", dont_inherit=True)
        tree = ast.fix_missing_locations(_Binder().visit(tree))
        bound = compile(tree, path, "exec", dont_inherit=True)
        return dict(zip(_codes(plain), _codes(bound), strict=True))
    return {}


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


class _Binder(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.stmt | list[ast.stmt]:
        match node.value:
            case ast.Call(
                func=ast.Attribute(attr=name), args=[ast.Compare(ops=[operator]) as compare, *_]
            ) if name in _ASSERTIONS:
                is_equality = name == "assertTrue" and isinstance(operator, ast.Eq)
                left = _LEFT.format(node.lineno)
                right = (_EQUAL if is_equality else _RIGHT).format(node.lineno)
                compare.left = _bound(left, compare.left)
                compare.comparators = [_bound(right, compare.comparators[0])]
                # The values must not outlive the assertion, since a test may see when they go.
                forget = ast.Delete([ast.Name(left, ast.Del()), ast.Name(right, ast.Del())])
                return [node, ast.copy_location(forget, node)]
        return node


def _bound(name: str, value: ast.expr) -> ast.expr:
    return ast.copy_location(ast.NamedExpr(ast.Name(name, ast.Store()), value), value)
