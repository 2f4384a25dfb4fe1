"""What can be read from a model answer without running it."""

import ast
import warnings
from pathlib import Path
from typing import Any

from grader.core.errors import InputError
from grader.core.notebook_file import SUFFIX, NotANotebook
from grader.languages.python.analysis.scopes import FUNCTIONS, bound_names
from grader.languages.python.edits.saved_form import notebook_in
from grader.languages.python.notebooks.script import cell_at, python_in

Function = ast.FunctionDef | ast.AsyncFunctionDef
NOT_LITERAL: Any = object()
_BELOW, _ABOVE = (ast.Lt, ast.GtE), (ast.LtE, ast.Gt)


def parse_file(path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(python_in(path.read_bytes()))
            awaits = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if path.suffix == SUFFIX else 0
            compile(tree, path.name, "exec", awaits, dont_inherit=True)
            return tree
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", "Check the path.", path) from None
    except NotANotebook as error:
        raise InputError(str(error), "Open it in Jupyter, and save it again.", path) from None
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = f"this is not valid Python: {getattr(error, 'msg', error)}"
        if script := notebook_in(path.read_bytes()):
            cell, line = cell_at(script.spans, getattr(error, "lineno", None) or 0)
            raise InputError(f"cell {cell}, line {line}: {cause}", "Mend it.", path) from None
        raise InputError(cause, "Mend it.", path, getattr(error, "lineno", 1)) from None


def functions_in(scope: ast.Module | ast.ClassDef) -> dict[str, Function]:
    return {node.name: node for node in scope.body if isinstance(node, FUNCTIONS)}


def name_of(node: ast.stmt) -> str:
    """Returns the name of a function or class, and otherwise nothing."""
    return node.name if isinstance(node, (*FUNCTIONS, ast.ClassDef)) else ""


def parameters_of(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]


def required_parameters(function: Function) -> list[ast.arg]:
    parameters = parameters_of(function)
    return parameters[: len(parameters) - len(function.args.defaults)]


def literal(node: ast.expr | str) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return NOT_LITERAL


def is_usable(number: float) -> bool:
    """Returns True for a number that inputs can be drawn up to: finite, and far from overflow."""
    return abs(number) < 1e300


def names_in(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def boundaries(function: Function, parameter: str, tree: ast.Module) -> list[Any]:
    """Lists the values that the function's own comparisons single out: -1 and 0, for `n < 0`."""
    constants = {
        name: node.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for name in bound_names(node)
    }
    found: list[Any] = []
    for node in ast.walk(function):
        if not isinstance(node, ast.Compare):
            continue
        sides = [node.left, *node.comparators]
        for left, operator, right in zip(sides, node.ops, sides[1:], strict=False):
            for own, other, below in (left, right, _BELOW), (right, left, _ABOVE):
                if isinstance(own, ast.Name) and own.id == parameter:
                    value = literal(constants.get(getattr(other, "id", ""), other))
                    found += _either_side(value, operator, isinstance(operator, below))
    return [value for value in dict.fromkeys(found) if isinstance(value, str) or is_usable(value)]


def _either_side(value: Any, operator: ast.cmpop, below: bool) -> list[Any]:
    if isinstance(operator, _BELOW + _ABOVE):
        return [value, value - 1 if below else value + 1] if type(value) in (int, float) else []
    values = sorted(value, key=repr) if isinstance(value, list | tuple | set | dict) else [value]
    return [item for item in values if type(item) in (int, float, str)]


def raised_by(root: ast.AST) -> tuple[str, ...]:
    """Lists the exceptions that this code raises on purpose."""
    raised = [node.exc for node in ast.walk(root) if isinstance(node, ast.Raise)]
    names = {getattr(getattr(error, "func", error), "id", "") for error in raised}
    return tuple(sorted(name for name in names - {"NotImplementedError"} if name[:1].isupper()))


def depends_on_chance(root: ast.AST, tree: ast.Module) -> bool:
    """Tells whether this part of the file uses random numbers or the clock."""
    names = {
        name
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias, name in zip(node.names, bound_names(node), strict=True)
        if (getattr(node, "module", None) or alias.name) in ("random", "secrets", "time", "uuid")
    }
    attributes = {node.attr for node in ast.walk(root) if isinstance(node, ast.Attribute)}
    return bool(names & names_in(root) or attributes & {"now", "today"})


def returns_named_constant(function: Function, tree: ast.Module) -> bool:
    """Returns True if the function returns a named constant, whose value may be anyone's pick."""
    assignments = [node for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign)]
    constants = {name for node in assignments for name in bound_names(node)}
    answers = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    for answer in answers:
        if isinstance(answer, ast.IfExp):
            answers += [answer.body, answer.orelse]
    return any(isinstance(answer, ast.Name) and answer.id in constants for answer in answers)


def is_asked_for(node: ast.stmt) -> bool:
    """Returns True for a definition that students write: no private helper, `main` or test."""
    name = name_of(node) or "_"
    return not name.startswith(("_", "test_")) and name not in ("main", "test")
