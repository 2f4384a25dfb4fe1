"""Edits that take a statement, a condition or a constant from the reference.

What is borrowed is small, and is written with the student's own variables. A whole answer would
mend any program, at whichever line it was put, and so would point nowhere.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import islice, permutations
from typing import NamedTuple

from grader.languages.capabilities.editing import ALWAYS, Edit
from grader.languages.python.analysis.scopes import FUNCTIONS, binds, is_docstring
from grader.languages.python.edits.code import (
    Code,
    Scope,
    Surroundings,
    expressions_in,
)

_MOST_NODES = 40
_MOST_RENAMINGS = 12
_MOST_NUMBERS, _MOST_TEXTS = 12, 100
_MOST_FROM_OTHER_FUNCTIONS = 12
_SIMPLE = (ast.Return, ast.Assign, ast.AugAssign, ast.Expr, ast.Raise, ast.Delete)
_OWN_VARIABLE = re.compile(r"__lent(\d+)__")


class _Piece(NamedTuple):
    role: str
    """`test`, `iter`, `guard`, or the class of a statement."""
    template: str
    """Its source, with the first of its `variables` written `__lent0__`, and so on."""
    variables: list[str]
    scope: Scope
    others: set[str]
    """The names that it needs from outside its function."""
    is_whole_body: bool


class Lendings:
    """What may be borrowed from some of the reference's source. With none, nothing is."""

    def __init__(self, sources: Iterable[str] = (), is_program: bool = False) -> None:
        self.pieces: list[_Piece] = []
        self.constants: list[object] = []
        for source in sources:
            self._add(Code(source, Surroundings(is_program=is_program)))

    def _add(self, code: Code) -> None:
        for block in code.blocks:
            statements = [
                statement for statement in block.statements if not is_docstring(statement)
            ]
            for statement in statements:
                self.constants += _constants_in(statement)
                is_whole = block.owner is block.scope.node and len(statements) == 1
                for role, node in _parts(statement) if code.runs(block) else ():
                    if sum(isinstance(part, ast.expr) for part in ast.walk(node)) <= _MOST_NODES:
                        self.pieces.append(_piece(role, node, block.scope, is_whole))


def _constants_in(statement: ast.stmt) -> list[object]:
    nodes = [node for node, _ in expressions_in(statement)]
    specs = [n.format_spec for n in nodes if isinstance(n, ast.FormattedValue) and n.format_spec]
    nodes += [value for spec in specs for value in getattr(spec, "values", ())]
    return [node.value for node in nodes if isinstance(node, ast.Constant)]


def _parts(statement: ast.stmt) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(statement, _SIMPLE):
        yield type(statement).__name__, statement
    if isinstance(statement, ast.For):
        yield "iter", statement.iter
    if isinstance(statement, ast.If | ast.While):
        yield "test", statement.test
    if isinstance(statement, ast.If) and isinstance(statement.body[0], _SIMPLE):
        yield "guard", ast.If(statement.test, statement.body[:1], [])


def _piece(role: str, node: ast.AST, scope: Scope, is_whole_body: bool) -> _Piece:
    copy = ast.parse(ast.unparse(node))
    inner = {binds(part) for part in ast.walk(copy)} - set(scope.variables)
    variables: list[str] = []
    others = set()
    for part in ast.walk(copy):
        if isinstance(part, ast.Name) and part.id in scope.variables:
            if part.id not in variables:
                variables.append(part.id)
            part.id = f"__lent{variables.index(part.id)}__"
        elif isinstance(part, ast.Name) and part.id not in inner:
            others.add(part.id)
    return _Piece(role, ast.unparse(copy), variables, scope, others, is_whole_body)


def borrowed_edits(code: Code, lendings: Lendings) -> Iterator[Edit]:
    yield from _constants(code, lendings.constants)
    scopes = dict.fromkeys(block.scope for block in code.blocks if code.runs(block))
    offers = {scope: list(_offers(code, scope, lendings)) for scope in scopes}
    for block in filter(code.runs, code.blocks):
        for statement in block.statements:
            for role, node in _parts(statement):
                if role == "guard" or is_docstring(statement):
                    continue
                start, end = code.span(node)
                for cost, piece, text in offers[block.scope]:
                    if piece.role == role or {piece.role, role} <= {"Assign", "AugAssign", "Expr"}:
                        cost += 1.4 * _unlikeness(text, code.source(node))
                        yield Edit(cost, statement.lineno, start, end, text)
    for gap in code.gaps():
        is_outermost = gap.block.owner is gap.block.scope.node
        for cost, piece, text in offers[gap.block.scope]:
            # Before other code, a `return` would leave all of that unused.
            leaves = piece.role in ("Return", "Raise")
            if piece.role not in ("test", "iter") and not (leaves and gap.after):
                yield gap.filled(cost + (0 if leaves and is_outermost else 1), text)


def _offers(code: Code, scope: Scope, lendings: Lendings) -> Iterator[tuple[float, _Piece, str]]:
    """Yields each piece that could stand in a scope, in each way of naming its variables."""
    own = [piece for piece in lendings.pieces if piece.scope.name == scope.name]
    statements = [node for node in ast.walk(scope.node) if isinstance(node, ast.stmt)]
    is_short = sum(not isinstance(s, FUNCTIONS) and not is_docstring(s) for s in statements) <= 2
    for piece in own or lendings.pieces[:_MOST_FROM_OTHER_FUNCTIONS]:
        if all(map(code.is_defined, piece.others)) and (is_short or not piece.is_whole_body):
            for rank, names in enumerate(_renamings(piece, scope)):
                yield 2.2 + 0.1 * rank, piece, _with_variables(piece.template, names)


def _with_variables(template: str, names: Sequence[str]) -> str:
    return _OWN_VARIABLE.sub(lambda found: names[int(found[1])], template)


def _renamings(piece: _Piece, scope: Scope) -> list[list[str]]:
    """Lists the student's variables that could stand for the piece's, the likeliest first."""
    fixed = {}
    if piece.scope.name == scope.name:
        fixed = dict(zip(piece.scope.parameters, scope.parameters, strict=False))
    free = [name for name in piece.variables if name not in fixed]
    spare = [name for name in scope.variables if name not in fixed.values()]

    def misfit(chosen: Sequence[str]) -> int:
        pairs = list(zip(free, chosen, strict=True))
        roles = sum(
            (a in piece.scope.loop_variables) != (b in scope.loop_variables) for a, b in pairs
        )
        return 2 * roles + sum(a != b for a, b in pairs)

    choices = sorted(islice(permutations(spare, len(free)), 500), key=misfit)[:_MOST_RENAMINGS]
    # The student may work on the parameter itself, where the reference makes a copy of it.
    if len(free) == 1 and free[0] not in piece.scope.loop_variables:
        choices += [(name,) for name in fixed.values()]
    mappings = (fixed | dict(zip(free, chosen, strict=True)) for chosen in choices)
    return [[mapping[name] for name in piece.variables] for mapping in mappings]


def _unlikeness(one: str, other: str) -> float:
    """Returns 0 for texts with the same words, up to 1 for those that share none."""
    ours, theirs = (set(re.findall(r"\w+|[^\w\s]+", text)) for text in (one, other))
    return len(ours ^ theirs) / max(len(ours | theirs), 1)


def _constants(code: Code, constants: Sequence[object]) -> Iterator[Edit]:
    numbers = [*dict.fromkeys(n for n in constants if type(n) in (int, float))][:_MOST_NUMBERS]
    texts = [*dict.fromkeys(s for s in constants if isinstance(s, str) and s)][:_MOST_TEXTS]
    for block in code.blocks:
        for statement in block.statements:
            line = statement.lineno if code.runs(block) else ALWAYS
            for node, parent in () if is_docstring(statement) else expressions_in(statement):
                if isinstance(node, ast.JoinedStr):
                    yield from _in_f_string(code, line, node, texts)
                elif isinstance(node, ast.Constant) and not isinstance(parent, ast.JoinedStr):
                    for cost, other in _alike(node.value, numbers, texts):
                        yield Edit(cost, line, *code.span(node), repr(other))


def _alike(
    value: object, numbers: Sequence[object], texts: Sequence[str]
) -> Iterator[tuple[float, object]]:
    if type(value) in (int, float):
        # One that the reference does not have at all is the more suspect.
        yield from (
            (2.6 if value in numbers else 1.7, number) for number in numbers if number != value
        )
    elif isinstance(value, str) and len(value) < 200:
        for text in get_close_matches(value, [text for text in texts if text != value], 4, 0):
            unlike = 1 - SequenceMatcher(None, value, text).ratio()
            yield (2.6 if value in texts else 1) + unlike, text


def _in_f_string(
    code: Code, line: int, node: ast.JoinedStr, texts: Sequence[str]
) -> Iterator[Edit]:
    start, end = code.span(node)
    pieces = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
    for piece in pieces:
        at = code.text.find(piece, start + 2, end) if piece and isinstance(piece, str) else -1
        for cost, other in _alike(piece, (), texts) if at >= 0 else ():
            yield Edit(cost, line, at, at + len(str(piece)), repr(other)[1:-1])
