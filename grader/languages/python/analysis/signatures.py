"""Reads a module's type hints. The module is not imported, since it may have top-level code."""

import ast
from collections.abc import Mapping
from functools import lru_cache

from grader.languages.python.analysis.scopes import ROUTINES
from grader.languages.signatures import ANY, Hints, Shape, Signatures, kinds_by_name

_MAX_DEPTH = 16
_KINDS = kinds_by_name(
    Whole="int",
    Double="float",
    Boolean="bool",
    String="str",
    BigDecimal="Decimal",
    List="list List Sequence Iterable Collection",
    Tuple="tuple Tuple",
    Set="set frozenset Set FrozenSet",
    Map="dict Dict Mapping",
    Option="Optional",
    Iterator="Iterator Generator",
    Function="Callable",
)


@lru_cache(maxsize=4)
def signatures_in(source: str) -> Signatures:
    body = ast.parse(source).body
    aliases = {name: value for node in body for name, value in _assigned(node)}
    functions = {
        node.name: Hints(
            tuple(
                (parameter.arg, _hinted(parameter.annotation, aliases))
                for parameter in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
            ),
            _hinted(node.returns, aliases),
        )
        for node in body
        if isinstance(node, ast.FunctionDef)
    }
    classes = frozenset(
        node.name
        for node in body
        if isinstance(node, ast.ClassDef)
        and not any(ast.unparse(base).endswith(("Error", "Exception")) for base in node.bases)
    )
    computed = ast.Lambda | ast.Call | ast.Name | ast.Attribute
    constants = frozenset(
        name for name, value in aliases.items() if not isinstance(value, computed)
    )
    defined = frozenset(node.name for node in body if isinstance(node, ROUTINES))
    return Signatures(functions, classes, constants, defined)


def _assigned(node: ast.stmt) -> list[tuple[str, ast.expr]]:
    """Lists what a statement assigns by `=`, with or without an annotation, or by `type`."""
    value = getattr(node, "value", None)
    named = getattr(node, "target", None), getattr(node, "name", None)
    targets = getattr(node, "targets", named)
    return [(target.id, value) for target in targets if isinstance(target, ast.Name) and value]


def _hinted(hint: ast.expr | None, aliases: Mapping[str, ast.expr], depth: int = 0) -> Shape:
    def inner(node: ast.expr) -> Shape:
        return _hinted(node, aliases, depth + 1)

    if hint is None or depth > _MAX_DEPTH:
        return ANY
    match hint:
        case ast.Constant(value=None):
            return Shape("Unit")
        case ast.Constant(value=str(text)):
            try:
                return inner(ast.parse(text, mode="eval").body)
            except SyntaxError:
                return ANY
        case ast.Name(id=name) if name in aliases:
            return inner(aliases[name])
        case ast.BinOp(left=left, right=right):
            return _either([inner(left), inner(right)])
    head = hint
    items: list[ast.expr] = []
    if isinstance(hint, ast.Subscript):
        head, items = hint.value, getattr(hint.slice, "elts", [hint.slice])
    name = ast.unparse(head).rpartition(".")[2]
    kind = _KINDS.get(name, "Any")
    if name == "Union":
        return _either([*map(inner, items)])
    if name == "Annotated" and items:
        return inner(items[0])
    if kind == "Tuple" and (len(items) < 2 or ast.unparse(items[-1]) == "..."):
        return Shape("List", tuple(map(inner, items[:1])), as_tuple=True)
    if kind == "Function":
        if not items or not isinstance(items[0], ast.List):
            return ANY
        items = [*items[0].elts, *items[1:]]
    return ANY if kind == "Any" else Shape(kind, tuple(map(inner, items)))


def _either(shapes: list[Shape]) -> Shape:
    present = [shape for shape in shapes if shape.kind != "Unit"]
    shape = present[0] if len(present) == 1 else ANY
    return Shape("Option", (shape,)) if len(present) < len(shapes) else shape
