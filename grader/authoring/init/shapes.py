"""Guesses at what a parameter takes, written as Hypothesis strategies from wide to narrow."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from grader.authoring.init.source import NOT_LITERAL, Function, boundaries, is_usable, literal
from grader.core.values.show import show
from grader.languages.python.analysis.dependencies import statements_behind
from grader.languages.python.analysis.scopes import bound_names

_MAX_GUESSES = 40
_NUMBERS = ((0, 100), (1, 100), (0, 20), (1, 20), (1, 8), (1, 3))
_SIZES = ((0, 8), (1, 8), (2, 8), (4, 4))
_KINDS = {
    **{name: name for name in ("int", "float", "bool", "str", "list", "tuple", "set", "dict")},
    **dict.fromkeys(("sequence", "iterable", "collection", "mutablesequence"), "list"),
    "mapping": "dict",
    "frozenset": "set",
}


@dataclass(frozen=True)
class Shape:
    kind: str
    parts: tuple["Shape", ...] = ()
    notable: tuple[Any, ...] = ()
    """Values that the examples or the reference's comparisons single out."""
    span: tuple[Any, Any] | None = None
    """The range of numbers or of sizes, where it is known."""
    letters: str = ""
    ascending: bool = False


INT, FLOAT, STR = Shape("int"), Shape("float"), Shape("str")
_INTS, _WORDS, _COUNTS = Shape("list", (INT,)), Shape("list", (STR,)), Shape("dict", (STR, INT))
_GRID = Shape("list", (Shape("list", (INT,), span=(4, 4)),))
_PAIRS = Shape("list", (Shape("record", (STR, INT)),))
_BY_NAME = {
    r"s\d?|s[at]r\w*|string\d?|text|word\d?|name|sentence|phrase|line|message|password|char": STR,
    r"words|names|strings|lines|tokens": _WORDS,
    r"matrix|grid|rows|board|table": _GRID,
}


def shapes_for(
    parameter: ast.arg, function: Function, seen: Sequence[Any], tree: ast.Module
) -> list[Shape]:
    """Guesses a parameter's shapes, the likeliest first. `seen` are its values in the examples."""
    if parameter.annotation and "Callable" in ast.unparse(parameter.annotation):
        return []
    hinted = _from_hint(parameter.annotation, tree) if parameter.annotation else None
    shown = _from_values(seen) if seen else None
    if hinted and shown and (hinted.kind, shown.kind) == ("float", "int"):
        shown = replace(shown, kind="float")
    singled = boundaries(function, parameter.arg, tree)
    if len(singled) > 1 and all(isinstance(value, str) and value for value in singled):
        return [Shape("choice", notable=tuple(singled))]
    known = hinted if hinted and hinted.kind == "choice" else shown or hinted
    guesses = [known] if known else _from_usage(parameter.arg, function)
    numbers = [value for value in singled if not isinstance(value, str)]
    numbers += _divisors(parameter.arg, function)
    letters = _letters(function, tree)
    if re.search(r"binary_?search|bsearch|bisect| sorted", f"{function.name} {parameter.arg}"):
        guesses = [replace(guess, ascending=guess.kind == "list") for guess in guesses]
    return [_informed(guess, numbers, letters) for guess in guesses]


def is_hinted(parameter: ast.arg, tree: ast.Module) -> bool:
    """Returns True if the parameter's type hint says enough to make values from."""
    return bool(parameter.annotation and _from_hint(parameter.annotation, tree))


def combinations(options: Sequence[Sequence[Shape]]) -> Iterator[list[Shape]]:
    """Chooses one shape for each parameter, the likeliest combinations first."""
    while prod(map(len, options)) > 10_000:
        options = [guesses[: max(map(len, options)) - 1] for guesses in options]
    ranks = sorted(product(*(range(len(guesses)) for guesses in options)), key=_unlikeliness)
    for rank in ranks[:_MAX_GUESSES]:
        yield [guesses[index] for guesses, index in zip(options, rank, strict=True)]


def _unlikeliness(rank: Sequence[int]) -> int:
    """Parameters tend to be alike, so one guess made for several of them costs no more."""
    return sum(set(rank))


def _informed(shape: Shape, numbers: Sequence[float], letters: str) -> Shape:
    if shape.kind in ("int", "float"):
        fitting = [number for number in numbers if shape.kind == "float" or isinstance(number, int)]
        return replace(shape, notable=tuple(sorted({*shape.notable, *fitting})))
    parts = tuple(_informed(part, (), letters) for part in shape.parts)
    return replace(shape, parts=parts, letters="".join(dict.fromkeys(shape.letters + letters)))


def _divisors(name: str, function: Function) -> list[int]:
    """Lists what a number is divided by, since random numbers are seldom multiples of 400."""
    found = []
    for node in ast.walk(function):
        match node:
            case ast.BinOp(ast.Name(id=own), ast.Mod(), ast.Constant(value=int(by))) if own == name:
                if 10 < by < 10_000:
                    found.append(by)
    return found


def _letters(function: Function, tree: ast.Module) -> str:
    """Finds the characters that the function has a special use for, such as vowels or brackets."""
    roots = [function, *statements_behind([function.name], tree)]
    nodes = [node for root in roots for node in ast.walk(root)]
    prose = (ast.Raise, ast.JoinedStr, ast.Expr, ast.Return)
    said = {child for n in nodes if isinstance(n, prose) for child in ast.iter_child_nodes(n)}
    said |= {child for node in nodes if isinstance(node, ast.Raise) for child in ast.walk(node)}
    values = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in said]
    return "".join(sorted({c for value in values if isinstance(value, str) for c in value[:12]}))[
        :30
    ]


def _from_hint(hint: ast.expr, tree: ast.Module, depth: int = 0) -> Shape | None:
    if depth > 8:
        return None
    if isinstance(hint, ast.BinOp):
        return _from_hint(hint.left, tree, depth + 1) or _from_hint(hint.right, tree, depth + 1)
    head, inner = (hint.value, hint.slice) if isinstance(hint, ast.Subscript) else (hint, None)
    name = str(getattr(head, "id", None) or getattr(head, "attr", ""))
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and name in bound_names(node):
            return _from_hint(node.value, tree, depth + 1) if node.value else None
    items = inner.elts if isinstance(inner, ast.Tuple) else [inner] if inner else []
    if name == "Literal" and NOT_LITERAL not in (values := tuple(map(literal, items))):
        return Shape("choice", notable=values)
    if name in ("Optional", "Union", "Annotated") and items:
        return _from_hint(items[0], tree, depth + 1)
    if name.lower() == "ndarray":
        return Shape("list", (FLOAT,))
    kind = _KINDS.get(name.lower())
    if kind in ("int", "float", "bool", "str"):
        return Shape(kind)
    if kind == "tuple" and items and literal(items[-1]) is not Ellipsis:
        kind = "record"
    parts = [_from_hint(item, tree, depth + 1) for item in items if literal(item) is not Ellipsis]
    if kind and parts and None not in parts:
        return Shape(kind, tuple(filter(None, parts)))
    return None


def _from_values(values: Sequence[Any], nested: bool = False) -> Shape | None:
    values = [value for value in values if value is not None]
    kinds = {type(value) for value in values}
    if not values:
        return INT if nested else None
    if kinds == {bool}:
        return Shape("bool")
    if kinds <= {int, float}:
        numbers = sorted({value for value in values if is_usable(value)})
        span = (numbers[0], numbers[-1]) if len(numbers) > 2 else None
        return Shape(
            "float" if float in kinds else "int", (), () if nested else tuple(numbers), span
        )
    if len(kinds) > 1 or not kinds <= {str, list, tuple, set, dict}:
        return Shape("choice", notable=tuple({repr(value): value for value in values}.values()))
    sizes = sorted(map(len, values))
    fixed = len(values) > 1 and sizes[0] == sizes[-1]
    longest = sizes[-1] if fixed else min(sizes[-1] + 2, sizes[0] + 20)
    span = (sizes[0] if fixed else min(sizes[0], 1), longest)
    if kinds == {str}:
        return Shape("str", span=span, letters="".join(sorted(set("".join(values))))[:40])
    kind = type(values[0]).__name__
    columns = [[item for value in values for item in value]]
    if kind == "dict":
        if len({tuple(value) for value in values}) == 1 and len(values) > 1:
            return Shape("choice", notable=tuple(values))
        columns.append([item for value in values for item in value.values()])
    elif kind == "tuple" and sizes[0] == sizes[-1] <= 3:
        kind, columns = "record", [list(column) for column in zip(*values, strict=True)]
    parts = tuple(_from_values(column, nested=True) or INT for column in columns)
    sortable = kind == "list" and parts[0].kind in ("int", "float", "str") and sum(sizes) > 4
    ascending = sortable and None not in columns[0] and all(x == sorted(x) for x in values)
    return Shape(kind, parts, span=span, ascending=ascending)


def _from_usage(name: str, function: Function) -> list[Shape]:
    def is_it(node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == name

    likely = [shape for pattern, shape in _BY_NAME.items() if re.fullmatch(pattern, name)]
    holds_items = False
    for node in ast.walk(function):
        match node:
            case ast.Call(func=callee) if is_it(callee):
                return []
            case ast.Attribute(value=value, attr=method) if is_it(value):
                owners = {STR: str, _INTS: list, _COUNTS: dict}
                likely += [shape for shape, kind in owners.items() if hasattr(kind, method)]
            case ast.Subscript(value=ast.Subscript(value=value)) | ast.Starred(value=value):
                if is_it(value):
                    likely.append(_GRID)
            case ast.For(iter=value) | ast.comprehension(iter=value) | ast.Subscript(value=value):
                holds_items |= is_it(value)
            case ast.Call(func=ast.Name(id="len" | "sum" | "sorted" | "set"), args=[value, *_]):
                holds_items |= is_it(value)
    collections = [_INTS, STR, _WORDS, _GRID, _PAIRS, _COUNTS]
    return list(dict.fromkeys([*likely, *([] if holds_items else [INT]), *collections]))


def strategies_for(shape: Shape) -> list[str]:
    """Writes strategies for a shape, from the widest to the narrowest."""
    steps = sorted(product(range(len(_NUMBERS)), range(len(_SIZES))), key=sum)
    ladder = list(dict.fromkeys(_code(shape, *step, nested=False) for step in steps))
    narrowest = _code(shape, *steps[-1], nested=False)
    return [*(code for code in ladder if code != narrowest), narrowest]


def _code(shape: Shape, numbers: int, sizes: int, nested: bool) -> str:
    parts = [_code(part, numbers, sizes, nested=True) for part in shape.parts]
    least, most = _SIZES[sizes]
    if shape.span and shape.kind not in ("int", "float"):
        least, most = min(max(least, shape.span[0]), shape.span[1]), shape.span[1]
        most = least if sizes == len(_SIZES) - 1 else most
    size = f"min_size={least}, max_size={most}" if least else f"max_size={most}"
    match shape.kind:
        case "int" | "float":
            return _number_code(shape, numbers, nested)
        case "bool":
            return "st.booleans()"
        case "choice":
            return f"st.sampled_from({show(list(shape.notable), 10**6)})"
        case "str":
            wide = "".join(dict.fromkeys(("abc" if nested else "abcAB 1.") + shape.letters))
            own = shape.letters or "abc"
            shown = own if shape.span else wide
            alphabet = (shown, shown, own, "abc", "0123456789", own)[numbers]
            return f"st.text({alphabet!r}, {size})"
        case "record":
            return f"st.tuples({', '.join(parts)})"
        case "dict":
            return f"st.dictionaries({parts[0]}, {parts[-1]}, {size})"
    lists = f"st.lists({parts[0]}, {size})"
    if shape.ascending:
        return f"{lists}.map(sorted)"
    return lists if shape.kind == "list" else f"{lists}.map({shape.kind})"


def _number_code(shape: Shape, step: int, nested: bool) -> str:
    """Writes a strategy for a number.

    It is negative only on evidence: `factorial(-1)` is not asked.
    """
    low, high = _NUMBERS[step]
    if nested and step == 0:
        low, high = -20, 20
    notable = shape.notable if step < 2 else ()
    if shape.span and (step < 2 or nested):
        low, high = min(*shape.span, *notable), max(*shape.span, *notable)
    elif notable and step == 0:
        low, high = min(low, *notable), max(high, *notable)
        if min(notable) < 0:
            low -= 20
    code = f"st.integers({int(low)}, {int(high)})"
    if shape.kind == "float":
        code = f"st.integers({int(low * 100)}, {int(high * 100)}).map(lambda n: n / 100)"
    notable = tuple(number for number in notable if low < number < high)
    return f"{code} | st.sampled_from({list(notable)})" if notable else code
