"""Shows that a module's functions can leave nothing behind, so one worker can serve many checks."""

import ast

from grader.languages.python.analysis.traits import holds_nothing
from grader.languages.python.loading.module import Module

_PURE_LIBRARIES = frozenset("bisect collections copy heapq itertools math string typing".split())
_REACH_OUTSIDE = frozenset(
    "breakpoint compile delattr eval exec exit getattr globals help id input locals open quit "
    "setattr type vars".split()
)
_NOT_DATA = ("_", "gi_", "ag_", "cr_", "f_", "tb_", "abc", "sys", "register", "Formatter", "get_")
"""Attributes that lead from a value or a library to the interpreter's own state."""


def is_pure(module: Module) -> bool:
    """Returns True if there is nowhere to keep anything: no variable, class, file or library."""
    return all(map(holds_nothing, module.tree.body)) and all(map(_is_pure, ast.walk(module.tree)))


def _is_pure(node: ast.AST) -> bool:
    match node:
        case ast.Global() | ast.ClassDef():
            return False
        case ast.Import(names=names):
            return all(alias.name in _PURE_LIBRARIES for alias in names)
        case ast.ImportFrom(module=library, names=names, level=level):
            are_data = not any(alias.name.startswith((*_NOT_DATA, "*")) for alias in names)
            return not level and library in _PURE_LIBRARIES and are_data
        case ast.Attribute(attr=name, ctx=context):
            return isinstance(context, ast.Load) and not name.startswith(_NOT_DATA)
        case ast.Name(id=name):
            return name not in _REACH_OUTSIDE and not name.startswith("__")
    return True
