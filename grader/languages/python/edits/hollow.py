"""Rewrites a module so that its functions, and if need be its top level, do nothing."""

import ast
import copy
from collections.abc import Iterator
from functools import partial

from grader.languages.capabilities.editing import Hollow
from grader.languages.python.analysis.dependencies import root_name
from grader.languages.python.analysis.effects import bound_in
from grader.languages.python.analysis.main_guard import is_main_guard
from grader.languages.python.analysis.scopes import (
    CALLABLES,
    FUNCTIONS,
    IMPORTS,
    ROUTINES,
    bound_names,
    is_docstring,
    own_nodes,
)

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_root = partial(root_name, through_calls=True)
# No `except` can hide this from whoever is watching the process.
_TRIPWIRE = "__import__('os')._exit(1)"


def functions_of(scope: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Yields each function, method and named lambda that does something, as `f` or `Class.f`."""
    for node in sorted(own_nodes(scope), key=lambda node: getattr(node, "lineno", 0)):
        if isinstance(node, ast.ClassDef):
            yield from functions_of(node, f"{prefix}{node.name}.")
        elif isinstance(node, FUNCTIONS) and not all(map(_does_nothing, node.body)):
            yield prefix + node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Lambda):
            yield from ((prefix + name, node.value) for name in bound_names(node))


def computes_variables(module: ast.Module) -> bool:
    """Returns True if a top-level assignment uses one of the module's own functions or classes."""
    own = {name.partition(".")[0] for name, _ in functions_of(module)}
    assignments = (node for node in module.body if isinstance(node, ast.Assign | ast.AnnAssign))
    return any(
        isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in own
        for assignment in assignments
        for node in ast.walk(assignment)
    )


def hollowed(module: ast.Module, hollow: Hollow) -> ast.Module:
    """Returns a copy of the module in which every function, or only one, returns None."""
    only = hollow.only.name if hollow.only else None
    module = copy.deepcopy(module)
    # A decorator that has itself been hollowed would leave no function to call.
    lost = {
        name
        for statement in module.body
        if isinstance(statement, ROUTINES)
        or (hollow.top_level and not isinstance(statement, IMPORTS))
        for name in bound_in(statement)
    }
    for name, function in list(functions_of(module)):
        if only in (None, name):
            _empty(function, hollow.tripwire, hollow.says_true and not name.endswith(".__init__"))
    if only is None:
        for node in ast.walk(module):
            if isinstance(node, ROUTINES):
                node.decorator_list = [d for d in node.decorator_list if not _root(d) & lost]
    if hollow.top_level:
        module.body = list(_without_top_level(module, hollow.tripwire))
    return module


def _does_nothing(statement: ast.stmt) -> bool:
    return is_docstring(statement) or isinstance(statement, ast.Pass)


def _empty(function: Function, tripwire: bool, says_true: bool) -> None:
    if isinstance(function, ast.Lambda):
        answer = "True" if says_true else "None"
        function.body = ast.parse(_TRIPWIRE if tripwire else answer, mode="eval").body
    else:
        docstring = [statement for statement in function.body[:1] if is_docstring(statement)]
        body = _TRIPWIRE if tripwire else "pass"
        # A generator stays one, or a test that only loops over it would fail by a TypeError.
        if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function)):
            body += "\nyield True" if says_true else "\nreturn\nyield"
        elif says_true:
            body = "return True"
        function.body = [*docstring, *ast.parse(body).body]


def _without_top_level(module: ast.Module, tripwire: bool) -> Iterator[ast.stmt]:
    classes = [node for node in ast.walk(module) if isinstance(node, ast.ClassDef)]
    bases = {name for node in classes for base in node.bases for name in _root(base)}
    is_armed = tripwire
    for statement in module.body:
        names = list(dict.fromkeys(bound_in(statement)))
        if _only_defines(statement) or bases.intersection(names):
            yield statement
        elif not tripwire:
            yield _like(statement, " = ".join([*names, "None"]))
        elif is_main_guard(statement):
            yield _like(statement, f"if __name__ == '__main__': {_TRIPWIRE}")
        elif is_armed and not isinstance(statement, ast.Assign | ast.AnnAssign):
            # Once is enough, and each one that a repair passes over costs a process.
            is_armed = False
            yield _like(statement, _TRIPWIRE)


def _only_defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        is_special = any(name.startswith("__") for name in bound_names(statement))
        return is_special or isinstance(statement.value, CALLABLES)
    return isinstance(statement, (*ROUTINES, *IMPORTS)) or is_docstring(statement)


def _like(statement: ast.stmt, source: str) -> ast.stmt:
    """Parses a replacement for the statement. Its line keeps it in the same notebook cell."""
    return ast.copy_location(ast.parse(source).body[0], statement)
