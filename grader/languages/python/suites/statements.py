"""A module of a suite as statements, each with the names that it defines and those it uses."""

import ast
import copy
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from grader.languages.python.analysis.main_guard import dead_branch
from grader.languages.python.analysis.scopes import FUNCTIONS, binds, free_names, own_nodes

_ADDS = ("append", "extend", "insert", "add", "update", "setdefault", "sort", "reverse")
# A runner finds these by itself, though no code mentions them.
_IMPLICIT = re.compile(r"pytest\w*|load_tests|(set_?up|tear_?down)\w*|__\w+__", re.IGNORECASE)


@dataclass(eq=False)
class Statement:
    """A top-level statement, one name of an import, or a member of a class."""

    node: ast.stmt
    file: str
    defines: set[str]
    """The names that it binds, or the tables that it only adds to."""
    uses: set[str]
    owner: "Statement | None" = None
    """The class that it is a member of."""
    alias: ast.alias | None = None
    members: list["Statement"] = field(default_factory=list)

    @property
    def is_test(self) -> bool:
        if isinstance(self.node, ast.ClassDef):
            has_tests = any(member.is_test for member in self.members)
            return has_tests or self.node.name.startswith("Test")
        if not isinstance(self.node, FUNCTIONS):
            return False
        is_fixture = "fixture" in _words(self.node.decorator_list)
        return self.node.name.startswith("test") and not is_fixture

    @property
    def is_implicit(self) -> bool:
        """Returns True if a test runner may use the statement without any mention of its name."""
        decorators = ast.walk(ast.Tuple(getattr(self.node, "decorator_list", [])))
        is_autouse = any(getattr(node, "arg", "") == "autouse" for node in decorators)
        return is_autouse or any(map(_IMPLICIT.fullmatch, self.defines))

    @property
    def only_defines(self) -> bool:
        """Returns True if running the statement has no effect but to bind its names."""
        node = self.node
        if isinstance(node, ast.ClassDef):
            return not (node.decorator_list or node.keywords or node.bases)
        if isinstance(node, FUNCTIONS):
            return not node.decorator_list or bool(_words(node.decorator_list) & {"fixture"})
        if isinstance(node, ast.Assign | ast.AnnAssign):
            return bool(self.defines) and not any(isinstance(n, ast.Call) for n in ast.walk(node))
        return isinstance(node, ast.ImportFrom) and bool(self.defines)


def statements_of(tree: ast.Module, file: str) -> list[Statement]:
    """Lists the module's statements, with each class followed by its members."""
    functions = {node.name: node for node in tree.body if isinstance(node, FUNCTIONS)}
    found: list[Statement] = []

    def add(node: ast.stmt, owner: Statement | None) -> None:
        if isinstance(node, ast.Import | ast.ImportFrom) and not owner:
            for alias in node.names:
                uses = words_in(f"{getattr(node, 'module', '') or ''} {alias.name}")
                found.append(Statement(node, file, {str(binds(alias))} - {"*"}, uses, alias=alias))
            return
        inner = node.body if isinstance(node, ast.ClassDef) else dead_branch(node)
        statement = Statement(node, file, _defines(node, functions), _words([node], inner), owner)
        found.append(statement)
        if owner:
            owner.members.append(statement)
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                add(member, statement)

    for node in tree.body:
        add(node, None)
    return found


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _defines(
    node: ast.AST, functions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef]
) -> set[str]:
    """Names what a statement binds or adds to. The set is empty if it may do anything else."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            decorators = " ".join(map(ast.unparse, node.decorator_list))
            return {node.name, *re.findall(r"fixture\(.*\bname='(\w+)'", decorators)}
        case ast.Assign(targets=targets):
            return _variables(targets)
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            return _variables([target])
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=table, attr=method))):
            return _variables([table]) if method in _ADDS else set()
        case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if name in functions:
            return _defined_by_all(functions[name].body, {}) & free_names(functions[name])
        case ast.For() | ast.With() | ast.If() | ast.Try():
            blocks = [n for n in own_nodes(node) if isinstance(n, ast.stmt) and _is_simple(n)]
            return _defined_by_all(blocks, functions)
    return set()


def _is_simple(node: ast.stmt) -> bool:
    return not isinstance(node, ast.For | ast.With | ast.If | ast.Try | ast.Pass)


def _defined_by_all(
    body: Iterable[ast.stmt], functions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef]
) -> set[str]:
    defined = [_defines(node, functions) for node in body]
    return set().union(*defined) if all(defined) else set()


def _variables(targets: Iterable[ast.expr]) -> set[str]:
    """Returns `a` for `a`, `a[0]` and `a, *b`, and nothing at all if a target is an attribute."""
    names = set()
    pending = list(targets)
    while pending:
        match pending.pop():
            case ast.Name(id=name):
                names.add(name)
            case ast.Subscript(value=inner) | ast.Starred(value=inner):
                pending.append(inner)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                pending += items
            case _:
                return set()
    return names


def _words(nodes: Iterable[ast.AST], apart_from: Collection[ast.stmt] = ()) -> set[str]:
    """Lists the names that the code may use. A fixture is used as a parameter, or by a string."""
    words: set[str] = set()
    pending = list(nodes)
    while pending:
        match node := pending.pop():
            case ast.Name(id=word, ctx=ast.Load()) | ast.Attribute(attr=word) | ast.arg(arg=word):
                words.add(word)
            case ast.alias(name=text) | ast.ImportFrom(module=str(text)):
                words |= words_in(text)
            case ast.Constant(value=str(text)) if " " not in text or ">>>" in text:
                words |= words_in(text)
        pending += [child for child in ast.iter_child_nodes(node) if child not in apart_from]
    return words


def blanked(text: str, statements: list[Statement], kept: set[Statement], comments: bool) -> str:
    """Returns the module with only the `kept` statements, each on the line where it was.

    Without `comments`, those between statements go too.
    """
    lines = text.split("\n")
    nodes = {statement.node: statement for statement in statements}
    code = {n for node in nodes if not isinstance(node, ast.ClassDef) for n in _line_numbers(node)}
    code.update(node.lineno for node in nodes)
    kept_nodes = {statement.node for statement in kept}
    for node, statement in nodes.items():
        if statement.owner and statement.owner not in kept:
            continue
        if node not in kept_nodes:
            _blank(lines, node, code, "pass" if statement.owner else "")
        elif statement.alias:
            aliases = [other.alias for other in statements if other.node is node and other in kept]
            if len(aliases) < len(getattr(node, "names", ())):
                fewer = copy.copy(node)
                vars(fewer)["names"] = aliases
                _blank(lines, node, code, ast.unparse(fewer))
        else:
            for dead in dead_branch(node):
                _blank(lines, dead, code, "pass")
    if not comments:
        for index, line in enumerate(lines):
            if index + 1 not in code and line.lstrip().startswith("#"):
                lines[index] = ""
    return "\n".join(lines)


def _line_numbers(node: ast.stmt) -> Iterator[int]:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    yield from range(first, (node.end_lineno or first) + 1)


def _blank(lines: list[str], node: ast.stmt, code: set[int], replacement: str) -> None:
    """Blanks a statement, with the comments above it, which may say as much as it does."""
    numbers = list(_line_numbers(node))
    first, last = numbers[0], numbers[-1]
    margin = lines[node.lineno - 1].encode()[: node.col_offset].decode()
    rest = lines[last - 1].encode()[node.end_col_offset :].decode()
    if margin.strip() or rest.lstrip().startswith(";"):
        # It shares a line, so it is padded to keep the other statements in their columns.
        width = (node.end_col_offset or 0) - node.col_offset
        filler = "0" if replacement in ("", "pass") else replacement
        if first == last and len(filler.encode()) <= width:
            lines[first - 1] = margin + filler + " " * (width - len(filler.encode())) + rest
        return
    top = first
    while top > 1 and top - 1 not in code and lines[top - 2].lstrip()[:1] in ("", "#"):
        top -= 1
    lines[top - 1 : last] = [""] * (last - top + 1)
    if replacement:
        lines[first - 1] = margin + replacement
