"""Recognises `if __name__ == "__main__":`, however it is written."""

import ast

from grader.languages.python.analysis.scopes import free_names

_IN_A_CONDITION = (ast.Compare, ast.UnaryOp, ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Name)


def is_main_guard(statement: ast.stmt) -> bool:
    """Returns True for an `if` that asks about `__name__`, or a `try` round one.

    Some of a guard may still run on import. `dead_branch` says which part is sure not to.
    """
    if isinstance(statement, ast.Try):
        return any(map(is_main_guard, statement.body))
    return isinstance(statement, ast.If) and "__name__" in free_names(statement.test)


def is_dead_on_import(statement: ast.stmt) -> bool:
    """Returns True for a guard that does nothing at all unless its file is run as a program."""
    return isinstance(statement, ast.If) and not statement.orelse and bool(dead_branch(statement))


def dead_branch(node: ast.stmt) -> list[ast.stmt]:
    """Returns the branch of an `if` that runs in a program, and never in an imported module."""
    if not isinstance(node, ast.If):
        return []
    when_imported = _value_of(node.test, "imported")
    if when_imported is None or when_imported == _value_of(node.test, "__main__"):
        return []
    return node.orelse if when_imported else node.body


def _value_of(condition: ast.expr, module_name: str) -> bool | None:
    """Evaluates a condition for a value of `__name__`. Returns None if that does not decide it."""
    if isinstance(condition, ast.BoolOp):
        values = {_value_of(value, module_name) for value in condition.values}
        decisive = isinstance(condition.op, ast.Or)
        if decisive in values:
            return decisive
        return None if None in values else not decisive
    parts = [node for node in ast.walk(condition) if isinstance(node, ast.expr)]
    is_simple = all(isinstance(part, _IN_A_CONDITION) for part in parts)
    if not is_simple or free_names(condition) != {"__name__"}:
        return None
    try:
        code = compile(ast.Expression(condition), "<condition>", "eval")
        return bool(eval(code, {"__name__": module_name}))
    except TypeError:
        return None
