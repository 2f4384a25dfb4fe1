"""Which top-level statements give a variable its value."""

import ast
from collections.abc import Iterable, Sequence

from grader.languages.python.analysis.effects import IN_PLACE_METHODS, bound_in
from grader.languages.python.analysis.scopes import free_names, own_nodes


def changed_by(statement: ast.stmt) -> set[str]:
    """Lists the names that it binds, and those that it plainly changes, as `df.loc[0] = 1` does."""
    names = set(bound_in(statement))
    for node in own_nodes(ast.Module([statement], [])):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                names.add(_root_of(node))
            case ast.Call(func=ast.Attribute(attr=method) as called, keywords=keywords):
                is_alone = isinstance(statement, ast.Expr) or hasattr(statement, "body")
                if (method in IN_PLACE_METHODS and is_alone) or any(
                    each.arg == "inplace" for each in keywords
                ):
                    names.add(_root_of(called))
    return names - {""}


def _root_of(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def statements_behind(names: Iterable[str], body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Finds the statements that bear on these variables, directly or through others."""
    wanted, changes = set(names), {statement: changed_by(statement) for statement in body}
    found: list[ast.stmt] = []
    while more := [each for each in body if each not in found and wanted & changes[each]]:
        found += more
        wanted.update(*map(free_names, more))
    return found
