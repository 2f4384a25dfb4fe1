"""The global variables that a lent helper shares with the student's code.

Constants stay the reference's, since the slip may be in one. A variable that changes as the program
runs must be the student's, or the helper would fill one table while their code read another.
"""

import ast
import copy
from collections.abc import Sequence, Set

from grader.languages.python.analysis.dependencies import mentions_in, written_by
from grader.languages.python.analysis.scopes import (
    FUNCTIONS,
    IMPORTS,
    ROUTINES,
    bound_names,
    definitions,
    free_names,
    walk_scoped,
)

STUDENTS_GLOBALS = "__students_globals__"
_CODE = (*ROUTINES, *IMPORTS)
_INPUTS = frozenset({"input", "stdin", "argv"})


def state_of(reference: ast.Module, lent: Sequence[ast.stmt]) -> set[str]:
    """Names the variables that `lent` uses, and that a function changes or the program reads in."""
    variables, changed = set[str](), set[str]()
    for statement in definitions(reference):
        if not isinstance(statement, _CODE):
            variables.update(bound_names(statement))
    for node, local in walk_scoped(reference):
        if isinstance(node, ast.Global):
            variables.update(node.names)
            changed.update(node.names)
        elif isinstance(node, FUNCTIONS):
            body = ast.If(ast.Constant(True), node.body, [])
            changed |= (written_by(body) & free_names(node)) - local
    used, defined, read_in = set[str](), set[str](), set[str]()
    for statement in lent:
        used.update(
            free_names(statement), *(declaration.names for declaration in _declarations(statement))
        )
        # What is read in, or worked out from that, is not to be read a second time.
        if not isinstance(statement, _CODE) and mentions_in(statement) & (_INPUTS | read_in):
            read_in |= written_by(statement)
        defined |= written_by(statement)
    # A table that only the helper uses, such as its cache, is its own.
    elsewhere = set[str]().union(
        *(free_names(other) for other in reference.body if other not in lent)
    )
    return variables & used & ((changed & elsewhere) | (used - defined) | read_in)


def reaching_out(statements: Sequence[ast.stmt], shared: Set[str]) -> list[ast.stmt]:
    """Copies the statements, to look each shared variable up in `STUDENTS_GLOBALS`."""
    copies = copy.deepcopy(list(statements))
    uses = {
        node
        for statement in copies
        for node, local in walk_scoped(statement)
        if isinstance(node, ast.Name) and node.id in shared - local
    }

    class Redirect(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            table = ast.Name(STUDENTS_GLOBALS, ast.Load())
            return ast.Subscript(table, ast.Constant(node.id), node.ctx) if node in uses else node

    return [Redirect().visit(statement) for statement in copies]


def _declarations(statement: ast.stmt) -> list[ast.Global]:
    return [node for node in ast.walk(statement) if isinstance(node, ast.Global)]
