"""The work with one small slip in it. The slips are picked from the edits that `fixes` has."""

import ast
import re
from collections.abc import Iterator, Sequence

from grader.core.results.model import Place
from grader.languages.capabilities.editing import Edit, Mutant
from grader.languages.python.analysis.dependencies import root_name, statements_behind
from grader.languages.python.analysis.scopes import DEFINITIONS, bound_names, called
from grader.languages.python.edits.code import Code, Surroundings
from grader.languages.python.edits.expressions import expression_edits
from grader.languages.python.edits.saved_form import in_form_of, notebook_in
from grader.languages.python.edits.statements import statement_edits
from grader.languages.python.loading.syntax import parse
from grader.languages.python.notebooks.script import cell_at, python_in
from grader.languages.python.worker.stand_ins import is_replaced
from grader.scheme.checks import PROGRAM

_WIDTH = 70
_LINE_BREAK = re.compile(r"\s*\n\s*")


def mutants_of(
    file: str, data: bytes, functions: Sequence[str], variables: Sequence[str], prints: bool
) -> list[Mutant]:
    """Mutates a file or a notebook. The arguments are as for `Editor.mutants`."""
    code = Code(python_in(data).removesuffix("\n") + "\n", Surroundings(is_program=True))
    body, is_program = code.tree.body, PROGRAM in functions
    needs = {name: statements_behind([name], code.tree) for name in (*functions, *variables)}
    if is_program:
        needs[PROGRAM] = body
    behind = {statement for name in variables for statement in needs[name]}
    script = notebook_in(data)
    mutants = []
    seen = {(statement, _meaning(code.source(statement))) for statement in body}
    for statement, edit in _slips(code, prints or is_program):
        if not (is_program or statement in behind or isinstance(statement, DEFINITIONS)):
            continue
        text = edit.applied_to(code.text)
        start, end = code.span(statement)
        try:
            meaning = statement, _meaning(text[start : end + len(text) - len(code.text)])
        except SyntaxError:  # Such as `*rest` in a place that cannot have it.
            continue
        if meaning not in seen:
            seen.add(meaning)
            line = code.text.count("\n", 0, edit.start) + 1
            place = Place(file, line, "", *cell_at(script.spans if script else (), line))
            within = ", ".join(bound_names(statement))
            reached_by = tuple(name for name in needs if statement in needs[name])
            before, after = _excerpts(code, statement, edit)
            mutants.append(Mutant(place, within, before, after, reached_by, in_form_of(data, text)))
    return mutants


def _meaning(source: str) -> str:
    """Returns the same for two texts that differ only in layout, brackets and comments."""
    return ast.dump(parse(source))


def _slips(code: Code, prints: bool) -> Iterator[tuple[ast.stmt, Edit]]:
    """Yields each slip that could change a marked answer, with its top-level statement."""
    edits = [edit for edit in (*expression_edits(code), *statement_edits(code)) if edit.is_slip]
    edits.sort(key=lambda edit: edit.start)
    tools = _stand_in_names(code.tree)
    for statement in code.tree.body:
        if isinstance(statement, ast.Assign) and tools & root_name(statement.value, True):
            continue  # Such as `grader = otter.Notebook()`, which does nothing in marking.
        unmarked = list(_unmarked(statement, prints))
        for edit in edits:
            if _holds(code, statement, edit) and not any(_holds(code, n, edit) for n in unmarked):
                yield statement, edit


def _stand_in_names(tree: ast.Module) -> set[str]:
    """Names what the file imports from the modules that marking replaces."""
    return {
        name
        for node in tree.body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias, name in zip(node.names, bound_names(node), strict=True)
        if is_replaced(getattr(node, "module", None) or alias.name)
    }


def _unmarked(statement: ast.stmt, prints: bool) -> Iterator[ast.AST]:
    for node in ast.walk(statement):
        match node:
            case ast.Assert() | ast.Compare(left=ast.Name(id="__name__")):
                yield node
            case ast.Raise(exc=ast.expr() as exception):
                yield exception
            case ast.Expr(value=value) if called(value) == "print" and not prints:
                yield node


def _holds(code: Code, node: ast.AST, edit: Edit) -> bool:
    start, end = code.span(node)
    return start <= edit.start and edit.end <= end


def _excerpts(code: Code, top: ast.stmt, edit: Edit) -> tuple[str, str]:
    """Quotes as much of the edited statement as fits on a line, before and after the edit."""
    nodes = (node for node in ast.walk(top) if isinstance(node, ast.stmt | ast.expr))
    shown, *wider = reversed([node for node in nodes if _holds(code, node, edit)])
    for node in wider:
        text = code.source(node)
        if isinstance(shown, ast.stmt) or len(text) > _WIDTH or "\n" in text:
            break
        shown = node
    start, end = code.span(shown)
    after = code.text[start : edit.start] + edit.new + code.text[edit.end : end]
    return _LINE_BREAK.sub(" ", code.text[start:end]), _LINE_BREAK.sub(" ", after)
