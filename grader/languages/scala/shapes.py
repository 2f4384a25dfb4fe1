"""The form that each value takes in Scala.

The reference's type hints give it. Where the student has declared another type that can hold the
same value, such as `Vector` for `List` or `Long` for `Int`, theirs is used.
"""

from collections.abc import Mapping
from itertools import repeat

from tree_sitter import Node

from grader.languages.scala.outline import code_in, text_of
from grader.languages.signatures import ANY, Shape, kinds_by_name

_MAX_DEPTH = 8


_FROM_SCALA = kinds_by_name(
    List="List Seq Iterable Traversable",
    Vector="Vector IndexedSeq",
    Tuple="Tuple2 Tuple3",
    Function="Function0 Function1 Function2",
    **{name: name for name in "Int Long BigInt Double Float BigDecimal Boolean Char".split()},
    **{name: name for name in "String Unit Option Array Set Map Iterator".split()},
)


def declared(node: Node | None, aliases: Mapping[str, Node], depth: int = 0) -> Shape:
    """Reads the student's own type. `aliases` are what their `type` definitions stand for."""

    def shapes_of(nodes: list[Node]) -> tuple[Shape, ...]:
        return tuple(declared(child, aliases, depth + 1) for child in nodes[:23])

    if node is None or depth > _MAX_DEPTH:
        return ANY
    children = code_in(node)
    match node.type:
        case "lazy_parameter_type" | "annotated_type":
            return shapes_of(children[:1])[0]
        case "repeated_parameter_type":
            return Shape("List", shapes_of(children))
        case "tuple_type":
            parts = shapes_of(children)
            return parts[0] if len(parts) == 1 else Shape("Tuple", parts)
        case "function_type" if len(children) == 2:
            return Shape("Function", shapes_of([*_parameter_types(children[0]), children[1]]))
    head = node.child_by_field_name("type") if node.type == "generic_type" else node
    name = text_of(head).rpartition(".")[2]
    if name in aliases and aliases[name] != node:
        return declared(aliases[name], aliases, depth + 1)
    arguments = node.child_by_field_name("type_arguments")
    kind = _FROM_SCALA.get(name)
    return Shape(kind, shapes_of(code_in(arguments) if arguments else [])) if kind else ANY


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
