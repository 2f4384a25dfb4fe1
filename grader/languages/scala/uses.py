"""The names that a piece of Scala uses, leaving out those that it binds itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from grader.languages.scala.outline import (
    FUNCTION,
    VALUES,
    bound_by_pattern,
    code_in,
    defined_by,
    name_of,
    text_of,
)

Path = tuple[str, ...]
_BLOCKS = (
    "block",
    "indented_block",
    "template_body",
    "case_clause",
    "enum_body",
    "lambda_expression",
)
_NAMES = ("identifier", "operator_identifier")
_CREATES = ("instance_expression", "extends_clause")
_PARAMETERS = ("parameters", "class_parameters")


@dataclass(frozen=True)
class Use:
    kind: Literal["value", "type", "new", "member", "local"]
    """A `member` follows a dot on something that is not just a name."""
    path: Path
    node: Node
    imports: tuple[Node, ...]


def uses_in(root: Node, imports: tuple[Node, ...]) -> Iterator[Use]:
    pending = [(root, frozenset[str](), imports, False)]
    while pending:
        node, local, imports, creating = pending.pop()
        if node.type in ("type_identifier", "stable_type_identifier"):
            path = tuple(re.findall(r"\w+", text_of(node)))
            if path and path[0] not in local:
                yield Use("new" if creating else "type", path, node, imports)
        elif path := _dotted(node):
            yield Use("local" if path[0] in local else "value", path, node, imports)
        else:
            selected = _selected(node)
            if selected:
                yield Use("member", (name_of(selected),), selected, imports)
            creating = node.type in _CREATES or (creating and node.type == "generic_type")
            inner = []
            for child, names in _scoped(node, local):
                if child.type == "import_declaration":
                    imports = (*imports, child)
                elif child != selected:
                    inner.append((child, names, imports, creating))
            pending += reversed(inner)


def _dotted(node: Node | None) -> Path:
    """Splits `a.b.c` into its parts, and returns nothing for any other kind of expression."""
    parts = []
    while node and node.type == "field_expression":
        parts.append(name_of(node.child_by_field_name("field")))
        node = node.child_by_field_name("value")
    return (name_of(node), *reversed(parts)) if node and node.type in _NAMES else ()


def _selected(node: Node) -> Node | None:
    if node.type == "postfix_expression":
        return node.named_children[-1]
    field = {"field_expression": "field", "infix_expression": "operator"}.get(node.type)
    return node.child_by_field_name(field) if field else None


def is_named_argument(node: Node) -> bool:
    return node.type == "assignment_expression" and bool(
        node.parent and node.parent.type == "arguments"
    )


def _scoped(node: Node, local: frozenset[str]) -> Iterator[tuple[Node, frozenset[str]]]:
    """Yields each child that may use a name, with the names that are local there."""
    if node.type == "for_expression":
        yield from _scoped_loop(node, local)
        return
    declared = node.children_by_field_name("name")
    if node.type in VALUES:
        declared = node.children_by_field_name("pattern")
    elif node.type == "lambda_expression":
        local |= _bound_in_block(node)
        declared = [
            child for child in node.children_by_field_name("parameters") if child.type in _NAMES
        ]
    elif is_named_argument(node):
        declared = node.children_by_field_name("left")
    if node.type == "case_clause":
        variables = bound_by_pattern(node.child_by_field_name("pattern"))
        local |= {name for name in variables if not name[0].isupper()}
    children = code_in(node)
    if node.type in _BLOCKS:
        local = local.union(*map(_bound_in_block, children))
    for group in children:
        if group.type in _PARAMETERS:
            local |= {
                name_of(parameter.child_by_field_name("name")) for parameter in group.named_children
            }
    if node.type in (FUNCTION, "class_definition"):
        children = [child for child in children if child.type not in ("annotation", "end_marker")]
    yield from ((child, local) for child in children if child not in declared)


def _bound_in_block(node: Node) -> set[str]:
    """Finds a block's local names. In `{ x => a; b }` the function is the rest of the block."""
    if node.type != "lambda_expression":
        return defined_by(node)
    parameters = node.children_by_field_name("parameters")
    return set[str]().union(*map(bound_by_pattern, parameters), *map(defined_by, code_in(node)))


def _scoped_loop(node: Node, local: frozenset[str]) -> Iterator[tuple[Node, frozenset[str]]]:
    for child in code_in(node):
        if child.type != "enumerators":
            yield child, local
            continue
        for parts in map(code_in, code_in(child)):
            pattern = parts.pop(0) if parts and parts[0].type != "guard" else None
            within = local | bound_by_pattern(pattern)
            yield from ((part, within if part.type == "guard" else local) for part in parts)
            local = within


def imported(path: Path, imports: tuple[Node, ...]) -> Iterator[tuple[Path, bool]]:
    """Lists what the imports could make of a path, innermost first, and whether by a wildcard."""
    for declaration in reversed(imports):
        for prefix, selector in _selectors(declaration):
            name = text_of(selector.child_by_field_name("name") or selector)
            if selector.type == "namespace_wildcard":
                yield (*prefix, *path), True
            elif text_of(selector.child_by_field_name("alias") or selector) == path[0]:
                yield (*prefix, name, *path[1:]), False


def _selectors(declaration: Node) -> Iterator[tuple[Path, Node]]:
    clauses: list[list[Node]] = [[]]
    for child in declaration.children:
        if child.type == ",":
            clauses.append([])
        elif child.is_named and not child.is_extra:
            clauses[-1].append(child)
    for *prefix, last in filter(None, clauses):
        for selector in code_in(last) if last.type == "namespace_selectors" else [last]:
            yield tuple(map(name_of, prefix)), selector
