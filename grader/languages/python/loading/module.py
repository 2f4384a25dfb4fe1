"""One source file, compiled a top-level statement at a time. Nothing here runs it."""

import __future__

import ast
import builtins
import marshal
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import CodeType

from msgspec.structs import replace

from grader.core.results.model import Place
from grader.languages.python.analysis.effects import bound_in, handled_imports, is_exit
from grader.languages.python.analysis.main_guard import is_main_guard
from grader.languages.python.analysis.scopes import (
    FUNCTIONS,
    IMPORTS,
    ROUTINES,
    bound_names,
    is_docstring,
    split_import,
)
from grader.languages.python.loading.recovery import Recovery, TopLevel
from grader.languages.python.loading.syntax import Broken, Unparsable, parse_what_is_possible
from grader.languages.python.notebooks.script import Span, cell_at, unparsed

_POSTPONED = __future__.annotations.compiler_flag
_RESULT = re.compile(r"_{1,3}|_\d+|Out|_oh")


@dataclass
class Module:
    file: str
    text: str
    tree: ast.Module
    broken: list[Broken]
    top_level: TopLevel
    statements: list[ast.stmt] = field(default_factory=list)
    """The top level, in order. A worker numbers these, and then goes on to `recoveries`."""
    recoveries: list[Recovery] = field(default_factory=list)
    left_out: list[int] = field(default_factory=list)
    """The statements that stand in for assignments with a syntax error."""
    code: str = ""
    spans: Sequence[Span] = ()
    """Its cells, if it is a notebook or a file that one writes."""

    def place(self, line: int, function: str = "") -> Place:
        return Place(self.file, line, function, *cell_at(self.spans, line))

    def unparsed(self, tree: ast.Module) -> str:
        """Writes an edited copy of the module's tree, in which a notebook keeps its cells."""
        return unparsed(tree.body, self.spans) if self.spans else ast.unparse(tree)

    def source_of(self, statement: ast.ImportFrom, name: str) -> str:
        """Returns the full name that one of its imports is from. `name` is the module's own."""
        package = name.split(".")
        if self.file.endswith("__init__.py"):
            package.append("__init__")
        above = package[: -statement.level] if statement.level else []
        return ".".join([*above, *filter(None, [statement.module])])

    def statements_up_to(self, span: Span) -> int:
        """Counts the statements in a cell and in those before it."""
        return sum(statement.lineno <= span.last_line for statement in self.statements)


def compile_module(
    file: str,
    text: str,
    wanted: frozenset[str],
    *,
    is_main: bool = True,
    all_wanted: bool = True,
    spans: Sequence[Span] = (),
) -> Module:
    """Compiles each top-level statement, with what the worker should do if it does not finish.

    `wanted` are the functions that checks call. With `all_wanted`, any other may be called too.
    """
    tree, broken = _parse_cells(text, spans) if spans else parse_what_is_possible(text)
    tree.body = [part for top in _without_dead_writes(tree.body) for part in split_import(top)]
    top_level = TopLevel(tree, wanted, all_wanted)
    module = Module(file, text, tree, broken, top_level, spans=spans)
    flags = _POSTPONED if _postpones_annotations(tree) else 0
    if spans:
        flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    stand_ins = [_stand_in(block) for block in broken if block.assigns]
    results = _cell_results(tree, spans) if spans else set()
    compiled: list[tuple[CodeType, bool]] = []
    for statement in sorted([*tree.body, *stand_ins], key=lambda statement: statement.lineno):
        if compiled and is_docstring(statement):
            continue  # Compiled alone, it would pass for the module's docstring.
        if code := _compile(module, statement, flags, statement in results):
            if statement in stand_ins:
                module.left_out.append(len(compiled))
            module.statements.append(statement)
            compiled.append((code, _cannot_fail(statement)))
    remedies = []
    for index, statement in enumerate(module.statements):
        if not compiled[index][1]:
            # A helper's guard never runs, even at home.
            is_guard = is_main and is_main_guard(statement)
            recoveries = _compile_recoveries(module, statement, is_guard, flags)
            writes = [tuple(write) for write in top_level.unfinished_writes(statement)]
            has_fallback = any(handled_imports(statement))
            remedies.append((index, writes, is_guard, has_fallback, recoveries))
    try:
        module.code = marshal.dumps((compiled, remedies, top_level.must_stay_callable())).hex()
    except ValueError:
        raise Unparsable("it is nested too deeply to be read") from None
    return module


def _parse_cells(text: str, spans: Sequence[Span]) -> tuple[ast.Module, list[Broken]]:
    """Parses each cell alone, so that a bracket or a quote that is left open spoils no other."""
    lines, tree, broken = text.split("\n"), ast.Module([], []), []
    for span in spans:
        before = span.first_line - 1
        part, errors = parse_what_is_possible("\n".join(lines[before : span.last_line]))
        tree.body += ast.increment_lineno(part, before).body
        broken += [replace(error, line=error.line + before) for error in errors]
    return tree, broken


def _cell_results(tree: ast.Module, spans: Sequence[Span]) -> set[ast.stmt]:
    """Finds the expressions that end a cell, if the notebook reads their values, as by `_`."""
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    if not any(_RESULT.fullmatch(node.id) and isinstance(node.ctx, ast.Load) for node in names):
        return set()
    last_in_cell = {cell_at(spans, statement.lineno)[0]: statement for statement in tree.body}
    return {last for last in last_in_cell.values() if isinstance(last, ast.Expr)}


def _compile_recoveries(
    module: Module, statement: ast.stmt, is_guard: bool, flags: int
) -> list[tuple[int, list[str], CodeType]]:
    if is_guard:
        recoveries = module.top_level.under_main_guard(statement)
    elif _hints_may_fail(statement):
        recoveries, flags = [Recovery(bound_names(statement), statement)], _POSTPONED
    else:
        recoveries = module.top_level.after_failure(statement)
    compiled = []
    for recovery in recoveries:
        if code := _compile(module, recovery.statement, flags):
            compiled.append((len(module.statements) + len(module.recoveries), recovery.names, code))
            module.recoveries.append(recovery)
    return compiled


def _stand_in(broken: Broken) -> ast.stmt:
    """Returns an assignment that is never run, so that the name's earlier value is withdrawn."""
    return ast.parse("\n" * (broken.line - 1) + f"{broken.assigns} = None").body[0]


def _without_dead_writes(body: list[ast.stmt]) -> list[ast.stmt]:
    """Drops what comes after an `exit()` and would replace a name that the program has used."""
    end = next((index for index, statement in enumerate(body) if is_exit(statement)), None)
    if end is None:
        return body
    final = {name for statement in body[:end] for name in bound_in(statement)}
    if final & {"exit", "quit"} & {n.id for n in ast.walk(body[end]) if isinstance(n, ast.Name)}:
        return body
    rest = [s for s in body[end:] if isinstance(s, IMPORTS) or final.isdisjoint(bound_in(s))]
    return [*body[:end], *rest]


def _cannot_fail(statement: ast.stmt) -> bool:
    """Returns True for a docstring, or a `def` with nothing to work out."""
    if isinstance(statement, ast.FunctionDef):
        defaults = *statement.args.defaults, *statement.args.kw_defaults
        return not any([*statement.decorator_list, *defaults, *_hints(statement)])
    return is_docstring(statement)


def _hints(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.expr | None]:
    args = function.args
    parameters = *args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg
    return [function.returns, *[parameter.annotation for parameter in parameters if parameter]]


def _hints_may_fail(statement: ast.stmt) -> bool:
    """Returns True if a hint in the statement could raise, such as `List[int]` with no import."""
    members = statement.body if isinstance(statement, ast.ClassDef) else [statement]
    hints: list[ast.expr | None] = [m.annotation for m in members if isinstance(m, ast.AnnAssign)]
    for function in members:
        if isinstance(function, FUNCTIONS):
            hints += _hints(function)
    return any(
        not (isinstance(hint, ast.Name) and hasattr(builtins, hint.id))
        for hint in hints
        if hint and not isinstance(hint, ast.Constant)
    )


def _postpones_annotations(tree: ast.Module) -> bool:
    return any(
        isinstance(statement, ast.ImportFrom)
        and statement.module == "__future__"
        and "annotations" in bound_names(statement)
        for statement in tree.body
    )


def _compile(
    module: Module, statement: ast.stmt, flags: int, gives_value: bool = False
) -> CodeType | None:
    alone: ast.Module | ast.Expression = ast.Module([statement], [])
    mode = "exec"
    if gives_value and isinstance(statement, ast.Expr):
        alone, mode = ast.Expression(statement.value), "eval"
    try:
        with warnings.catch_warnings(action="ignore"):
            code: CodeType = compile(alone, module.file, mode, flags, True, 0)
            return code
    except SyntaxError as error:
        line, message = error.lineno or statement.lineno, error.msg
    except (RecursionError, MemoryError, ValueError):
        line, message = statement.lineno, "it is nested too deeply"
    name = statement.name if isinstance(statement, ROUTINES) else None
    if not any(known.line == line for known in module.broken):
        module.broken.append(Broken(line, message, name))
    stub = "\n" * (line - 1) + f"def {name}(*args, **kwargs): raise SyntaxError({message!r})"
    return compile(stub, module.file, "exec", dont_inherit=True) if name else None
