"""Which of a module's top-level statements some of its functions need."""

import ast
from collections.abc import Iterable, Set

from grader.languages.graph import reachable
from grader.languages.python.analysis.scopes import (
    DEFINITIONS,
    bound_names,
    definitions,
    free_names,
)
from grader.languages.python.loading.recovery import is_main_guard

_TALKS = frozenset({"input", "print", "stdin"})


def statements_for(
    names: Iterable[str], tree: ast.Module, without: Set[str] = frozenset()
) -> list[ast.stmt]:
    """Lists, in order, what defines the names and all that they use, short of those `without`."""
    writers: dict[str, list[ast.stmt]] = {}
    uses = {statement: _globals_used_by(statement) for statement in tree.body}
    for statement in tree.body:
        is_definition = isinstance(statement, DEFINITIONS)
        runs_program = not is_definition and not uses[statement].isdisjoint(_TALKS | without)
        if not runs_program and not is_main_guard(statement):
            for name in written_by(statement) - without:
                writers.setdefault(name, []).append(statement)

    def defining(used: Iterable[str]) -> list[ast.stmt]:
        return [each for name in (*used, "*") for each in writers.get(name, ())]

    needed = set(reachable(defining(names), lambda statement: defining(uses[statement])))
    return [each for each in tree.body if each in needed or is_future_import(each)]


def names_in(code: ast.AST) -> set[str]:
    """Finds the names that it reads, in its annotations too. A local one may be among them."""
    nodes = ast.walk(code)
    return {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Store)}


def mentions_in(code: ast.AST) -> set[str]:
    """Finds every name by which it could reach a function, even through `getattr`."""
    found = names_in(code)
    for node in ast.walk(code):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name) | ast.Constant(value=str(name)):
                found.add(name)
    return found


def is_future_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _globals_used_by(statement: ast.stmt) -> set[str]:
    used = free_names(statement)
    for node in ast.walk(statement):
        used.update(node.names if isinstance(node, ast.Global) else ())
        for hint in getattr(node, "annotation", None), getattr(node, "returns", None):
            used |= names_in(hint) if hint else set()
    return used


def written_by(statement: ast.stmt) -> set[str]:
    """Finds the names that it binds, and those of the tables that it fills in."""
    if names := bound_names(statement):
        return set(names)
    written = {name for each in definitions(statement) for name in bound_names(each)}
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                written |= _root_of(node)
            case ast.Expr(value=ast.Call(func=ast.Attribute() as changed)):
                written |= _root_of(changed)
            case ast.AugAssign(target=changed):
                written |= _root_of(changed)
    return written


def _root_of(node: ast.expr) -> set[str]:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()
