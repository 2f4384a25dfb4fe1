"""One Python file as separate pieces, each of which can be kept or left out."""

import ast
import re
from collections.abc import Iterable, Iterator

from grader.languages.pieces import Piece
from grader.languages.python.analysis.dependencies import root_name
from grader.languages.python.analysis.main_guard import dead_branch
from grader.languages.python.analysis.scopes import (
    FUNCTIONS,
    IMPORTS,
    binds,
    free_names,
    is_docstring,
    own_nodes,
)

_MAY_BE_FIXTURES = (*FUNCTIONS, ast.ImportFrom)
_NAME_FIXTURES = ("usefixtures", "getfixturevalue")
_CALLED_BY_PYTEST = re.compile(r"pytest(mark|_\w+)|(setup|teardown)_\w+|(setUp|tearDown)Module")
_RUNS_UNASKED = re.compile(r"^(__|pytest|set_?up|tear_?down)|autouse=True", re.IGNORECASE)


def pieces_of(text: str) -> dict[Piece, ast.stmt]:
    """Returns the pieces in order, each with its syntax tree."""
    lines, body = text.split("\n"), ast.parse(text).body
    functions = {node.name: node for node in body if isinstance(node, FUNCTIONS)}
    modules = {binds(name) for node in body if isinstance(node, ast.Import) for name in node.names}
    mentions = {node: _mentions(node) for node in body}
    pieces: dict[Piece, ast.stmt] = {}
    for node in body:
        if isinstance(node, ast.ClassDef):
            outside = set().union(*(mentions[other] for other in body if other is not node))
            pieces.update(_class_pieces(node, lines, outside))
        elif isinstance(node, FUNCTIONS):
            decorators = " ".join(map(ast.unparse, node.decorator_list))
            names = {node.name, *re.findall(r"fixture\(.*\bname='(\w+)'", decorators)}
            names |= _changed_by_calling(node.decorator_list, functions)
            piece = Piece(_source(node, lines), names, _uses(node))
            piece.is_test = node.name.startswith("test") and "fixture" not in decorators
            piece.is_implicit = "autouse=True" in decorators
            pieces[piece] = node
        elif not (isinstance(node, ast.If) and dead_branch(node) == node.body):
            for statement in _split_by_name(node):
                changed = _changed(statement, functions, modules)
                is_import = isinstance(statement, IMPORTS)
                pieces[Piece(ast.unparse(statement), changed, _uses(statement), is_import)] = (
                    statement
                )
    fixtures = {n for p in pieces if isinstance(pieces[p], _MAY_BE_FIXTURES) for n in p.defines}
    data = {name for piece in pieces for name in piece.defines} - fixtures
    for piece in pieces:
        # A parameter names a fixture, and never data that happens to have the same name.
        piece.uses |= _parameters(pieces[piece]) - data
        piece.is_implicit |= any(map(_CALLED_BY_PYTEST.fullmatch, piece.defines))
    return pieces


def _source(node: ast.stmt, lines: list[str]) -> str:
    """Returns a statement as it was typed, because Hypothesis seeds a test from its text."""
    return "\n".join(lines[_first_line(node) - 1 : node.end_lineno])


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _class_pieces(
    node: ast.ClassDef, lines: list[str], outside: set[str]
) -> Iterator[tuple[Piece, ast.stmt]]:
    tests = [n for n in node.body if isinstance(n, FUNCTIONS) and n.name.startswith("test")]
    bases = " ".join(map(ast.unparse, node.bases))
    collected = node.name.startswith("Test") or "TestCase" in bases
    if not tests:
        text = _source(node, lines)
        yield Piece(text, {node.name}, _uses(node), is_class=True, is_test=collected), node
        return
    members = [member for member in node.body if not is_docstring(member)]
    helpers = _helpers_of(tests, members, outside)
    rest = [member for member in members if member not in tests and member not in helpers]
    node.body = [ast.Pass()]
    heading = ast.unparse(node).rpartition("\n")[0]
    node.body = rest
    indent = lines[tests[0].lineno - 1][: tests[0].col_offset]

    def typed(member: ast.stmt) -> str:
        is_data = isinstance(member, ast.Assign | ast.AnnAssign)
        return indent + ast.unparse(member) if is_data else _source(member, lines)

    kept = [*map(typed, rest)] or [f"{indent}pass"]
    text = "\n".join([heading, *kept])
    yield Piece(text, {node.name}, _uses(node), is_class=True, is_test=collected), node
    for member in (other for other in members if other not in rest):
        name = f"{node.name}::{_member_name(member)}"
        beside = {f"{node.name}::{helper}" for helper in _mentions(member) & {*helpers.values()}}
        uses = {node.name, *beside, *_uses(member)}
        yield Piece(typed(member), {name}, uses, is_test=collected and member in tests), member


def _helpers_of(
    tests: Iterable[ast.stmt], members: list[ast.stmt], outside: set[str]
) -> dict[ast.stmt, str]:
    """Finds the members of a class that only its tests name, and that can go where they go."""
    named = set().union(*map(_mentions, members)) - outside
    helpers = {
        member: name
        for member in members
        if (name := _member_name(member)) in named
        and member not in tests
        and not _RUNS_UNASKED.search(f"{name} {ast.unparse(member)}")
    }
    while True:
        rest = (member for member in members if member not in tests and member not in helpers)
        needed = set().union(*map(_mentions, rest))
        if needed.isdisjoint(helpers.values()):
            return helpers
        helpers = {member: name for member, name in helpers.items() if name not in needed}


def _member_name(member: ast.stmt) -> str:
    match member:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return ""


def _mentions(root: ast.stmt) -> set[str]:
    """Lists every word that could refer to a member of a class."""
    words = set()
    for node in ast.walk(root):
        match node:
            case ast.Name(id=word, ctx=ast.Load()) | ast.Attribute(attr=word) | ast.arg(arg=word):
                words.add(word)
            case ast.Constant(value=str(word)) if word:
                words.add(word)
    return words


def _split_by_name(node: ast.stmt) -> list[ast.stmt]:
    match node:
        case ast.Import():
            return [ast.Import([name]) for name in node.names]
        case ast.ImportFrom():
            return [ast.ImportFrom(node.module, [name], node.level) for name in node.names]
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
            pairs = [ast.Assign([n], v, lineno=0) for n, v in zip(names, values, strict=False)]
            independent = not free_names(node) & {binds(name) for name in names}
            starred = any(isinstance(item, ast.Starred) for item in (*names, *values))
            return [*pairs] if independent and not starred else [node]
    return [node]


def _uses(root: ast.stmt) -> set[str]:
    names = free_names(root)
    # Two loops over `n` have nothing to do with each other.
    if not isinstance(root, (*FUNCTIONS, ast.ClassDef)):
        for loop in (inner for inner in (root, *own_nodes(root)) if isinstance(inner, ast.For)):
            names -= {binds(target) for target in ast.walk(loop.target)} - free_names(loop.iter)
    for node in ast.walk(root):
        # These are worked out in the module's scope, and `free_names` leaves some of them out.
        outer = [getattr(node, field, None) for field in ("annotation", "returns")]
        for part in filter(None, [*outer, *getattr(node, "decorator_list", ())]):
            names |= free_names(part)
        if isinstance(node, ast.AugAssign) and node is root:
            names |= _bases([node.target])
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _NAME_FIXTURES:
            names |= {str(a.value) for a in node.args if isinstance(a, ast.Constant)}
    return names


def _parameters(root: ast.stmt) -> set[str]:
    """Lists the parameters of the tests and fixtures in a statement."""
    names = set()
    for node in ast.walk(root):
        if isinstance(node, FUNCTIONS):
            decorators = " ".join(map(ast.unparse, node.decorator_list))
            if node.name.startswith("test") or "fixture" in decorators:
                names |= {parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs)}
    return names


def _bases(nodes: Iterable[ast.expr]) -> set[str]:
    return {name for node in nodes for name in root_name(node, through_calls=True)}


Functions = dict[str, ast.FunctionDef | ast.AsyncFunctionDef]


def _changed(root: ast.stmt, functions: Functions, modules: set[str | None]) -> set[str]:
    names: set[str] = set()
    for node in (root, *own_nodes(root)):
        names.update(filter(None, [binds(node)]))
        if isinstance(node, ast.Attribute | ast.Subscript | ast.Name):
            names |= set() if isinstance(node.ctx, ast.Load) else _bases([node])
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            owner = _bases([call.func])
            if isinstance(call.func, ast.Attribute) and not owner & modules:
                names |= owner  # CASES.append(...)
            else:
                # random.shuffle(CASES), or else random.seed(0)
                names |= _bases(call.args[:1]) or owner & modules
                names |= _changed_by_calling([call], functions)
    return names


def _changed_by_calling(calls: Iterable[ast.expr], functions: Functions) -> set[str]:
    names: set[str] = set()
    for function in filter(None, map(functions.get, _bases(calls))):
        inside = [node for node in ast.walk(function) if isinstance(node, ast.stmt)]
        changed = set().union(*(_changed(node, {}, set()) for node in inside))
        names |= changed & free_names(function)
        names.update(*(node.names for node in inside if isinstance(node, ast.Global)))
    return names
