"""Tells what a model notebook gives its students from what it asks them for."""

import ast
import re
from dataclasses import dataclass, field

from grader.authoring.init.redaction import Secrets
from grader.authoring.init.source import NOT_LITERAL, is_asked_for, literal, name_of, names_in
from grader.core.notebook_file import Cell
from grader.languages.python.analysis.dependencies import changed_by
from grader.languages.python.analysis.scopes import IMPORTS, called, free_names
from grader.languages.python.notebooks.script import Script

_LOADS = ("load", "loadtxt", "genfromtxt", "load_dataset", "open", "read", "splitlines", "Path")
_MAKES = ("DataFrame", "Series", "array", "date", "datetime", "Decimal", "Fraction", "default_rng")
_SETS_UP = ("seed", "set_option", "use", "set_theme", "filterwarnings", "simplefilter")
_CODE = re.compile(r"=|\w[(\[]|\w\.[a-z_]{2}")


def holds_code(comment: str) -> bool:
    """Tells whether a comment may be code that was set aside, such as another solution."""
    return bool(_CODE.search(comment))


@dataclass
class Step:
    """One code cell of the task."""

    cell: Cell
    statements: list[ast.stmt]
    given: list[ast.stmt] = field(default_factory=list)
    """Imports, settings and data, which the starter keeps."""
    definitions: list[ast.stmt] = field(default_factory=list)
    """The functions and classes that students are to write, without their secret parts."""
    results: list[str] = field(default_factory=list)
    """The variables that it works out, other than on the way to another."""


def steps_of(script: Script, tree: ast.Module, secrets: Secrets) -> list[Step]:
    public_tree = secrets.public_tree(tree)
    steps = []
    worked_out: set[str] = set()
    for span in script.spans:
        own = [node for node in tree.body if span.first_line <= node.lineno <= span.last_line]
        step = Step(span.cell, own)
        step.definitions = [
            node
            for node in public_tree.body
            if is_asked_for(node) and span.first_line <= node.lineno <= span.last_line
        ]
        for statement in own:
            is_given = not secrets.touch(statement) and _is_given(statement, tree)
            if is_given and not names_in(statement) & worked_out:
                step.given.append(statement)
            else:
                worked_out |= changed_by(statement)
        # `total = 0` before a loop is the start of the answer.
        changed = {name for node in own if node not in step.given for name in changed_by(node)}
        step.given = [node for node in step.given if not _is_start_of(changed, node)]
        if span.cell.number not in secrets.in_cells.test_cells:
            step.results = _results([node for node in own if node not in step.given])
        steps.append(step)
    return steps


def _is_start_of(changed: set[str], statement: ast.stmt) -> bool:
    is_literal = literal(getattr(statement, "value", None) or "") is not NOT_LITERAL
    return is_literal and bool(changed & changed_by(statement))


def _is_given(statement: ast.stmt, tree: ast.Module) -> bool:
    match statement:
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=value)
            | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
        ):
            if literal(value) is NOT_LITERAL:
                return _is_data(value) and not _is_made_from_data(value, tree)
            # A literal that nothing is worked out from is an answer, as to a multiple choice.
            users = (e for e in tree.body if e is not statement and name in free_names(e))
            return any(name.isupper() or changed_by(user) for user in users)
        case ast.Expr(value=ast.Call() as call):
            return called(call) in _SETS_UP
    return isinstance(statement, IMPORTS)


def _is_data(value: ast.expr) -> bool:
    """Returns True if the expression only loads a file, or writes out a table."""
    calls = [called(node) for node in ast.walk(value) if isinstance(node, ast.Call)]
    is_plain = all(name.startswith("read_") or name in (*_LOADS, *_MAKES) for name in calls)
    works = any(
        isinstance(node, ast.BinOp | ast.Subscript | ast.Compare) for node in ast.walk(value)
    )
    return isinstance(value, ast.Call) and is_plain and not works


def _is_made_from_data(value: ast.expr, tree: ast.Module) -> bool:
    """Returns True for a table that is made out of another, such as `pd.DataFrame(trips.T)`."""
    loaded = {
        name
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Call)
        for name in changed_by(node)
    }
    makers = (n for n in ast.walk(value) if isinstance(n, ast.Call) and called(n) in _MAKES)
    return any(loaded & names_in(maker) for maker in makers)


def _results(statements: list[ast.stmt]) -> list[str]:
    results: dict[str, None] = {}
    for statement in statements:
        if name_of(statement) or isinstance(statement, IMPORTS):
            continue
        changed = changed_by(statement) - _temporaries(statement, statements)
        if changed:
            results = {name: None for name in results if name not in names_in(statement)}
            results |= dict.fromkeys(sorted(changed))
    return [name for name in results if not name.startswith("_")]


def _temporaries(statement: ast.stmt, cell: list[ast.stmt]) -> set[str]:
    """Lists the names that a loop or a `with` uses only as it goes."""
    if not isinstance(statement, ast.For | ast.While | ast.With):
        return set()
    before = {name for earlier in cell[: cell.index(statement)] for name in changed_by(earlier)}
    return changed_by(statement) - before
