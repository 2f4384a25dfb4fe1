"""Cuts the work into the parts that the search for a fix edits, one at a time."""

import ast
from collections.abc import Mapping, Sequence, Set

from grader.languages.capabilities.editing import Unit
from grader.languages.python.analysis.dependencies import mentions_in, statements_for
from grader.languages.python.analysis.scopes import IMPORTS, bound_names
from grader.languages.python.loading.module import Module
from grader.scheme.checks import PROGRAM


def units_of(modules: Mapping[str, Module], functions: Set[str]) -> list[Unit]:
    """Lists what the functions need, in an order in which it can be run."""
    if PROGRAM in functions:
        whole = (Unit(n, m.file, 1, _whole_lines(m.text)) for n, m in modules.items())
        return [*whole][::-1]
    wanted, units = set(functions), list[Unit]()
    for name, module in modules.items():
        statements = statements_for(wanted, module.tree)
        units[:0] = _units_in(name, module, statements)
        wanted.update(*map(mentions_in, statements))
    return units


def _units_in(name: str, module: Module, statements: Sequence[ast.stmt]) -> list[Unit]:
    lines, units = module.text.split("\n"), {}
    for statement in statements:
        decorators = getattr(statement, "decorator_list", [])
        first = min(node.lineno for node in (statement, *decorators))
        text = _whole_lines("\n".join(lines[first - 1 : statement.end_lineno]))
        names = frozenset(() if isinstance(statement, IMPORTS) else bound_names(statement))
        units[first] = Unit(name, module.file, first, text, names)
    return list(units.values())


def _whole_lines(text: str) -> str:
    return text.removesuffix("\n") + "\n"
