"""The file that students start from: the model answer's signatures and docstrings."""

import ast
import copy
import re
import sys

from grader.authoring.init.notebook_task import Step, holds_code
from grader.authoring.init.redaction import Secrets
from grader.authoring.init.source import (
    NOT_LITERAL,
    Function,
    is_asked_for,
    literal,
    name_of,
    names_in,
)
from grader.core.notebook_file import read_cells, with_code, without_cells
from grader.languages.python.analysis.scopes import FUNCTIONS, bound_names
from grader.languages.python.notebooks.magics import translate

_UNWRITTEN = ast.parse("raise NotImplementedError").body
_SETS_UP = re.compile(
    r"[%!](pip3?|conda|matplotlib|load_ext|autoreload|config|precision|wget|curl|env|cd|mkdir)\b"
)


def starter_text(tree: ast.Module) -> str:
    stubs = {node: _stub(node) for node in tree.body if is_asked_for(node)}
    needed = {name for stub in stubs.values() for name in names_in(stub)}
    kept: list[ast.stmt] = []
    # Backwards, so that an alias or a base class brings in what it is made from.
    for node in reversed(tree.body):
        if node in stubs:
            kept.append(stubs[node])
        elif _is_given(node) or needed & set(bound_names(node)):
            kept.append(_stub(node))
            needed |= names_in(kept[-1])
    kept.reverse()
    text = "".join(f"{_spaced(node)}\n" for node in kept).replace("\n" * 5, "\n" * 3)
    heading = ast.unparse(ast.Module(_docstring(tree), []))
    ending = "" if stubs else "\n\n# Write your program here."
    return f"{heading}\n\n{text}".strip().replace("\n" * 4, "\n" * 3) + f"{ending}\n"


def starter_notebook(text: str, steps: list[Step], secrets: Secrets) -> str:
    """Returns the model notebook with its prose, imports and data, and with no answer or output."""
    text = secrets.blanked(text)
    cells = read_cells(text)
    sources = {c.number: "" for c in cells if c.kind == "raw" and holds_code(c.source)}
    for step in steps:
        cell = cells[step.cell.number - 1]
        written = translate(cell.source).written
        is_data = written and not written.path.endswith(".py")
        has_secret = bool(secrets.in_cells.lines.get(cell.number))
        if is_data or (_is_all_given(step) and not has_secret):
            continue
        lines = [f"%%writefile {'-a ' if written.appends else ''}{written.path}"] if written else []
        if cell.comment and not holds_code(cell.comment):
            lines.append(f"# {cell.comment}")
        lines += filter(_SETS_UP.match, cell.source.split("\n"))
        for node in sorted([*step.given, *step.definitions], key=lambda node: node.lineno):
            if node in step.given:
                lines.append(ast.unparse(node))
            else:
                lines.append(f"{_spaced(_stub(node)).strip()}\n")
        known = {name for node in step.given for name in bound_names(node)}
        known.update(name for earlier in steps[: steps.index(step)] for name in _names_set(earlier))
        # `trips = ...` would throw away the table that the student is to go on with.
        lines += [f"# Work out `{n}` here." if n in known else f"{n} = ..." for n in step.results]
        sources[step.cell.number] = "\n".join(lines)
    return without_cells(with_code(text, sources), secrets.dropped_cells)


def _is_all_given(step: Step) -> bool:
    """Tells whether a cell has no answer in it, not even in a comment or under `%timeit`."""
    for line in step.cell.source.split("\n"):
        is_magic = line.lstrip().startswith(("%", "!"))
        if (is_magic and not _SETS_UP.match(line)) or holds_code(line.partition("#")[2]):
            return False
    # The only magics that are left are those that set things up.
    return step.given == [node for node in step.statements if "get_ipython" not in names_in(node)]


def _names_set(step: Step) -> list[str]:
    return [*step.results, *(name for node in step.given for name in bound_names(node))]


def _is_given(node: ast.stmt) -> bool:
    """Imports, aliases and public constants; a value worked out may be part of the answer."""
    if sys.version_info >= (3, 12) and isinstance(node, ast.TypeAlias):
        return True
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        public = all(name.isupper() and name[0] != "_" for name in bound_names(node))
        return public and bool(bound_names(node)) and literal(node.value) is not NOT_LITERAL
    return isinstance(node, ast.Import | ast.ImportFrom)


def _spaced(node: ast.stmt) -> str:
    gap = "\n\n" if isinstance(node, (*FUNCTIONS, ast.ClassDef)) else ""
    text = re.sub(r"\A((?:@.*\n)*class .*:\n)\n", r"\1", ast.unparse(node))
    return f"{gap}{text}{gap}"


def _docstring(node: ast.Module | Function) -> list[ast.stmt]:
    return node.body[:1] if ast.get_docstring(node) is not None else []


def _stub(node: ast.stmt) -> ast.stmt:
    stub = copy.copy(node)
    if isinstance(stub, FUNCTIONS):
        stub.body = [*_docstring(stub), *_UNWRITTEN]
    elif isinstance(stub, ast.ClassDef):
        public = [member for member in stub.body if not _is_private(name_of(member))]
        stub.body = list(map(_stub, public)) or [ast.Pass()]
    return stub


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")
