"""Edits within a line: an operator, a constant, a name, a call."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from itertools import pairwise

from grader.languages.capabilities.editing import ALWAYS, Edit
from grader.languages.python.analysis.scopes import called, is_docstring
from grader.languages.python.edits.code import (
    NO_FIX,
    Code,
    Replacement,
    Scope,
    Slip,
    expressions_in,
    needs_brackets,
)
from grader.languages.python.edits.confusions import (
    CONFUSED,
    FORGOTTEN,
    FORGOTTEN_STEPS,
    FUNCTION_SLIPS,
    METHOD_SLIPS,
    OPERATORS,
)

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
                edits = [*_operator(code, line, statement.op, statement.target, statement.value)]
                yield from edits[:1]
                yield from (edit._replace(is_slip=False) for edit in edits[1:])
            singles: list[Edit] = []
            for node, parent in expressions_in(statement):
                if isinstance(parent, ast.JoinedStr) or not _has_true_position(code, node):
                    continue
                yield from _operators(code, line, node)
                replacements = [
                    *_by_kind(code, block.scope, node, parent),
                    *_by_role(code, node, parent),
                    *(_conversions(code, node, parent) if code.surroundings.has_text else ()),
                ]
                edits = [code.replaced(node, line, replacement) for replacement in replacements]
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
            yield first._replace(cost=first.cost + 0.3, end=rest[-1].end, new=new, is_slip=False)


def _has_true_position(code: Code, node: ast.expr) -> bool:
    """Returns False for a name in an f-string, whose position is wrong before Python 3.12."""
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
    pattern, others, slips = OPERATORS.get(type(operator), ("", [], []))
    # Nobody writes `<` for `==` beside a word or a collection.
    is_word = isinstance(right, ast.Constant) and isinstance(right.value, str)
    if isinstance(operator, ast.cmpop) and (is_word or isinstance(right, ast.List | ast.Tuple)):
        slips = slips[:1]
    found = re.compile(pattern).search(code.text, code.span(left)[1], code.span(right)[0])
    if found:
        for rank, other in enumerate(others):
            new = f" {other} " if other[0].isalpha() and not pattern[0].isalpha() else other
            yield Edit(1 + rank * 0.4, line, found.start(), found.end(), new, other in slips)


def _by_kind(code: Code, scope: Scope, node: ast.expr, parent: ast.AST) -> Iterator[Replacement]:
    """Yields what an expression of its kind may have been meant to be, wherever it stands."""
    match node:
        case ast.Name():
            yield from _names(code, scope, node, parent)
        case ast.Constant():
            yield from _constants(scope, node.value)
        case ast.Attribute():
            yield from _attributes(code, node, parent)
        case ast.Call():
            yield from _calls(code, node, parent)
        case ast.Subscript():
            yield from _subscripts(code, node)
        case ast.UnaryOp(operand=operand):
            yield Slip(1.6, code.source(operand))
        case ast.JoinedStr():
            yield from _f_strings(node)
        case ast.BinOp(left=left, op=operator, right=right):
            yield from _arithmetic(code, left, operator, right)
        case ast.BoolOp(op=joiner, values=values):
            word = " and " if isinstance(joiner, ast.And) else " or "
            for dropped in values:
                kept = (value for value in values if value is not dropped)
                yield Slip(2.2, word.join(_operand(code, value) for value in kept))
            yield 2.4, word.join(map(code.source, reversed(values)))
        case ast.Compare():
            yield from _comparisons(code, node)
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


def _operand(code: Code, node: ast.expr) -> str:
    """Returns the source of an operand of `and` or `or`, with the brackets that it needs there."""
    return code.atom(node) if isinstance(node, ast.BoolOp | ast.IfExp) else code.source(node)


def _comparisons(code: Code, node: ast.Compare) -> Iterator[Replacement]:
    left = code.source(node.left)
    match node:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as test], comparators=[right]):
            if code.source(right) in ("[]", "()", "''", '""', "{}", "None", "0", "False"):
                yield 1.5, f"len({left}) {'==' if isinstance(test, ast.Eq) else '!='} 0"
        case ast.Compare(ops=[ast.IsNot()], comparators=[ast.Constant(value=None)]):
            yield Slip(NO_FIX, code.atom(node.left))
        case ast.Compare(ops=[ast.Is()], comparators=[ast.Constant(value=None)]):
            yield Slip(NO_FIX, f"not {code.atom(node.left)}")
        case ast.Compare(ops=[low, high], comparators=[middle, right]):
            halves = ast.Compare(node.left, [low], [middle]), ast.Compare(middle, [high], [right])
            yield from (Slip(NO_FIX, ast.unparse(half)) for half in halves)


def _f_strings(node: ast.JoinedStr) -> Iterator[Replacement]:
    for index, piece in enumerate(node.values):
        if isinstance(piece, ast.Constant):
            values = list(node.values)
            values[index] = ast.Constant(_mistyped(str(piece.value)))
            yield Slip(NO_FIX, ast.unparse(ast.JoinedStr(values)))


def _mistyped(text: str) -> str:
    return text[:-1] if len(text) > 1 else f"{text}x"


def _names(code: Code, scope: Scope, node: ast.Name, parent: ast.AST) -> Iterator[Replacement]:
    name, is_callee = node.id, isinstance(parent, ast.Call) and node is parent.func
    is_unknown = not code.is_defined(name)
    if is_unknown:
        known = sorted(code.bound | {"True", "False", "None", "len", "range", "print"})
        yield from ((0.4, close) for close in get_close_matches(name, known, 2, 0.5))
    if "self" in scope.parameters and name in code.surroundings.attributes:
        yield 0.4 if is_unknown else 1.6, f"self.{name}"
    if is_callee:
        yield from _confusions(name, FUNCTION_SLIPS)
        return
    if name == "self":
        return
    cost = 2.0 if name in code.bound else 0.6
    if isinstance(node.ctx, ast.Store):
        cost = 2.8
    # Parameters with the same hint are mistaken for one another.
    hints = scope.hints if name in scope.hints and isinstance(node.ctx, ast.Load) else {}
    alike = [other for other in hints if hints[other] == hints[name]][:4]
    for other in scope.variables:
        if other not in (name, "self"):
            yield Slip(cost, other) if other in alike else (cost, other)
    # A position is taken for the item at it.
    if name in scope.loop_variables and isinstance(node.ctx, ast.Load):
        yield from (
            (2.7, f"{sequence}[{name}]") for sequence in scope.parameters if sequence != "self"
        )


def _confused_with(name: str) -> list[str]:
    return [other for group in CONFUSED if name in group for other in group if other != name]


def _confusions(name: str, slips: Mapping[str, str], prefix: str = "") -> Iterator[Replacement]:
    yield from ((1.8, prefix + other) for other in _confused_with(name) if other != slips.get(name))
    if name in slips:
        yield Slip(1.8, prefix + slips[name])


def _constants(scope: Scope, value: object) -> Iterator[Replacement]:
    if isinstance(value, bool):
        yield Slip(1.2, str(not value))
    elif isinstance(value, int | float):
        yield from (Slip(1.4, repr(value + step)) for step in (1, -1))
        yield from ((2.2, repr(other)) for other in (0, 1, -value) if abs(other - value) > 1)
        yield from ((3.2, variable) for variable in scope.variables if variable != "self")
    elif isinstance(value, str):
        yield Slip(NO_FIX, repr(_mistyped(value)))
    if isinstance(value, str) and len(value) < 80:
        others = value.strip(), f"{value} ", value.lower(), value.capitalize(), ""
        yield from ((2.8, repr(other)) for other in others if other != value)


def _attributes(code: Code, node: ast.Attribute, parent: ast.AST) -> Iterator[Replacement]:
    owner, own = code.atom(node.value), code.surroundings.attributes
    is_callee = isinstance(parent, ast.Call) and node is parent.func
    yield from _confusions(node.attr, METHOD_SLIPS if is_callee else {}, f"{owner}.")
    if owner == "self" or node.attr in own:
        yield from ((2.1, f"{owner}.{other}") for other in own[:12] if other != node.attr)
    elif not _confused_with(node.attr):
        methods = [name for group in CONFUSED for name in group]
        yield from ((1.8, f"{owner}.{close}") for close in get_close_matches(node.attr, methods, 1))
    if isinstance(node.ctx, ast.Load) and not is_callee:
        yield 2, f"{owner}.{node.attr}()"


def _calls(code: Code, node: ast.Call, parent: ast.AST) -> Iterator[Replacement]:
    callee, given = code.source(node.func), [code.source(argument) for argument in node.args]
    named = [code.source(keyword) for keyword in node.keywords]

    def call(*arguments: str) -> str:
        return f"{callee}({', '.join(arguments)})"

    yield from _call_left_out(code, node, parent)
    if len(given) == 1 and not named and (callee in code.bound or not code.is_defined(callee)):
        yield 2.4, f"{callee}[{given[0]}]"
    for at in range(len(given) - 1):
        yield 2.2, call(*given[:at], given[at + 1], given[at], *given[at + 2 :], *named)
    arguments = [*given, *named]
    if len(arguments) > 1 or called(node) in ("pop", "split"):
        yield from ((2.6, call(*arguments[:i], *arguments[i + 1 :])) for i in range(len(arguments)))
    yield from (Slip(NO_FIX, call(*given, *named[:i], *named[i + 1 :])) for i in range(len(named)))
    if called(node) == "count":
        yield Slip(NO_FIX, f"min({code.source(node)}, 1)")
    added = {"sorted": "reverse=True", "sort": "reverse=True", "print": "end=''", "round": "2"}
    if extra := added.get(called(node)):
        yield 2.6, call(*arguments, extra)
    if called(node) == "pop" and not given:
        yield 1.8, call("0")
    if callee == "range" and len(given) == 1:
        yield 2.2, call("1", *given)


def _call_left_out(code: Code, node: ast.Call, parent: ast.AST) -> Iterator[Replacement]:
    """Yields what the call works on, in place of the call."""
    name, args = called(node), node.args
    # A tuple does as well as a list, so `list` matters only where it makes a copy to work on.
    is_handed_on = name == "list" and isinstance(parent, ast.Return | ast.Call)
    is_forgotten = name in FORGOTTEN and not is_handed_on
    if isinstance(node.func, ast.Attribute):
        owner = code.source(node.func.value)
        is_slip = name in FORGOTTEN_STEPS or (is_forgotten and not args)
        yield Slip(2.5, code.atom(node.func.value)) if is_slip else (2.5, owner)
    elif args and name not in ("print", "range"):
        yield 2.2, code.atom(args[0])
    if is_forgotten or (name in ("min", "max") and len(args) > 1):
        yield from (Slip(NO_FIX, code.atom(kept)) for kept in (args[:1] if is_forgotten else args))


def _subscripts(code: Code, node: ast.Subscript) -> Iterator[Replacement]:
    owner, index = code.atom(node.value), node.slice
    if isinstance(node.ctx, ast.Load):
        yield 2.8, owner
    if isinstance(index, ast.Slice):
        lower, upper = (code.source(bound) if bound else "" for bound in (index.lower, index.upper))
        if not index.step:
            others = f"{upper}:{lower}", f"{lower or 1}:{upper}", f"{lower}:{upper or -1}"
            yield from ((2.6, f"{owner}[{bounds}]") for bounds in others)
            yield from (Slip(NO_FIX, f"{owner}[{shorter}]") for shorter in others[1:])
    elif isinstance(node.ctx, ast.Load):
        yield 2.6, code.atom(index)
        if isinstance(node.value, ast.Attribute) or owner in ("range", "len"):
            yield 1.6, f"{owner}({code.source(index)})"
        if isinstance(index, ast.BinOp):
            yield 2.8, f"{owner}[{code.atom(index)} % len({owner})]"
        if isinstance(index, ast.Name):
            yield 3.2, f"{owner}.get({index.id}, 0)"


def _arithmetic(
    code: Code, left: ast.expr, operator: ast.AST, right: ast.expr
) -> Iterator[Replacement]:
    yield Slip(0.9 if isinstance(right, ast.Constant) else 2.4, code.source(left))
    yield 2.4, code.source(right)
    if sign := _ORDER_MATTERS.get(type(operator)):
        yield 2.4, f"{code.atom(right)} {sign} {code.atom(left)}"
    # Brackets were forgotten, as in `a + b / 2`.
    if isinstance(operator, ast.Add | ast.Sub) and isinstance(right, ast.BinOp):
        rest = code.text[code.span(right.left)[1] : code.span(right)[1]]
        yield 2, f"({code.source(left)} {sign} {code.source(right.left)}){rest}"


def _by_role(code: Code, node: ast.expr, parent: ast.AST) -> Iterator[Replacement]:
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
            new = f"({shifted})" if needs_brackets(node, parent) else shifted
            yield Slip(cost, new) if _is_end_of_range(node, parent) else (cost, new)
    if node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ()):
        yield from _conditions(code, node)
        if isinstance(parent, ast.If | ast.IfExp):
            yield Slip(NO_FIX, "False")
        if not isinstance(parent, ast.While):
            yield Slip(NO_FIX, "True")
    elif isinstance(parent, ast.For | ast.comprehension) and node is parent.iter:
        yield from _sequences(code, node)
        yield from (Slip(NO_FIX, f"[*{atom}][{part}]") for part in ("1:", ":-1"))
    elif isinstance(node, _NUMBERS) and _is_added(node, parent):
        yield from ((2.3, f"[{text}]"), (2.9, f"str({text})"), (3.1, f"({text},)"))
    if isinstance(node, ast.Name) and (is_bound or isinstance(parent, ast.Compare)):
        yield 2.9, f"len({text})"
    if is_value and isinstance(node, _NUMBERS):
        yield from ((3.1, f"{name}({text})") for name in ("list", "int"))
        if isinstance(parent, ast.Return):
            names = "sorted", "abs", "str", "tuple", "len", "float"
            yield from ((3.3, f"{name}({text})") for name in names)
            yield from (
                (3.3, wrapped) for wrapped in (f"{atom}[::-1]", f"''.join({text})", f"-{atom}")
            )


def _is_end_of_range(node: ast.expr, parent: ast.AST) -> bool:
    """Returns True for either end of a slice, and for where a `range` stops."""
    if isinstance(parent, ast.Slice):
        return node is not parent.step
    return (
        isinstance(parent, ast.Call) and called(parent) == "range" and node is parent.args[:2][-1]
    )


def _is_added(node: ast.expr, parent: ast.AST) -> bool:
    is_target = node is getattr(parent, "target", None)
    return isinstance(getattr(parent, "op", None), ast.Add) and not is_target


def _conditions(code: Code, node: ast.expr) -> Iterator[Replacement]:
    text = code.source(node)
    if not isinstance(node, ast.Compare | ast.UnaryOp):
        yield 1.8, f"not {code.atom(node)}"
    if isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript):
        yield 2, f"{text} is not None"
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield 2, f"{code.source(node.operand)} is None"
    # It looks into something that may be empty.
    indexed = (part.value for part in ast.walk(node) if isinstance(part, ast.Subscript))
    for owner in dict.fromkeys(map(code.source, indexed)):
        yield from ((2.6, f"not {owner} or {text}"), (2.7, f"{owner} and {text}"))


def _sequences(code: Code, node: ast.expr) -> Iterator[Replacement]:
    text, atom = code.source(node), code.atom(node)
    if called(node) == "range":
        yield 3, f"reversed({text})"
        measured = (part for part in ast.walk(node) if called(part) == "len")
        yield from ((2.6, code.source(a)) for call in measured for a in getattr(call, "args", ()))
        return
    yield from (
        (2.4, wrapped) for wrapped in (f"range({text})", f"range(len({text}))", f"list({text})")
    )
    others = f"enumerate({text})", f"{atom}[::-1]", f"sorted({text})", f"{atom}.items()"
    yield from ((3, wrapped) for wrapped in (*others, f"{atom}[1:]", f"{atom}.split()"))


def _conversions(code: Code, node: ast.expr, parent: ast.AST) -> Iterator[Replacement]:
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
