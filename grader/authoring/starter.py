"""The file that students start from: the model answer's signatures and docstrings."""

import ast
import copy
import re
import sys

from grader.authoring.source import NOT_LITERAL, Function, is_asked_for, literal, name_of, names_in
from grader.languages.python.module import FUNCTIONS, bound_names

_UNWRITTEN = ast.parse("raise NotImplementedError").body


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
        public = [each for each in stub.body if not _is_private(name_of(each))]
        stub.body = list(map(_stub, public)) or [ast.Pass()]
    return stub


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")
