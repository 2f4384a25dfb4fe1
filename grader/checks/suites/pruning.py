"""Blanks the tests that a check does not run out of a file that it shares with other checks.

Every line keeps its number. What only those tests use, such as a table of cases, goes with them.
"""

import ast
import re
from collections.abc import Collection, Iterable, Iterator

from grader.languages.python.scopes import FUNCTIONS

_ADDS = ("append", "extend", "insert", "add", "update")
# A runner finds these by itself, though no code mentions them.
_IMPLICIT = re.compile(r"pytest\w*|load_tests|(set_?up|tear_?down)\w*|__\w+__", re.IGNORECASE)


def without_other_tests(text: str, chosen: Collection[str], used_elsewhere: Collection[str]) -> str:
    """Keeps the `chosen` tests, such as `Class::test_a`, and whatever they or other files use."""
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return text  # The runner will say what is wrong with it.
    paths = [name.partition("[")[0].split("::") for name in chosen]
    methods = list(_other_methods(tree, paths))
    wanted = {*used_elsewhere, *(path[0] for path in paths)}
    tests = [each for each in tree.body if _is_test(each)]
    theirs = _reached(tree, _words([*tests, *methods]), tests)
    defined = {name for each in tree.body for name in _defined(each)}
    optional = [each for each in theirs if _names(each) <= defined and not _is_implicit(each)]
    # No runner enters a main block or an old `suite()`, and either may name every test.
    optional += filter(is_main_guard, tree.body)
    test_names = {name for each in (*tests, *filter(_is_test, methods)) for name in _names(each)}
    optional += [each for each in tree.body if _gathers(each, test_names)]
    roots = [each for each in tree.body if each not in optional]
    while True:
        kept = _reached(tree, wanted | _words(roots, methods), roots, methods)
        used = _words(kept, methods)
        if not (called := [each for each in methods if _names(each) & used]):
            break
        methods = [each for each in methods if each not in called]
    return _blanked(text, tree, [each for each in optional if each not in kept], methods)


def _gathers(node: ast.stmt, tests: set[str]) -> bool:
    """Tells whether it is a plain function that names some of the tests."""
    is_plain = isinstance(node, ast.FunctionDef) and not _is_implicit(node)
    return is_plain and bool(_words([node]) & tests)


def is_main_guard(node: ast.stmt) -> bool:
    match node:
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]), orelse=[]):
            return True
    return False


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _other_methods(tree: ast.Module, paths: list[list[str]]) -> Iterator[ast.stmt]:
    """Yields the tests that are not chosen, and their tables, in classes chosen only in part."""
    wanted = {path[-1] for path in paths}
    bases = _words(b for each in tree.body if isinstance(each, ast.ClassDef) for b in each.bases)
    has_whole_class = any(len(path) == 1 for path in paths)
    for each in tree.body:
        if isinstance(each, ast.ClassDef) and [each.name] not in paths:
            is_base = each.name in bases
            if is_base and (has_whole_class or not paths):
                continue
            if is_base or any(path[0] == each.name for path in paths):
                others = [m for m in each.body if _is_test(m) and not _names(m) & wanted]
                yield from others
                # A base class in another file might use any attribute.
                if _words(each.bases) <= {"unittest", "TestCase", "object"}:
                    tables = [m for m in each.body if isinstance(m, ast.Assign | ast.AnnAssign)]
                    yield from (m for m in tables if _names(m) & _words(others))


def _is_test(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return node.name.startswith("Test") or any(map(_is_test, node.body))
    return isinstance(node, FUNCTIONS) and node.name.startswith("test")


def _is_implicit(node: ast.stmt) -> bool:
    decorators = ast.walk(ast.Tuple(getattr(node, "decorator_list", [])))
    renamed_or_automatic = any(
        isinstance(each, ast.keyword) and each.arg in ("autouse", "name") for each in decorators
    )
    return renamed_or_automatic or any(map(_IMPLICIT.fullmatch, _names(node)))


def _names(node: ast.stmt) -> set[str]:
    """Names what a statement defines, or the table that it does nothing but add to."""
    match node:
        case (
            ast.AugAssign(target=ast.Name(id=name))
            | ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))])
        ):
            return {name}
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method))):
            return {name} if method in _ADDS else set()
        case ast.For(body=body, orelse=[]) if all(map(_names, body)):
            return {name for each in body for name in _names(each)}
    return _defined(node)


def _defined(node: ast.stmt) -> set[str]:
    """Names what a definition or a plain assignment binds."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            return {each.id for each in targets if isinstance(each, ast.Name)}
    return set()


def _words(nodes: Iterable[ast.AST], apart_from: Collection[ast.stmt] = ()) -> set[str]:
    """Lists the names that the code may use. A fixture is used as a parameter, or by a string."""
    words: set[str] = set()
    pending = list(nodes)
    while pending:
        match node := pending.pop():
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.arg(arg=word):
                words.add(word)
            case ast.Constant(value=str(word)):
                words.add(word)
        pending += [child for child in ast.iter_child_nodes(node) if child not in apart_from]
    return words


def _reached(
    tree: ast.Module, words: set[str], start: list[ast.stmt], apart_from: Collection[ast.stmt] = ()
) -> list[ast.stmt]:
    """Extends `start` with the top-level statements that the words lead to."""
    reached = list(start)
    while more := [each for each in tree.body if each not in reached and _names(each) & words]:
        reached += more
        words = words | _words(more, apart_from)
    return reached


def _blanked(
    text: str, tree: ast.Module, statements: list[ast.stmt], methods: list[ast.stmt]
) -> str:
    lines = text.split("\n")
    code_ends = {getattr(node, "end_lineno", 0) for node in ast.walk(tree)}
    for node in (*methods, *statements):
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        last = node.end_lineno or first
        margin, rest = lines[node.lineno - 1][: node.col_offset], lines[last - 1].encode()
        if margin.strip() or rest[node.end_col_offset :].lstrip().startswith(b";"):
            continue  # It shares a line with another statement.
        # The comments above a test may say as much as the test does.
        top = first
        while top > 1 and top - 1 not in code_ends and lines[top - 2].lstrip()[:1] in ("", "#"):
            top -= 1
        lines[top - 1 : last] = [""] * (last - top + 1)
        if node in methods:
            lines[first - 1] = f"{margin}pass"
    return "\n".join(lines)
