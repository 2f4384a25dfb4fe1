"""Edits of whole lines: a statement changed for another, moved, deleted or inserted."""

import ast
import sys
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from grader.languages.capabilities.editing import Edit
from grader.languages.python.analysis.scopes import (
    IMPORTS,
    LEAVES,
    ROUTINES,
    called,
    is_docstring,
    own_nodes,
)
from grader.languages.python.edits.code import (
    NO_FIX,
    Block,
    Code,
    Gap,
    Replacement,
    Scope,
    Slip,
    height,
    stored_in,
)

_TALLEST_MOVED = 3
_JUMPS = ("break", "continue")
_DEFINITIONS = (*ROUTINES, *IMPORTS)


def statement_edits(code: Code) -> Iterator[Edit]:
    gaps = list(code.gaps())
    for block in filter(code.runs, code.blocks):
        for statement in block.statements:
            if is_docstring(statement) or isinstance(statement, _DEFINITIONS):
                continue
            for replacement in _rewritings(code, block, statement):
                yield code.replaced(statement, statement.lineno, replacement)
            yield from _keywords(code, block, statement)
            if code.starts_its_line(statement) and height(statement) <= _TALLEST_MOVED:
                yield from _deletion(code, block, statement)
                yield from _moves(code, block, statement, gaps)
            yield from _else_moved_out(code, block, statement)
    for gap in gaps:
        yield from (gap.filled(cost, text) for cost, text in _insertions(code, gap))


def _rewritings(code: Code, block: Block, statement: ast.stmt) -> Iterator[Replacement]:
    scope = block.scope
    if _may_be_forgotten(statement):
        yield Slip(NO_FIX, "pass")
    match statement:
        case ast.Return(value=value):
            yield from ((2.5, f"return {answer}") for answer in _answers(code, scope))
            if value:
                yield from ((2.6, f"print({code.source(value)})"), (2.8, code.source(value)))
            if block.in_loop:
                yield from ((2.6, "break"), (2.6, "continue"))
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"), args=[_, *_] as printed)):
            if scope.is_function:
                yield 1.2, f"return {', '.join(map(code.source, printed))}"
        case ast.Expr(value=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right])):
            yield 0.8, f"{code.source(left)} = {code.source(right)}"
        case ast.Expr(value=value):
            # What it works out is thrown away.
            read = (node.id for node in ast.walk(value) if isinstance(node, ast.Name))
            for name in dict.fromkeys(name for name in read if name in scope.variables):
                yield 2, f"{name} = {code.source(value)}"
            if scope.is_function:
                yield 1.8, f"return {code.source(value)}"
        case ast.Assign(targets=[target], value=value):
            yield 1.8, f"{code.source(target)} += {code.source(value)}"
            if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
                yield 1.6, code.source(value)  # Such a method may change its object and give None.
        case ast.AugAssign(target=target, value=value):
            yield Slip(1.8, f"{code.source(target)} = {code.source(value)}")
        case ast.Break() | ast.Continue() | ast.Pass():
            is_jump = not isinstance(statement, ast.Pass)
            if block.in_loop:
                yield from (Slip(1.6, word) if is_jump else (1.6, word) for word in _JUMPS)
            if scope.is_function:
                yield from ((2.6, f"return {answer}") for answer in _answers(code, scope))


def _may_be_forgotten(statement: ast.stmt) -> bool:
    """Returns True for a simple statement without which no variable would be left undefined."""
    if isinstance(statement, ast.Assign):
        return all(
            isinstance(target, ast.Subscript | ast.Attribute) for target in statement.targets
        )
    return isinstance(statement, (*LEAVES, ast.Expr, ast.AugAssign, ast.Delete))


@lru_cache(maxsize=4)
def _answers(code: Code, scope: Scope) -> list[str]:
    """Lists what a function might have meant to return."""
    returns = (node for node in own_nodes(scope.node) if isinstance(node, ast.Return))
    elsewhere = [code.source(node.value) for node in returns if node.value and height(node) == 1]
    variables = [name for name in scope.variables if name != "self"]
    sizes = [f"len({name})" for name in scope.parameters if name != "self"]
    fields = [f"self.{name}" for name in code.surroundings.attributes if "self" in scope.parameters]
    found = [*sorted(elsewhere), *variables, *code.surroundings.blanks, *sizes, *fields[:6]]
    return list(dict.fromkeys(found))


def _keywords(code: Code, block: Block, statement: ast.stmt) -> Iterator[Edit]:
    start, line = code.span(statement)[0], statement.lineno
    if isinstance(statement, ast.While):
        yield Edit(2.4, line, start, start + len("while"), "if")
    if not isinstance(statement, ast.If):
        return
    word = "elif" if code.is_elif(statement) else "if"
    if word == "elif":
        yield Edit(1.8, getattr(block.owner, "lineno", line), start, start + len(word), "if")
        if not statement.orelse:
            yield Edit(2.2, line, start, code.span(statement.test)[1], "else")
        return
    if any(isinstance(a, ast.If) and b is statement for a, b in pairwise(block.statements)):
        yield Edit(1.8, line, start, start + len(word), "elif")
    if not statement.orelse:
        yield Edit(2.4, line, start, start + len(word), "while")


def _deletion(code: Code, block: Block, statement: ast.stmt) -> Iterator[Edit]:
    if isinstance(statement, ast.Pass):
        return
    cost, (start, end) = 1.9 + 0.3 * height(statement), code.lines_of(statement)
    if called(getattr(statement, "value", statement)) == "print":
        cost = 1.6
    is_alone = len(block.statements) == 1 and not code.is_elif(statement)
    yield Edit(
        cost, statement.lineno, start, end, f"{code.indent_of(statement)}pass\n" if is_alone else ""
    )


def _moves(code: Code, block: Block, statement: ast.stmt, gaps: list[Gap]) -> Iterator[Edit]:
    """Yields the statement at another indent, or in another place."""
    if len(block.statements) == 1 or isinstance(statement, ast.Pass):
        return
    start, end = code.lines_of(statement)
    here = [gap for gap in gaps if gap.block.scope is block.scope]
    for gap in here:
        if statement in (gap.before, gap.after) or start < gap.offset < end:
            continue
        moved = code.indented(statement, gap.indent)
        first, last = min(start, gap.offset), max(end, gap.offset)
        between = code.text[first:start] + code.text[end:last]
        if not between.strip():
            cost = 1.3
        elif height(statement) == 1 or between.count("\n") == 1:
            cost = 2.4 if between.count("\n") <= 2 else 3.4
        else:
            continue
        new = moved + between if gap.offset <= start else between + moved
        yield Edit(cost, getattr(block.scope.node, "lineno", 0), first, last, new)


def _else_moved_out(code: Code, block: Block, statement: ast.stmt) -> Iterator[Edit]:
    """Yields what an `else` does on the first pass, done once its loop is over."""
    if not (isinstance(block.owner, ast.For | ast.While) and statement is block.statements[-1]):
        return
    while isinstance(statement, ast.If) and statement.orelse:
        above, inner = statement.body[-1], statement.orelse[0]
        if not code.is_elif(inner):
            if len(statement.orelse) == 1 and height(inner) == 1 and code.starts_its_line(inner):
                new = code.indented(inner, code.indent_of(block.owner))
                start, end = code.lines_of(above)[1], code.lines_of(inner)[1]
                yield Edit(1.5, block.owner.lineno, start, end, new)
            return
        statement = inner


def _insertions(code: Code, gap: Gap) -> Iterator[Replacement]:
    scope = gap.block.scope
    is_outermost = gap.block.owner is scope.node
    if gap.after is None:
        if scope.is_function:
            cost = 1.7 if is_outermost else 2.9
            yield from ((cost, f"return {answer}") for answer in _answers(code, scope))
        if gap.block.in_loop:
            yield from ((2.4, "break"), (3, "continue"))
        if isinstance(gap.block.owner, ast.While):
            tested = (n.id for n in ast.walk(gap.block.owner.test) if isinstance(n, ast.Name))
            for name in dict.fromkeys(name for name in tested if name in scope.variables):
                yield from ((2, f"{name} += 1"), (2.2, f"{name} -= 1"))
    if is_outermost and gap.before is None:
        yield from _openings(code, scope)


def _openings(code: Code, scope: Scope) -> Iterator[Replacement]:
    """Yields what is forgotten at the start: an import, a first value, a copy, a base case."""
    read = [node.id for node in ast.walk(scope.node) if isinstance(node, ast.Name)]
    for name in dict.fromkeys(read):
        if name in sys.stdlib_module_names and not code.is_defined(name):
            yield 0.5, f"import {name}"
        elif name not in scope.parameters and (
            name in scope.variables or not code.is_defined(name)
        ):
            yield from ((3, f"{name} = {first}") for first in ("0", "[]"))
        if name in code.surroundings.names and name in stored_in(scope.node) and scope.is_function:
            yield 1.5, f"global {name}"
    for name in scope.parameters:
        if name != "self":
            yield 2.8, f"{name} = list({name})"
            for blank in code.surroundings.blanks:
                yield 2.3, f"if not {name}: return {blank}"
