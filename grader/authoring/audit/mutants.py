"""The reference with one small slip in it, of the kinds that students make."""

import ast
import copy
from collections.abc import Container, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from grader.authoring.init.source import Function, literal, parameters_of
from grader.languages.python.analysis.scopes import DEFINITIONS, FUNCTIONS, bound_names, called
from grader.languages.python.notebooks.script import Script, cell_at

_WIDTH = 70
_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.Eq),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.Eq),
    ast.Eq: (ast.NotEq, ast.GtE, ast.LtE),
    ast.NotEq: (ast.Eq, ast.Lt, ast.Gt),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.BitXor: (ast.BitOr,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
}
_CONFUSED = {"min": "max", "max": "min", "any": "all", "all": "any", "round": "int", "sum": "len"}
_CONFUSED_METHODS = {
    "mean": "median",
    "median": "mean",
    "sum": "mean",
    "std": "var",
    "nunique": "count",
    "min": "max",
    "max": "min",
    "idxmin": "idxmax",
    "idxmax": "idxmin",
    "argmax": "argmin",
    "head": "tail",
    "nlargest": "nsmallest",
}
"""Of arrays and tables."""
_FORGOTTEN_STEPS = ("dropna", "fillna", "drop_duplicates", "sort_values", "sort_index")
_FORGOTTEN = {
    *("abs", "sorted", "reversed", "set", "list", "dict", "round", "int", "float", "deepcopy"),
    *("lower", "upper", "casefold", "title", "strip", "lstrip", "rstrip", "copy"),
}


@dataclass(frozen=True)
class Mutant:
    line: int
    statement: int
    """Which of the file's top-level statements was changed."""
    within: str
    """What that statement defines."""
    before: str
    after: str
    source: str
    _: KW_ONLY
    file: str = ""
    """Set in a project, where there are several."""
    cell: int = 0
    """In a notebook, the cell within which `line` counts."""


def in_its_cell(mutant: Mutant, script: Script) -> Mutant:
    cell, line = cell_at(script.spans, mutant.line)
    return replace(mutant, cell=cell, line=line)


def mutants_of(
    tree: ast.Module, whole_program: bool, prints: bool = False, also: Container[ast.stmt] = ()
) -> list[Mutant]:
    """Mutates the definitions and the statements in `also`, or else all of a whole program."""
    original = ast.unparse(tree)
    found: dict[str, Mutant] = {}
    for number, statement in enumerate(tree.body):
        if whole_program or statement in also or isinstance(statement, DEFINITIONS):
            for path in _paths([tree, statement], prints or whole_program):
                for change in _changes(path):
                    mutant = _applied(path, change, number)
                    found.setdefault(mutant.source, mutant)
    found.pop(original, None)
    return sorted(found.values(), key=lambda each: each.line)


def _paths(path: list[Any], prints: bool) -> Iterator[list[Any]]:
    """Yields each node that can affect an answer, after the nodes that enclose it."""
    node = path[-1]
    match node:
        case ast.Assert() | ast.Expr(value=ast.Constant()) | ast.pattern():
            return
        case ast.Compare(left=ast.Name(id="__name__")):
            return
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"))) if not prints:
            return
    yield path
    if isinstance(node, ast.Raise) or called(node) == "input":
        return  # Messages and prompts are not marked.
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns", "decorator_list", "bases", "format_spec"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from _paths([*path, child], prints)


def _applied(path: list[Any], change: ast.AST, number: int) -> Mutant:
    *_, parent, node = path
    shown = node
    for outer in reversed(path[1:-1]):
        if hasattr(outer, "lineno") and not isinstance(shown, ast.stmt):
            text = ast.unparse(outer)
            if len(text) > _WIDTH or "\n" in text:
                break
            shown = outer
    before = ast.unparse(shown)
    _swap(parent, node, change)
    try:
        after, source = ast.unparse(change if shown is node else shown), ast.unparse(path[0])
    finally:
        _swap(parent, change, node)
    line = next(each.lineno for each in reversed(path) if hasattr(each, "lineno"))
    return Mutant(
        line, number, ", ".join(bound_names(path[1])), before.strip(), after.strip(), source
    )


def _swap(parent: ast.AST, old: ast.AST, new: ast.AST) -> None:
    for field, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, field, new)
        elif isinstance(value, list):
            value[:] = [new if each is old else each for each in value]


def _with(node: Any, **fields: Any) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _changes(path: list[Any]) -> Iterator[ast.AST]:
    *_, parent, node = path
    if isinstance(node, ast.stmt):
        yield from _statement_changes(node)
        return
    yield from _expression_changes(node)
    # A tuple does as well as a list, so `list` matters only where it makes a copy to work on.
    handed_on = called(node) == "list" and isinstance(parent, ast.Return | ast.Call)
    if isinstance(node, ast.Call) and not handed_on:
        yield from _call_changes(node)
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        function = next((each for each in reversed(path) if isinstance(each, FUNCTIONS)), None)
        yield from map(ast.Name, _alike(node.id, function) if function else ())
    yield from _changes_of_role(parent, node)


def _statement_changes(node: ast.stmt) -> Iterator[ast.AST]:
    match node:
        case ast.AugAssign(target=target, op=operator, value=value):
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(operator), ())[:1])
            yield ast.copy_location(ast.Assign([target], value), node)
            yield ast.Pass()
        case ast.Break():
            yield from (ast.Continue(), ast.Pass())
        case ast.Continue():
            yield from (ast.Break(), ast.Pass())
        case ast.Expr() | ast.Raise() | ast.Return() | ast.Delete():
            yield ast.Pass()
        case ast.Assign(targets=[ast.Subscript() | ast.Attribute()]):
            yield ast.Pass()


def _expression_changes(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (_number(value + 1), _number(value - 1))
        case ast.Constant(value=str(value)):
            yield ast.Constant(value[:-1] if len(value) > 1 else value + "x")
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.BinOp(left=left, op=operator):
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(operator), ()))
            yield left
        case ast.BoolOp(op=joiner, values=values):
            yield _with(node, op=_OPERATORS[type(joiner)][0]())
            for index in range(len(values)):
                yield _with(node, values=values[:index] + values[index + 1 :])
        case ast.Compare():
            yield from _comparison_changes(node)
        case ast.Slice(lower=lower, upper=upper):
            yield from (_with(node, lower=each) for each in _off_by_one(lower, 1))
            yield from (_with(node, upper=each) for each in _off_by_one(upper, -1))


def _number(value: float) -> ast.expr:
    return ast.UnaryOp(ast.USub(), ast.Constant(-value)) if value < 0 else ast.Constant(value)


def _off_by_one(bound: ast.expr | None, if_absent: int) -> list[ast.expr]:
    if bound is None:
        return [_number(if_absent)]
    signs = () if isinstance(bound, ast.Constant) else (ast.Add(), ast.Sub())
    return [ast.BinOp(bound, sign, ast.Constant(1)) for sign in signs]


def _comparison_changes(node: ast.Compare) -> Iterator[ast.AST]:
    for index, operator in enumerate(node.ops):
        others = _OPERATORS[type(operator)]
        # Nobody writes `<` for `==` beside a word or a collection.
        unordered = isinstance(literal(node.comparators[index]), str | tuple | list)
        for other in others[:1] if unordered else others:
            yield _with(node, ops=[*node.ops[:index], other(), *node.ops[index + 1 :]])
    match node:
        case ast.Compare(ops=[ast.IsNot()], comparators=[ast.Constant(value=None)]):
            yield node.left
        case ast.Compare(ops=[ast.Is()], comparators=[ast.Constant(value=None)]):
            yield ast.UnaryOp(ast.Not(), node.left)
        case ast.Compare(ops=[low, high], comparators=[middle, right]):
            yield from (
                ast.Compare(node.left, [low], [middle]),
                ast.Compare(middle, [high], [right]),
            )


def _call_changes(node: ast.Call) -> Iterator[ast.AST]:
    name, args = called(node), node.args
    if any(isinstance(each, ast.Starred) for each in args):
        return
    if name in _CONFUSED and isinstance(node.func, ast.Name):
        yield _with(node, func=ast.Name(_CONFUSED[name]))
    if isinstance(node.func, ast.Attribute) and name in _CONFUSED_METHODS:
        yield _with(node, func=_with(node.func, attr=_CONFUSED_METHODS[name]))
    if isinstance(node.func, ast.Attribute) and name in _FORGOTTEN_STEPS:
        yield node.func.value
    if name in ("min", "max") and len(args) > 1:
        yield from args
    if name in _FORGOTTEN and isinstance(node.func, ast.Attribute) and not args:
        yield node.func.value
    elif name in _FORGOTTEN and args:
        yield args[0]
    if name == "count":
        yield ast.Call(ast.Name("min"), [node, ast.Constant(1)], [])
    if name == "range" and args:
        stop = min(len(args) - 1, 1)
        for bound in _off_by_one(args[stop], 0):
            yield _with(node, args=[*args[:stop], bound, *args[stop + 1 :]])
    for index in range(len(node.keywords)):
        yield _with(node, keywords=node.keywords[:index] + node.keywords[index + 1 :])


def _alike(name: str, function: Function) -> list[str]:
    """Lists the parameters that could be mistaken for this one."""
    hints = {
        each.arg: each.annotation and ast.unparse(each.annotation)
        for each in parameters_of(function)
        if each.arg not in ("self", "cls")
    }
    return [other for other in hints if name in hints and hints[other] == hints[name]][:4]


def _changes_of_role(parent: ast.AST, node: Any) -> Iterator[ast.AST]:
    """Slips in a condition, or in what a loop runs over."""
    is_test = isinstance(parent, ast.If | ast.IfExp) and node is parent.test
    if is_test:
        yield ast.Constant(False)
    if is_test or node in getattr(parent, "ifs", ()):
        yield ast.Constant(True)
    if isinstance(parent, ast.For | ast.comprehension) and node is parent.iter:
        items = ast.List([ast.Starred(node)])
        yield ast.Subscript(items, ast.Slice(lower=_number(1)))
        yield ast.Subscript(items, ast.Slice(upper=_number(-1)))
