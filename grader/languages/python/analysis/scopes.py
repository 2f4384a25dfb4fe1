"""Which names in a piece of code are its own, and which come from the module around it."""

import ast
import copy
from collections.abc import Iterator

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
CALLABLES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
SCOPES = (*CALLABLES, *COMPREHENSIONS, ast.ClassDef)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
ROUTINES = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
LEAVES = (ast.Return, ast.Raise, ast.Break, ast.Continue)
DEFINITIONS = (*ROUTINES, *IMPORTS, ast.Assign, ast.AnnAssign)


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Yields the nodes of a scope, without the insides of the scopes within it."""
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, SCOPES):
            pending += ast.iter_child_nodes(node)


def walk_statements(root: ast.AST) -> Iterator[ast.AST]:
    """Walks as `ast.walk` does, but skips expressions, which are most of a tree."""
    pending = [root]
    for node in pending:
        yield node
        pending += [part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.expr)]


def binds(node: ast.AST) -> str | None:
    """Returns the name that this one node gives a value to."""
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
            return name
        case ast.alias(name=name, asname=alias):
            return alias or name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
    return None


def local_names(scope: ast.AST) -> set[str]:
    nodes = list(own_nodes(scope))
    # An import is left out, so that it is followed to what it names wherever it stands.
    names = {name for node in nodes if not isinstance(node, ast.alias) and (name := binds(node))}
    for node in nodes:
        if isinstance(node, COMPREHENSIONS):
            names |= {
                inner.target.id for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr)
            }
    return names.difference(*(node.names for node in nodes if isinstance(node, ast.Global)))


def walk_scoped(root: ast.AST) -> Iterator[tuple[ast.AST, frozenset[str]]]:
    """Yields every node that runs, annotations apart, with the local names in force there."""
    pending: list[tuple[ast.AST, frozenset[str]]] = [(root, frozenset())]
    while pending:
        node, outer = pending.pop()
        yield node, outer
        inner = (
            outer | local_names(node) if isinstance(node, (*CALLABLES, *COMPREHENSIONS)) else outer
        )
        skipped = getattr(node, "annotation", None), getattr(node, "returns", None)
        for child in ast.iter_child_nodes(node):
            if child not in skipped:
                # Defaults are worked out in the scope around the function.
                pending.append((child, outer if isinstance(child, ast.arguments) else inner))


def free_names(root: ast.AST) -> set[str]:
    return {
        node.id
        for node, local in walk_scoped(root)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in local
    }


def bound_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ROUTINES):
        return [statement.name]
    if isinstance(statement, IMPORTS):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    if isinstance(statement, ast.AnnAssign) and statement.value:
        targets = [statement.target]
    return [
        node.id
        for target in targets
        for node in ast.walk(target)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]


def split_import(statement: ast.stmt) -> list[ast.stmt]:
    """Gives each name an import of its own, so `import missing, math` still imports `math`."""
    if not isinstance(statement, IMPORTS) or len(statement.names) == 1:
        return [statement]
    parts = [copy.copy(statement) for _ in statement.names]
    for part, alias in zip(parts, statement.names, strict=True):
        part.names = [alias]
    return list(parts)


def definitions(node: ast.AST) -> Iterator[ast.stmt]:
    """Yields the statements that bind a name in this scope, however deep in its blocks they lie."""
    pending = list(ast.iter_child_nodes(node))[::-1]
    while pending:
        child = pending.pop()
        if isinstance(child, DEFINITIONS):
            yield child
        elif not isinstance(child, ast.expr):
            pending += list(ast.iter_child_nodes(child))[::-1]


def is_docstring(statement: ast.stmt) -> bool:
    """Returns True for a constant on its own, wherever it stands."""
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def called(node: ast.AST) -> str:
    """Returns the name of the function or method that a node calls, if the node is a call."""
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "id", None) or getattr(function, "attr", ""))
