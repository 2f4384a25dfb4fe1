"""A piece of a student's source, and edits to its text. All that is not edited stays as written."""

import ast
import builtins
import math
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from grader.languages.capabilities.editing import Edit
from grader.languages.python.analysis.scopes import (
    FUNCTIONS,
    LEAVES,
    binds,
    called,
    is_docstring,
    own_nodes,
)
from grader.languages.python.loading.syntax import parse

NO_FIX = math.inf
"""The cost of an edit that only makes a slip, and is not worth trying as a fix."""
_MOST_VARIABLES = 12
_ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Subscript, ast.Attribute, ast.List, ast.Dict)
_HOLD_EXPRESSIONS = (ast.expr, ast.comprehension, ast.keyword, ast.arguments, ast.withitem)
_BINDS_TIGHTLY = (ast.BinOp, ast.UnaryOp, ast.Attribute, ast.Starred)


Replacement = tuple[float, str]
"""A cost, and the text to put in the place of an expression or a statement."""


class Slip(NamedTuple):
    """A replacement that makes a likely mistake in right code, and so is used for mutants too."""

    cost: float
    text: str


class Surroundings(NamedTuple):
    """What the rest of the student's work, and the check, say about a piece of code."""

    names: Set[str] = frozenset()
    """Those that its file defines."""
    attributes: Sequence[str] = ()
    """Those that its classes define."""
    blanks: Sequence[str] = ()
    """As in `EditHints`, but written as source."""
    has_text: bool = False
    is_program: bool = False


class Scope:
    """A function, or the top level."""

    def __init__(self, node: ast.AST, outer: "Scope | None") -> None:
        self.node = node
        self.is_function = isinstance(node, FUNCTIONS)
        self.name: str = getattr(node, "name", "")
        nodes = sorted(filter(binds, own_nodes(node)), key=_position)
        self.parameters = [bound.arg for bound in nodes if isinstance(bound, ast.arg)]
        self.hints = {
            parameter.arg: parameter.annotation and ast.unparse(parameter.annotation)
            for parameter in nodes
            if isinstance(parameter, ast.arg) and parameter.arg not in ("self", "cls")
        }
        own = [bound.id for bound in nodes if isinstance(bound, ast.Name)]
        inherited = outer.variables if outer and outer.is_function else []
        self.variables: list[str] = [*dict.fromkeys([*self.parameters, *own, *inherited])]
        del self.variables[_MOST_VARIABLES:]
        loops = (child for child in own_nodes(node) if isinstance(child, ast.For))
        self.loop_variables = {name for loop in loops for name in stored_in(loop.target)}


class Block(NamedTuple):
    """Statements that follow one another at the same indent."""

    statements: list[ast.stmt]
    owner: ast.AST
    scope: Scope
    in_loop: bool


class Code:
    """A top-level statement, or a whole program. Raises `SyntaxError` if it does not parse."""

    def __init__(self, text: str, surroundings: Surroundings) -> None:
        self.text, self.surroundings = text, surroundings
        self.tree = parse(text)
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._is_ascii = text.isascii()
        self.blocks = list(self._blocks_in(self.tree, Scope(self.tree, None), in_loop=False))

    def _blocks_in(self, node: Any, scope: Scope, in_loop: bool) -> Iterator[Block]:
        if isinstance(node, FUNCTIONS):
            scope, in_loop = Scope(node, scope), False
        for field in "body", "orelse", "finalbody":
            if statements := getattr(node, field, None):
                loops = in_loop or (field == "body" and isinstance(node, ast.For | ast.While))
                yield Block(statements, node, scope, loops)
                for statement in statements:
                    yield from self._blocks_in(statement, scope, loops)
        for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            yield from self._blocks_in(part, scope, in_loop)

    @cached_property
    def bound(self) -> set[str]:
        own = {name for node in ast.walk(self.tree) if (name := binds(node))}
        return own | set(self.surroundings.names)

    def is_defined(self, name: str) -> bool:
        return name in self.bound or hasattr(builtins, name)

    def runs(self, block: Block) -> bool:
        """Returns True if the block is run by a call, and not just once as the file loads."""
        return block.scope.is_function or self.surroundings.is_program

    def span(self, node: Any) -> tuple[int, int]:
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, line: int, column: int) -> int:
        if not self._is_ascii:  # Python counts columns in bytes.
            column = len(self._lines[line - 1].encode()[:column].decode(errors="ignore"))
        return self._starts[line - 1] + column

    def source(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def replaced(self, node: ast.AST, line: int, replacement: Replacement) -> Edit:
        cost, text = replacement
        return Edit(cost, line, *self.span(node), text, isinstance(replacement, Slip))

    def atom(self, node: ast.expr) -> str:
        """Returns a node's source, in brackets if an operator beside it would take it apart."""
        return self.source(node) if isinstance(node, _ATOMS) else f"({self.source(node)})"

    def line_span(self, first: int, last: int) -> tuple[int, int]:
        return self._starts[first - 1], self._starts[last]

    def lines_of(self, statement: ast.stmt) -> tuple[int, int]:
        """Returns the span of a statement's whole lines, with the last one's newline."""
        return self.line_span(statement.lineno, statement.end_lineno or statement.lineno)

    def indent_of(self, statement: ast.AST) -> str:
        line = self._lines[getattr(statement, "lineno", 1) - 1]
        return line[: len(line) - len(line.lstrip())]

    def starts_its_line(self, statement: ast.stmt) -> bool:
        return statement.col_offset == len(self.indent_of(statement))

    def is_elif(self, statement: ast.stmt) -> bool:
        return self.text.startswith("elif", self.span(statement)[0])

    def indented(self, statement: ast.stmt, indent: str) -> str:
        """Returns a statement's whole lines, moved to another indent."""
        start, end = self.lines_of(statement)
        lines, old = self.text[start:end].split("\n")[:-1], self.indent_of(statement)
        return "".join(f"{indent}{line.removeprefix(old)}\n" for line in lines)

    def gaps(self) -> Iterator["Gap"]:
        """Yields each place where a statement could be put."""
        for block in filter(self.runs, self.blocks):
            first = block.statements[0]
            if not self.starts_its_line(first) or self.is_elif(first):
                continue
            indent = self.indent_of(first)
            code = [statement for statement in block.statements if not is_docstring(statement)]
            for before, after in zip([None, *code], [*code, None], strict=True):
                if isinstance(before, LEAVES):
                    break
                if after and self.starts_its_line(after) and not isinstance(after, FUNCTIONS):
                    yield Gap(self.lines_of(after)[0], indent, after.lineno, block, before, after)
                elif before and not after:
                    yield Gap(self.lines_of(before)[1], indent, before.lineno, block, before, None)


class Gap(NamedTuple):
    offset: int
    indent: str
    line: int
    block: Block
    before: ast.stmt | None
    after: ast.stmt | None

    def filled(self, cost: float, text: str) -> Edit:
        lines = "".join(f"{self.indent}{line}\n" for line in text.split("\n"))
        return Edit(cost, self.line, self.offset, self.offset, lines)


def height(statement: ast.stmt) -> int:
    return (statement.end_lineno or statement.lineno) - statement.lineno + 1


def stored_in(node: ast.AST) -> list[str]:
    names = (child for child in ast.walk(node) if isinstance(child, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def needs_brackets(node: ast.expr, parent: ast.AST) -> bool:
    """Returns True if a sum in the place of `node` would have to be in brackets."""
    is_indexed = isinstance(parent, ast.Subscript) and node is parent.value
    return is_indexed or isinstance(parent, _BINDS_TIGHTLY)


def expressions_in(node: ast.AST) -> Iterator[tuple[ast.expr, ast.AST]]:
    """Yields each expression of a statement, but not of its blocks, with what holds it."""
    if isinstance(node, ast.Assert | ast.ClassDef) or called(node) == "input":
        return
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns", "decorator_list", "format_spec"):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.expr):
                yield child, node
            if isinstance(child, _HOLD_EXPRESSIONS):
                yield from expressions_in(child)


def _position(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset
