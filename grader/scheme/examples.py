"""Examples: calls, variables and other expressions. Reading one runs nothing."""

import ast
import builtins
import copy
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import Struct

MAX_LENGTH = 100_000
UNSTATED: Any = object()
_RAISES = re.compile(r"\)\s+raises\s+([^\W\d]\w*)\s*$")
_SPECIAL_FLOATS = re.compile(
    r"float\('[-+]?(inf|infinity|nan)'\)|(math\.)?(inf|nan)", re.IGNORECASE
)
_MAY_BE_DATA = (
    ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.List | ast.Tuple | ast.Dict | ast.Set
)
_NOT_FOR_DATA = ("open", "input", "eval", "exec", "__import__")


class ExampleError(ValueError):
    pass


class Expression(Struct, frozen=True):
    """A value that is not a literal, such as `date(2024, 1, 31)`. The reference works it out."""

    text: str


class Example(Struct, frozen=True):
    function: str
    args: list[Any]
    kwargs: dict[str, Any]
    expected: Any = UNSTATED
    raises: str | None = None
    is_variable: bool = False
    """`function` is then the variable's name, or any other expression."""

    @property
    def is_literal(self) -> bool:
        values = *self.args, *self.kwargs.values(), self.expected
        return not any(isinstance(value, Expression) for value in values)


def parse_example(text: str, is_built_in: Callable[[str], bool] = lambda name: False) -> Example:
    """Reads `f(1)`, `f(1) == 2`, `f(1) raises KeyError`, `total` or `table.shape == (3, 2)`."""
    if len(text) > MAX_LENGTH:
        raise ExampleError(f"it is longer than {MAX_LENGTH:,} characters")
    raises = _RAISES.search(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            source = text[: raises.start() + 1] if raises else text
            tree = ast.parse(source.strip(), mode="eval").body
        return _example(tree, raises[1] if raises else None, is_built_in)
    except SyntaxError as error:
        raise ExampleError(error.msg) from None
    except (RecursionError, MemoryError):
        raise ExampleError("it is nested too deeply") from None
    except ValueError as error:
        raise ExampleError(str(error)) from None


def _example(tree: ast.expr, raises: str | None, is_built_in: Callable[[str], bool]) -> Example:
    expected = True if isinstance(tree, ast.Compare) and not raises else UNSTATED
    match tree:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[answer]) if not raises:
            with suppress(ExampleError):
                tree, expected = left, _literal(copy.deepcopy(answer))
    text = ast.unparse(tree)
    match tree:
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords) if all(
            keyword.arg for keyword in keywords
        ) and not is_built_in(name):
            with suppress(ExampleError):
                kwargs = {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
                return Example(name, [_literal(arg) for arg in args], kwargs, expected, raises)
    if not names_read_by(text):
        raise ExampleError("it uses no function or variable")
    return Example(text, [], {}, expected, raises, is_variable=True)


def names_read_by(expression: str) -> set[str]:
    """Names the work's variables and functions in an example that `is_variable`."""
    if expression.isidentifier():
        return {expression}
    nodes = list(ast.walk(ast.parse(expression, mode="eval")))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    found = {node.id for node in names} - own
    return found - vars(builtins).keys() or found


class _SpecialFloats(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Call | ast.Name | ast.Attribute):
            text = ast.unparse(node)
            if _SPECIAL_FLOATS.fullmatch(text):
                return ast.Constant(float(re.sub(r"float|math\.|[()']", "", text.lower())))
            return node
        return self.generic_visit(node)


def _literal(node: ast.expr) -> Any:
    text = ast.unparse(node)
    is_data = isinstance(node, _MAY_BE_DATA) and not any(map(_reaches_out, ast.walk(node)))
    try:
        return ast.literal_eval(_SpecialFloats().visit(node))
    except (ValueError, TypeError, OverflowError):
        if is_data and any(isinstance(inner, ast.Name) for inner in ast.walk(node)):
            return Expression(text)
        raise ExampleError(f"`{text[:60]}` is not a literal value") from None


def _reaches_out(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in _NOT_FOR_DATA
