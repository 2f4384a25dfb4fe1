"""Edits within a line: an operator, a constant, a name, a call."""

import ast
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import pairwise

from grader.languages.python.analysis.scopes import called, is_docstring
from grader.marking.locating.edits.code import (
    ALWAYS,
    Code,
    Edit,
    Scope,
    expressions_in,
    needs_brackets,
)

Change = tuple[float, str]
"""A cost, and the text to put in an expression's place."""

# For each operator: how it is written, and those that it is written for, the likeliest first.
_OPERATORS: dict[type, tuple[str, list[str]]] = {
    ast.Lt: ("<", ["<=", ">", ">=", "=="]),
    ast.LtE: ("<=", ["<", ">=", ">", "=="]),
    ast.Gt: (">", [">=", "<", "<=", "=="]),
    ast.GtE: (">=", [">", "<=", "<", "=="]),
    ast.Eq: ("==", ["!=", ">=", "<=", ">", "<", "in"]),
    ast.NotEq: ("!=", ["==", "<", ">", "not in"]),
    ast.In: ("in", ["not in", "=="]),
    ast.NotIn: (r"not\s+in", ["in", "!="]),
    ast.Is: ("is", ["==", "is not"]),
    ast.IsNot: (r"is\s+not", ["!=", "is"]),
    ast.Add: (r"\+", ["-", "*"]),
    ast.Sub: ("-", ["+"]),
    ast.Mult: (r"\*", ["+", "/"]),
    ast.Div: ("/", ["//", "*", "%"]),
    ast.FloorDiv: ("//", ["/", "%", "*"]),
    ast.Mod: ("%", ["//", "/"]),
    ast.Pow: (r"\*\*", ["*"]),
    ast.BitAnd: ("&", ["|", "and"]),
    ast.BitOr: (r"\|", ["&", "or"]),
    ast.BitXor: (r"\^", ["**", "|"]),
    ast.And: ("and", ["or"]),
    ast.Or: ("or", ["and"]),
}
_CONFUSED = [
    group.split()
    for group in (
        *("min max", "any all", "sum len", "int float round", "floor ceil", "sorted reversed"),
        *("list tuple set", "append extend add", "pop remove", "sort reverse", "str repr"),
        *("lower upper title capitalize", "strip lstrip rstrip", "find rfind index count"),
        *("keys values items", "startswith endswith", "isalpha isdigit isalnum", "ljust rjust"),
        *("islower isupper", "pop popleft", "copy deepcopy", "split splitlines"),
        "ValueError TypeError IndexError KeyError",
    )
]
_ORDER_MATTERS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Div: "/", ast.Mod: "%"}
_NUMBERS = (ast.Name, ast.Call, ast.BinOp, ast.Subscript, ast.Attribute)
_VALUES = (ast.Return, ast.Assign, ast.AugAssign)
_TEXT_METHODS = "lower strip split replace join isalpha upper startswith input".split()


def expression_edits(code: Code) -> Iterator[Edit]:
    for block in code.blocks:
        for statement in block.statements:
            if is_docstring(statement):
                continue
            line = statement.lineno if code.runs(block) else ALWAYS
            if isinstance(statement, ast.AugAssign):
                yield from _operator(code, line, statement.op, statement.target, statement.value)
            singles: list[Edit] = []
            for node, parent in expressions_in(statement):
                if isinstance(parent, ast.JoinedStr) or not _is_where_it_says(code, node):
                    continue
                yield from _operators(code, line, node)
                start, end = code.span(node)
                changes = [
                    *_own_changes(code, block.scope, node, parent),
                    *_changes_of_role(code, node, parent),
                    *(_text_changes(code, node, parent) if code.surroundings.has_text else ()),
                ]
                edits = [Edit(cost, line, start, end, new) for cost, new in changes]
                yield from edits
                singles += edits if isinstance(node, ast.Name | ast.Constant) else ()
            yield from _throughout(code, singles)


def _throughout(code: Code, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Yields one change made wherever it applies in a statement, as for `a[0] < b[0]`."""
    alike: dict[tuple[str, str], list[Edit]] = {}
    for edit in edits:
        if edit.new.isidentifier() or edit.new.isdigit():
            alike.setdefault((code.text[edit.start : edit.end], edit.new), []).append(edit)
    for same in alike.values():
        first, *rest = sorted({edit.start: edit for edit in same}.values(), key=lambda e: e.start)
        if rest:
            gaps = (code.text[a.end : b.start] for a, b in pairwise([first, *rest]))
            new = first.new + "".join(gap + first.new for gap in gaps)
            yield first._replace(cost=first.cost + 0.3, end=rest[-1].end, new=new)


def _is_where_it_says(code: Code, node: ast.expr) -> bool:
    """Tells whether its position can be trusted, which before Python 3.12 an f-string's cannot."""
    return not isinstance(node, ast.Name) or code.source(node) == node.id


def _operators(code: Code, line: int, node: ast.expr) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left=left, op=operator, right=right):
            yield from _operator(code, line, operator, left, right)
        case ast.BoolOp(op=joiner, values=values):
            for left, right in pairwise(values):
                yield from _operator(code, line, joiner, left, right)
        case ast.Compare(left=first, ops=tests, comparators=rest):
            for test, left, right in zip(tests, [first, *rest], rest, strict=False):
                yield from _operator(code, line, test, left, right)


def _operator(
    code: Code, line: int, operator: ast.AST, left: ast.expr, right: ast.expr
) -> Iterator[Edit]:
    pattern, others = _OPERATORS.get(type(operator), ("", []))
    found = re.compile(pattern).search(code.text, code.span(left)[1], code.span(right)[0])
    if found:
        for rank, other in enumerate(others):
            new = f" {other} " if other[0].isalpha() and not pattern[0].isalpha() else other
            yield Edit(1 + rank * 0.4, line, found.start(), found.end(), new)


def _own_changes(code: Code, scope: Scope, node: ast.expr, parent: ast.AST) -> Iterator[Change]:
    """Yields what an expression of its kind may have been meant to be, wherever it stands."""
    match node:
        case ast.Name():
            yield from _names(code, scope, node, parent)
        case ast.Constant():
            yield from _constants(scope, node.value)
        case ast.Attribute():
            yield from _attributes(code, node, parent)
        case ast.Call():
            yield from _calls(code, node)
        case ast.Subscript():
            yield from _subscripts(code, node)
        case ast.UnaryOp(operand=operand):
            yield 1.6, code.source(operand)
        case ast.BinOp(left=left, op=operator, right=right):
            yield from _arithmetic(code, left, operator, right)
        case ast.BoolOp(op=joiner, values=values):
            word = " and " if isinstance(joiner, ast.And) else " or "
            for dropped in values:
                yield 2.2, word.join(code.source(each) for each in values if each is not dropped)
            yield 2.4, word.join(map(code.source, reversed(values)))
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as test], comparators=[right]):
            if code.source(right) in ("[]", "()", "''", '""', "{}", "None", "0", "False"):
                sign = "==" if isinstance(test, ast.Eq) else "!="
                yield 1.5, f"len({code.source(left)}) {sign} 0"
        case ast.Tuple(elts=items, ctx=ast.Load()) | ast.List(elts=items, ctx=ast.Load()):
            inside = ", ".join(map(code.source, items))
            if isinstance(node, ast.Tuple) and not isinstance(parent, ast.Subscript):
                yield 2, f"[{inside}]"
            if len(items) == 1:
                yield from ((2.5, code.atom(items[0])), (2.8, f"({inside},)"), (2.8, "[]"))
            elif not items:
                yield from ((2.8, blank) for blank in ("()", "''", "{}", "set()", "0"))
        case ast.Dict(keys=[]):
            yield from ((2, "[]"), (2, "set()"))
    if isinstance(node, ast.Tuple | ast.List) and len(node.elts) == 2:
        first, second = map(code.source, node.elts)
        whole = code.source(node)
        opening, closing = whole[: whole.find(first)], whole[whole.rfind(second) + len(second) :]
        yield 1.8, f"{opening}{second}, {first}{closing}"


def _names(code: Code, scope: Scope, node: ast.Name, parent: ast.AST) -> Iterator[Change]:
    name, is_callee = node.id, isinstance(parent, ast.Call) and node is parent.func
    is_unknown = not code.is_defined(name)
    if is_unknown:
        known = sorted(code.bound | {"True", "False", "None", "len", "range", "print"})
        yield from ((0.4, each) for each in get_close_matches(name, known, 2, 0.5))
    if "self" in scope.parameters and name in code.surroundings.attributes:
        yield 0.4 if is_unknown else 1.6, f"self.{name}"
    if is_callee:
        yield from ((1.8, other) for other in _confused_with(name))
        return
    if name == "self":
        return
    cost = 2.0 if name in code.bound else 0.6
    if isinstance(node.ctx, ast.Store):
        cost = 2.8
    yield from ((cost, each) for each in scope.variables if each not in (name, "self"))
    # A position is taken for the item at it.
    if name in scope.loop_variables and isinstance(node.ctx, ast.Load):
        yield from ((2.7, f"{each}[{name}]") for each in scope.parameters if each != "self")


def _confused_with(name: str) -> list[str]:
    return [other for group in _CONFUSED if name in group for other in group if other != name]


def _constants(scope: Scope, value: object) -> Iterator[Change]:
    if isinstance(value, bool):
        yield 1.2, str(not value)
    elif isinstance(value, int | float):
        yield from ((1.4, repr(value + step)) for step in (1, -1))
        yield from ((2.2, repr(other)) for other in (0, 1, -value) if abs(other - value) > 1)
        yield from ((3.2, each) for each in scope.variables if each != "self")
    elif isinstance(value, str) and len(value) < 80:
        others = value.strip(), f"{value} ", value.lower(), value.capitalize(), ""
        yield from ((2.8, repr(other)) for other in others if other != value)


def _attributes(code: Code, node: ast.Attribute, parent: ast.AST) -> Iterator[Change]:
    owner, own = code.atom(node.value), code.surroundings.attributes
    yield from ((1.8, f"{owner}.{other}") for other in _confused_with(node.attr))
    if owner == "self" or node.attr in own:
        yield from ((2.1, f"{owner}.{other}") for other in own[:12] if other != node.attr)
    elif not _confused_with(node.attr):
        methods = [name for group in _CONFUSED for name in group]
        yield from ((1.8, f"{owner}.{each}") for each in get_close_matches(node.attr, methods, 1))
    if isinstance(node.ctx, ast.Load) and not (
        isinstance(parent, ast.Call) and node is parent.func
    ):
        yield 2, f"{owner}.{node.attr}()"


def _calls(code: Code, node: ast.Call) -> Iterator[Change]:
    callee, given = code.source(node.func), [code.source(each) for each in node.args]
    named = [code.source(each) for each in node.keywords]

    def call(*arguments: str) -> str:
        return f"{callee}({', '.join(arguments)})"

    if isinstance(node.func, ast.Attribute):
        yield 2.5, code.source(node.func.value)
    elif given and callee not in ("print", "range"):
        yield 2.2, code.atom(node.args[0])
    if len(given) == 1 and not named and (callee in code.bound or not code.is_defined(callee)):
        yield 2.4, f"{callee}[{given[0]}]"
    for at in range(len(given) - 1):
        yield 2.2, call(*given[:at], given[at + 1], given[at], *given[at + 2 :], *named)
    arguments = [*given, *named]
    if len(arguments) > 1 or called(node) in ("pop", "split"):
        yield from ((2.6, call(*arguments[:i], *arguments[i + 1 :])) for i in range(len(arguments)))
    added = {"sorted": "reverse=True", "sort": "reverse=True", "print": "end=''", "round": "2"}
    if extra := added.get(called(node)):
        yield 2.6, call(*arguments, extra)
    if called(node) == "pop" and not given:
        yield 1.8, call("0")
    if callee == "range" and len(given) == 1:
        yield 2.2, call("1", *given)


def _subscripts(code: Code, node: ast.Subscript) -> Iterator[Change]:
    owner, index = code.atom(node.value), node.slice
    if isinstance(node.ctx, ast.Load):
        yield 2.8, owner
    if isinstance(index, ast.Slice):
        lower, upper = (code.source(each) if each else "" for each in (index.lower, index.upper))
        if not index.step:
            others = f"{upper}:{lower}", f"{lower or 1}:{upper}", f"{lower}:{upper or -1}"
            yield from ((2.6, f"{owner}[{each}]") for each in others)
    elif isinstance(node.ctx, ast.Load):
        yield 2.6, code.atom(index)
        if isinstance(node.value, ast.Attribute) or owner in ("range", "len"):
            yield 1.6, f"{owner}({code.source(index)})"
        if isinstance(index, ast.BinOp):
            yield 2.8, f"{owner}[{code.atom(index)} % len({owner})]"
        if isinstance(index, ast.Name):
            yield 3.2, f"{owner}.get({index.id}, 0)"


def _arithmetic(code: Code, left: ast.expr, operator: ast.AST, right: ast.expr) -> Iterator[Change]:
    yield 0.9 if isinstance(right, ast.Constant) else 2.4, code.source(left)
    yield 2.4, code.source(right)
    if sign := _ORDER_MATTERS.get(type(operator)):
        yield 2.4, f"{code.atom(right)} {sign} {code.atom(left)}"
    # Brackets were forgotten, as in `a + b / 2`.
    if isinstance(operator, ast.Add | ast.Sub) and isinstance(right, ast.BinOp):
        rest = code.text[code.span(right.left)[1] : code.span(right)[1]]
        yield 2, f"({code.source(left)} {sign} {code.source(right.left)}){rest}"


def _changes_of_role(code: Code, node: ast.expr, parent: ast.AST) -> Iterator[Change]:
    """Yields what may have been meant, given what the expression is used for."""
    if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        return
    text, atom = code.source(node), code.atom(node)
    is_value = isinstance(parent, _VALUES) and node is parent.value
    is_argument = node in getattr(parent, "args", ()) if isinstance(parent, ast.Call) else False
    is_index = isinstance(parent, ast.Slice) or node is getattr(parent, "slice", None)
    is_bound = is_index or (is_argument and called(parent) == "range")
    may_be_off = is_bound or is_value or is_argument or isinstance(parent, ast.Compare | ast.BinOp)
    if isinstance(node, _NUMBERS) and may_be_off and called(parent) != "len":
        cost = 1.9 if is_bound or isinstance(parent, ast.Return) else 2.9
        for shifted in f"{text} + 1", f"{text} - 1":
            yield cost, f"({shifted})" if needs_brackets(node, parent) else shifted
    if node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ()):
        yield from _conditions(code, node)
    elif isinstance(parent, ast.For | ast.comprehension) and node is parent.iter:
        yield from _sequences(code, node)
    elif isinstance(node, _NUMBERS) and _is_added(node, parent):
        yield from ((2.3, f"[{text}]"), (2.9, f"str({text})"), (3.1, f"({text},)"))
    if isinstance(node, ast.Name) and (is_bound or isinstance(parent, ast.Compare)):
        yield 2.9, f"len({text})"
    if is_value and isinstance(node, _NUMBERS):
        yield from ((3.1, f"{name}({text})") for name in ("list", "int"))
        if isinstance(parent, ast.Return):
            names = "sorted", "abs", "str", "tuple", "len", "float"
            yield from ((3.3, f"{name}({text})") for name in names)
            yield from ((3.3, each) for each in (f"{atom}[::-1]", f"''.join({text})", f"-{atom}"))


def _is_added(node: ast.expr, parent: ast.AST) -> bool:
    is_target = node is getattr(parent, "target", None)
    return isinstance(getattr(parent, "op", None), ast.Add) and not is_target


def _conditions(code: Code, node: ast.expr) -> Iterator[Change]:
    text = code.source(node)
    if not isinstance(node, ast.Compare | ast.UnaryOp):
        yield 1.8, f"not {code.atom(node)}"
    if isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript):
        yield 2, f"{text} is not None"
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield 2, f"{code.source(node.operand)} is None"
    # It looks into something that may be empty.
    indexed = (each.value for each in ast.walk(node) if isinstance(each, ast.Subscript))
    for owner in dict.fromkeys(map(code.source, indexed)):
        yield from ((2.6, f"not {owner} or {text}"), (2.7, f"{owner} and {text}"))


def _sequences(code: Code, node: ast.expr) -> Iterator[Change]:
    text, atom = code.source(node), code.atom(node)
    if called(node) == "range":
        yield 3, f"reversed({text})"
        measured = (each for each in ast.walk(node) if called(each) == "len")
        yield from ((2.6, code.source(a)) for each in measured for a in getattr(each, "args", ()))
        return
    yield from ((2.4, each) for each in (f"range({text})", f"range(len({text}))", f"list({text})"))
    others = f"enumerate({text})", f"{atom}[::-1]", f"sorted({text})", f"{atom}.items()"
    yield from ((3, each) for each in (*others, f"{atom}[1:]", f"{atom}.split()"))


def _text_changes(code: Code, node: ast.expr, parent: ast.AST) -> Iterator[Change]:
    """Yields the conversions that are forgotten in code that handles text."""
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    is_used = isinstance(parent, ast.Compare | ast.For | ast.comprehension | ast.Return)
    is_receiver = isinstance(parent, ast.Attribute) and parent.attr in _TEXT_METHODS
    if called(node) == "input":
        yield from ((1.6, f"{name}({code.source(node)})") for name in ("int", "float"))
    elif not (is_read and isinstance(node, _NUMBERS)):
        return
    if is_used or called(node) == "input" or is_receiver:
        yield from ((3, f"{code.atom(node)}.{name}()") for name in ("lower", "strip", "upper"))
