"""A model answer without what its course has marked as secret."""

import ast
import copy
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.authoring.init.source import name_of, names_in
from grader.authoring.markers import (
    MarkerError,
    NotebookSecrets,
    Secret,
    SecretLines,
    secrets_in_file,
    secrets_in_notebook,
)
from grader.core.errors import InputError
from grader.core.notebook_file import (
    Cell,
    is_notebook,
    read_cells,
    stored_cells,
    with_code,
)
from grader.core.values.decoding import decode_text
from grader.languages.python.analysis.scopes import FUNCTIONS
from grader.languages.python.notebooks.script import python_in, script_of

_BODIES = ("body", "orelse", "finalbody")
_CLAUSES = ("handlers", "cases")
_ANSWER_HERE = "*Write your answer here.*"


@dataclass
class Secrets:
    """The secrets of one file or notebook. With no arguments, it has none."""

    python: list[str] = field(default_factory=list)
    """The lines of its code, which in a notebook run on from cell to cell."""
    lines: SecretLines = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)
    in_cells: NotebookSecrets = field(default_factory=NotebookSecrets)

    def __bool__(self) -> bool:
        return bool(self.lines) or any(self.in_cells.lines.values())

    def of(self, statement: ast.stmt) -> Secret | None:
        """Returns how a statement is marked. What is in its body does not count."""
        numbers = {statement.lineno}
        for name, value in ast.iter_fields(statement):
            for node in value if isinstance(value, list) else [value]:
                if isinstance(node, ast.AST) and name not in (*_BODIES, *_CLAUSES):
                    numbers.update(_line_numbers(node))
        if not any(hasattr(statement, name) for name in (*_BODIES, *_CLAUSES)):
            numbers.update(_line_numbers(statement))
        return next((self.lines[number] for number in sorted(numbers & self.lines.keys())), None)

    def touch(self, node: ast.AST) -> bool:
        """Returns True if any line of the node is secret."""
        return not self.lines.keys().isdisjoint(_line_numbers(node))

    def task_tree(self, tree: ast.Module) -> ast.Module:
        """Returns the code that students are to write: the solution, and no hidden test."""
        return ast.Module(self._kept(tree.body, keep_solution=True), [])

    def public_tree(self, tree: ast.Module) -> ast.Module:
        """Returns the code that students may read. A secret function keeps only its signature."""
        helpers = self.helpers(tree)
        body = [statement for statement in tree.body if name_of(statement) not in helpers]
        return ast.Module(self._kept(body, keep_solution=False), [])

    def hidden_tests(self, tree: ast.Module) -> list[ast.stmt]:
        """Lists the statements that are hidden tests, without those nested in one."""
        found: list[ast.stmt] = []
        pending: list[ast.AST] = list(tree.body)
        for node in pending:
            if isinstance(node, ast.stmt) and self.of(node) == Secret.HIDDEN_TEST:
                found.append(node)
            else:
                pending += ast.iter_child_nodes(node)
        return found

    def helpers(self, tree: ast.Module) -> set[str]:
        """Names the solution's own functions and classes, of which the task says nothing."""
        names = {name_of(node) for node in tree.body if self.of(node) == Secret.SOLUTION} - {""}
        used = {name for node in tree.body for name in names_in(node) - {name_of(node)}}
        return {name for name in names & used if not self._is_mentioned(name)}

    def public_cells(self, text: str) -> list[Cell]:
        """Returns a notebook's cells, under the same numbers, without their secret lines."""
        return read_cells(self.blanked(text))

    def blanked(self, text: str) -> str:
        """Returns a notebook without its secret lines. Each cell keeps its number."""
        sources = {cell.number: self._public_source(cell) for cell in self._secret_cells()}
        notebook = json.loads(with_code(text, sources))
        notebook.get("metadata", {}).pop("otter", None)  # It may hold the hidden tests.
        for number, stored in enumerate(stored_cells(notebook), 1):
            if number in sources and isinstance(attached := stored.get("attachments"), dict):
                shown = (name for name in attached if f"attachment:{name}" in sources[number])
                stored["attachments"] = {name: attached[name] for name in shown}
        return json.dumps(notebook)

    @property
    def dropped_cells(self) -> set[int]:
        """Numbers the cells that hold only hidden tests or settings, which a starter leaves out."""
        dropped = set()
        for cell in self._secret_cells():
            is_answer = Secret.SOLUTION in self.in_cells.lines[cell.number].values()
            if not is_answer and not self._public_source(cell).strip():
                dropped.add(cell.number)
        return dropped

    def _secret_cells(self) -> Iterator[Cell]:
        return (cell for cell in self.cells if self.in_cells.lines[cell.number])

    def _public_source(self, cell: Cell) -> str:
        marked, kept = self.in_cells.lines[cell.number], []
        for number, line in enumerate(cell.source.split("\n"), 1):
            if number not in marked:
                kept.append(line)
            elif cell.kind == "markdown" and marked[number] == Secret.SOLUTION:
                kept += [] if kept[-1:] == [_ANSWER_HERE] else [_ANSWER_HERE]
        return "\n".join(kept)

    def _is_mentioned(self, name: str) -> bool:
        """Returns True if the name is in the prose, the public code or a hidden test."""
        texts = [self._public_source(cell) for cell in self.cells if cell.kind == "markdown"]
        for number, line in enumerate(self.python, 1):
            if self.lines.get(number, Secret.HIDDEN_TEST) == Secret.HIDDEN_TEST:
                texts.append(line)
        return any(re.search(rf"\b{re.escape(name)}\b", text) for text in texts)

    def _kept(self, body: list[ast.stmt], keep_solution: bool) -> list[ast.stmt]:
        kept = []
        for statement in body:
            secret = self.of(statement)
            if secret and _is_text(statement):
                kept += self._public_text(statement)
            elif not secret or (secret == Secret.SOLUTION and keep_solution):
                kept.append(self._with_kept_body(statement, keep_solution))
            elif secret == Secret.SOLUTION and name_of(statement):
                kept.append(_bare(self._with_kept_body(statement, keep_solution)))
            elif secret == Secret.SOLUTION:
                kept += self._blank_to_fill(statement)
        return kept

    def _with_kept_body(self, node: Any, keep_solution: bool) -> Any:
        if not self.touch(node):
            return node
        node = copy.copy(node)
        for name in _BODIES:
            if body := getattr(node, name, None):
                filler = ast.copy_location(ast.Pass(), body[0])
                setattr(node, name, self._kept(body, keep_solution) or [filler])
        for name in _CLAUSES:
            if clauses := getattr(node, name, None):
                setattr(node, name, [self._with_kept_body(c, keep_solution) for c in clauses])
        return node

    def _public_text(self, docstring: ast.stmt) -> list[ast.stmt]:
        """Returns a docstring without its secret blocks, or nothing if they cannot be cut out."""
        numbers = list(_line_numbers(docstring))
        secret = [self.python[number - 1].upper() for number in numbers if number in self.lines]
        # A marker on an example's first line would leave its answer behind.
        is_in_blocks = "BEGIN " in secret[0] and "END " in secret[-1]
        if is_in_blocks and numbers[0] not in self.lines and numbers[-1] not in self.lines:
            lines = [self.python[number - 1] for number in numbers if number not in self.lines]
            with suppress(SyntaxError):
                (text,) = ast.parse("\n".join(lines).lstrip()).body
                if _is_text(text):
                    return [_on_line(text, docstring.lineno)]
        return []

    def _blank_to_fill(self, statement: ast.stmt) -> list[ast.stmt]:
        """Returns `RATE = ...` for a secret assignment, if the task speaks of that name."""
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                line = self.python[statement.lineno - 1]
                if self._is_mentioned(name) or "# SOLUTION" in line.upper():
                    (blank,) = ast.parse(f"{name} = ...").body
                    return [_on_line(blank, statement.lineno)]
        return []


def secrets_at(path: Path) -> Secrets:
    """Reads the markers of a Python file or a notebook. Raises `InputError` at a doubtful one."""
    data = path.read_bytes()
    python = python_in(data)
    try:
        if not is_notebook(data):
            return Secrets(python.split("\n"), secrets_in_file(python))
        cells = read_cells(decode_text(data))
        in_cells = secrets_in_notebook(decode_text(data))
    except MarkerError as error:
        if error.cell:
            cause = f"cell {error.cell}, line {error.line}: {error}"
            raise InputError(cause, error.advice, path) from None
        raise InputError(str(error), error.advice, path, error.line) from None
    lines = {
        span.first_line + number - 1: secret
        for span in script_of(decode_text(data)).spans
        for number, secret in in_cells.lines[span.cell.number].items()
        if span.first_line + number - 1 <= span.last_line
    }
    return Secrets(python.split("\n"), lines, cells, in_cells)


def _line_numbers(node: ast.AST) -> Iterator[int]:
    """Yields the lines that a node is on, its decorators included."""
    placed: list[Any] = [inner for inner in ast.walk(node) if hasattr(inner, "lineno")]
    if placed:
        yield from range(min(n.lineno for n in placed), max(n.end_lineno for n in placed) + 1)


def _on_line(statement: ast.stmt, line: int) -> ast.stmt:
    """Puts a new statement on one line of the source, so that it overlaps no marked line below."""
    for node in ast.walk(statement):
        if isinstance(node, ast.stmt | ast.expr):
            node.lineno = node.end_lineno = line
    return statement


def _is_text(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
    return False


def _bare(definition: Any) -> Any:
    """Removes all that a secret definition's header says but its name and parameters."""
    bare = copy.deepcopy(definition)
    # These say how it is called, and checks depend on them.
    kinds = ("staticmethod", "classmethod", "property", "dataclass")
    bare.decorator_list = [d for d in bare.decorator_list if ast.unparse(d) in kinds]
    if isinstance(bare, FUNCTIONS):
        arguments, bare.returns = bare.args, None
        for parameter in ast.walk(arguments):
            if isinstance(parameter, ast.arg):
                parameter.annotation = None
        arguments.defaults = [ast.Constant(...) for _ in arguments.defaults]
        arguments.kw_defaults = [given and ast.Constant(...) for given in arguments.kw_defaults]
    else:
        bare.bases, bare.keywords, bare.decorator_list = [], [], []
    return bare
