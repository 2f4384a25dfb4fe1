"""The form that each value takes in Scala.

The reference's type hints give it. Where the student has declared another type that can hold the
same value, such as `Vector` for `List` or `Long` for `Int`, theirs is used.
"""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat

from msgspec import Struct
from tree_sitter import Node

from grader.languages.scala.outline import code_in, text_of

_MAX_DEPTH = 8


class Shape(Struct, frozen=True, array_like=True):
    kind: str = "Any"
    parts: tuple["Shape", ...] = ()
    """What it holds. For a function, the parameters and then the result."""
    as_tuple: bool = False
    """The reference's sequence is a tuple, and not a list."""


ANY = Shape()


def _kinds(**names: str) -> dict[str, str]:
    return {name: kind for kind, spelt in names.items() for name in spelt.split()}


_FROM_PYTHON = _kinds(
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
_FROM_SCALA = _kinds(
    List="List Seq Iterable Traversable",
    Vector="Vector IndexedSeq",
    Tuple="Tuple2 Tuple3",
    Function="Function0 Function1 Function2",
    **{name: name for name in "Int Long BigInt Double Float BigDecimal Boolean Char".split()},
    **{name: name for name in "String Unit Option Array Set Map Iterator".split()},
)


@dataclass(frozen=True)
class Hints:
    parameters: tuple[tuple[str, Shape], ...] = ()
    result: Shape = ANY


@dataclass(frozen=True)
class Reference:
    functions: Mapping[str, Hints]
    classes: frozenset[str]
    constants: frozenset[str]


@lru_cache(maxsize=4)
def read_reference(source: str) -> Reference:
    """Parses the reference. It is not imported, since it may have top-level code."""
    body = ast.parse(source).body
    aliases = {name: value for node in body for name, value in _assigned(node)}
    functions = {
        node.name: Hints(
            tuple(
                (each.arg, _hinted(each.annotation, aliases))
                for each in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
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
    return Reference(functions, classes, constants)


def _assigned(node: ast.stmt) -> list[tuple[str, ast.expr]]:
    """Lists what a statement assigns by `=`, with or without an annotation, or by `type`."""
    value = getattr(node, "value", None)
    named = getattr(node, "target", None), getattr(node, "name", None)
    targets = getattr(node, "targets", named)
    return [(each.id, value) for each in targets if isinstance(each, ast.Name) and value]


def _hinted(hint: ast.expr | None, aliases: Mapping[str, ast.expr], depth: int = 0) -> Shape:
    def inner(node: ast.expr) -> Shape:
        return _hinted(node, aliases, depth + 1)

    if hint is None or depth > 2 * _MAX_DEPTH:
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
    kind = _FROM_PYTHON.get(name, "Any")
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
    present = [each for each in shapes if each.kind != "Unit"]
    shape = present[0] if len(present) == 1 else ANY
    return Shape("Option", (shape,)) if len(present) < len(shapes) else shape


def declared(node: Node | None, aliases: Mapping[str, Node], depth: int = 0) -> Shape:
    """Reads the student's own type. `aliases` are what their `type` definitions stand for."""

    def each_of(nodes: list[Node]) -> tuple[Shape, ...]:
        return tuple(declared(each, aliases, depth + 1) for each in nodes[:23])

    if node is None or depth > _MAX_DEPTH:
        return ANY
    children = code_in(node)
    match node.type:
        case "lazy_parameter_type" | "annotated_type":
            return each_of(children[:1])[0]
        case "repeated_parameter_type":
            return Shape("List", each_of(children))
        case "tuple_type":
            parts = each_of(children)
            return parts[0] if len(parts) == 1 else Shape("Tuple", parts)
        case "function_type" if len(children) == 2:
            return Shape("Function", each_of([*_parameter_types(children[0]), children[1]]))
    head = node.child_by_field_name("type") if node.type == "generic_type" else node
    name = text_of(head).rpartition(".")[2]
    if name in aliases and aliases[name] != node:
        return declared(aliases[name], aliases, depth + 1)
    arguments = node.child_by_field_name("type_arguments")
    kind = _FROM_SCALA.get(name)
    return Shape(kind, each_of(code_in(arguments) if arguments else [])) if kind else ANY


def _parameter_types(node: Node) -> list[Node]:
    """Lists a function type's parameters: `(A, B) => C` has two, and `((A, B)) => C` has one."""
    types = code_in(node)
    bracketed = node.children and node.children[0].type == "tuple_type"
    return code_in(types[0]) if bracketed else types


def merged(hint: Shape, own: Shape) -> Shape:
    if own.kind == "Any":
        return hint
    if hint.kind == "Option" and own.kind != "Option":
        hint = hint.parts[0] if hint.parts else ANY
    same = len(hint.parts) == len(own.parts)
    hints = hint.parts if same else repeat(hint.parts[0] if len(hint.parts) == 1 else ANY)
    return Shape(own.kind, tuple(map(merged, hints, own.parts)), hint.as_tuple)
