"""Which of a module's names a top-level statement reads, and which it may change."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from grader.languages.python.analysis.scopes import (
    IMPORTS,
    ROUTINES,
    binds,
    definitions,
    own_nodes,
    walk_scoped,
)

IN_PLACE_METHODS = """append appendleft extend extendleft insert remove pop popleft popitem clear
    sort reverse rotate add discard update setdefault subtract move_to_end difference_update
    intersection_update symmetric_difference_update __setitem__ __delitem__ __setattr__ __delattr__
    __iadd__""".split()
_EXITS = ("exit", "quit", "sys.exit", "os._exit", "SystemExit")
_ONLY_READ = ("print", "len", "range", "str", "int", "float", "list", "sorted", "sum", "min", "max")
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_LAST_LINE = 1 << 30


class Write(NamedTuple):
    """A name that is left out of date if its statement stops between these two lines."""

    name: str
    first_line: int
    last_line: int
    is_definition: bool
    """It was to be a function, a class or an import, and not merely some value."""
    in_call: bool = False
    """The lines are those of a function that the statement calls."""


def bound_in(statement: ast.AST) -> list[str]:
    """Lists the names that a statement binds or deletes, once for each place where it does so."""
    names = []
    nodes = list(own_nodes(ast.Module([statement], [])))  # type: ignore[list-item]
    declared = [node.target for node in nodes if isinstance(node, ast.AnnAssign) and not node.value]
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del):
            names.append(node.id)
        elif (name := binds(node)) and node not in declared:
            names.append(name)
    return names


def mutated_in(statement: ast.AST) -> set[str]:
    """Lists the names whose values a statement plainly changes, as `table[key] = 1` does."""
    names = set()
    for node in own_nodes(ast.Module([statement], [])):  # type: ignore[list-item]
        match node:
            case ast.Subscript(value=value, ctx=ast.Store() | ast.Del()):
                while isinstance(value, ast.Subscript):
                    value = value.value
            case ast.Call(func=ast.Attribute(value=value, attr=name)) if name in IN_PLACE_METHODS:
                pass
            case _:
                continue
        if isinstance(value, ast.Name):
            names.add(value.id)
    return names


def may_change(root: ast.AST, harmless: frozenset[str]) -> set[str]:
    """Lists the module's names that the code could change, apart from `harmless` calls."""
    names = set()
    for node, local in walk_scoped(root):
        touched: list[ast.expr] = []
        match node:
            case ast.Global():
                names.update(node.names)
            case ast.Subscript() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
                touched = [node.value]
            case ast.Assign(value=ast.Name() as alias) | ast.For(iter=alias):
                touched = [alias]
            case ast.Call(func=ast.Name(id=name)) if name in harmless or name in _ONLY_READ:
                pass
            case ast.Call():
                touched = [*node.args, *(keyword.value for keyword in node.keywords)]
                if isinstance(node.func, ast.Attribute):
                    touched.append(node.func.value)
        for value in touched:
            while isinstance(value, ast.Subscript | ast.Attribute):
                value = value.value
            if isinstance(value, ast.Name) and value.id not in local:
                names.add(value.id)
    return names


def is_exit(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call(func=called)) | ast.Raise(exc=ast.Call(func=called)):
            pass
        case ast.Raise(exc=ast.Name() as called):
            pass
        case _:
            return False
    if isinstance(called, ast.Attribute) and isinstance(called.value, ast.Name):
        return f"{called.value.id}.{called.attr}" in _EXITS
    return isinstance(called, ast.Name) and called.id in _EXITS


def handled_imports(statement: ast.stmt) -> Iterator[ast.stmt]:
    """Yields the imports inside a `try` whose `except` defines something in their place."""
    pending: list[tuple[ast.AST, bool]] = [(statement, False)]
    for node, is_handled in pending:
        if is_handled and isinstance(node, IMPORTS):
            yield node
        tried: list[ast.stmt] = []
        if isinstance(node, ast.Try) and any(
            any(definitions(handler)) for handler in node.handlers
        ):
            tried = node.body
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                pending.append((child, is_handled or child in tried))


def may_be_function(definition: ast.AST, name: str) -> bool:
    """Returns True if a value may be a function: `f = cache(f)` may, and `f = f(3)` is not."""
    if not isinstance(definition, ast.Assign | ast.AnnAssign):
        return True
    match definition.value:
        case ast.Lambda() | ast.Name() | ast.Attribute():
            return True
        case ast.Call(args=args):
            return any(isinstance(arg, ast.Name) and arg.id == name for arg in args)
    return False


def writes(statement: ast.stmt) -> Iterator[Write]:
    """Yields what a statement would go on to change, from each line at which it might stop."""
    end = statement.end_lineno or _LAST_LINE
    if isinstance(statement, ast.If):
        yield from _branch_writes([statement.body, statement.orelse])
    elif isinstance(statement, ast.Match):
        yield from _branch_writes([*(case.body for case in statement.cases), []])
    elif isinstance(statement, ast.Try | ast.TryStar):
        yield from _block_writes([*statement.body, *statement.orelse, *statement.finalbody])
        yield from _branch_writes([*(handler.body for handler in statement.handlers), []])
    elif isinstance(statement, ast.With | ast.AsyncWith):
        yield from _block_writes(statement.body)
    elif isinstance(statement, _LOOPS):
        # The next turn would have written it again.
        inside = _block_writes([*statement.body, *statement.orelse])
        yield from (
            write if write.first_line else write._replace(last_line=end) for write in inside
        )
    else:
        defines = isinstance(statement, (*ROUTINES, *IMPORTS))
        assigns = isinstance(statement, ast.Assign | ast.AnnAssign)
        for name in bound_in(statement):
            yield Write(name, 0, end, defines or (assigns and may_be_function(statement, name)))
        yield from (Write(name, 0, end, False) for name in sorted(mutated_in(statement)))


def _block_writes(block: list[ast.stmt]) -> list[Write]:
    return [write for statement in block for write in writes(statement)]


def _branch_writes(branches: list[list[ast.stmt]]) -> Iterator[Write]:
    """Yields a branch's writes as certain once it is entered, or earlier if every branch agrees."""
    found = [_block_writes(branch) for branch in branches]
    certain = [
        {write.name for write in branch_writes if not write.first_line} for branch_writes in found
    ]
    for branch, inside in zip(branches, found, strict=True):
        for write in inside:
            yield write._replace(first_line=write.first_line or branch[0].lineno)
            if all(write.name in names for names in certain):
                yield write._replace(last_line=branches[0][0].lineno - 1)
