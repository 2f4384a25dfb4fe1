"""One source file, compiled a top-level statement at a time. Nothing here runs it."""

import __future__

import ast
import builtins
import copy
import marshal
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType

from grader.languages.python.scopes import binds, free_names, own_nodes, walk_scoped
from grader.languages.python.syntax import Broken, Unparsable, parse_what_is_possible

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef, *_IMPORTS, ast.Assign, ast.AnnAssign)
_POSTPONED = __future__.annotations.compiler_flag


@dataclass
class Module:
    file: str
    text: str
    tree: ast.Module
    broken: list[Broken]
    statements: list[ast.stmt] = field(default_factory=list)
    """The top level, in order, and then the fallback definitions."""
    first_fallback: int = 0
    code: str = ""


def compile_module(file: str, text: str, wanted: frozenset[str]) -> Module:
    """Compiles each top-level statement, and then the fallback definitions.

    Those are buried in a top-level `if`, loop or `try`, and functions need them. The worker
    runs one only if its name is still undefined when the top level has finished.
    """
    tree, broken = parse_what_is_possible(text)
    tree.body = [part for statement in tree.body for part in _one_name_each(statement)]
    module = Module(file, text, tree, broken)
    flags = _POSTPONED if _postpones_annotations(tree) else 0
    compiled = []
    for statement in tree.body:
        if code := _compile(module, statement, flags):
            module.statements.append(statement)
            compiled.append((code, _cannot_fail(statement)))
    module.first_fallback = len(compiled)
    fallback_definitions = []
    buried = _fallback_definitions(tree, wanted)
    for statement in [*buried, *filter(_hints_may_fail, tree.body)]:
        if code := _compile(module, statement, flags if statement in buried else _POSTPONED):
            module.statements.append(statement)
            fallback_definitions.append((bound_names(statement), code))
    shadowed_names = _must_stay_callable(tree, wanted)
    try:
        module.code = marshal.dumps((compiled, fallback_definitions, shadowed_names)).hex()
    except ValueError:
        raise Unparsable("it is nested too deeply to be read") from None
    return module


def _one_name_each(statement: ast.stmt) -> list[ast.stmt]:
    """Splits an import, so that `import missing, math` still imports `math`."""
    if not isinstance(statement, _IMPORTS) or len(statement.names) == 1:
        return [statement]
    parts = [copy.copy(statement) for _ in statement.names]
    for part, alias in zip(parts, statement.names, strict=True):
        part.names = [alias]
    return list(parts)


def _cannot_fail(statement: ast.stmt) -> bool:
    """Tells whether it is a docstring, or a `def` with nothing to work out."""
    if isinstance(statement, ast.FunctionDef):
        defaults = *statement.args.defaults, *statement.args.kw_defaults
        return not any([*statement.decorator_list, *defaults, *_hints(statement)])
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _hints(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.expr | None]:
    args = function.args
    parameters = *args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg
    return [function.returns, *[each.annotation for each in parameters if each]]


def _hints_may_fail(statement: ast.stmt) -> bool:
    """Tells whether it has a hint that could raise, such as `List[int]` with no import."""
    members = statement.body if isinstance(statement, ast.ClassDef) else []
    hints: list[ast.expr | None] = [m.annotation for m in members if isinstance(m, ast.AnnAssign)]
    for function in (statement, *members):
        if isinstance(function, FUNCTIONS):
            hints += _hints(function)
    return any(
        not (isinstance(hint, ast.Name) and hasattr(builtins, hint.id))
        for hint in hints
        if hint and not isinstance(hint, ast.Constant)
    )


def _must_stay_callable(tree: ast.Module, wanted: frozenset[str]) -> list[str]:
    """Lists functions whose names the top level reuses, as `score = score(a, b)` does."""
    functions = [each for each in tree.body if isinstance(each, (*FUNCTIONS, ast.ClassDef))]
    rest = ast.Module([each for each in tree.body if each not in functions], [])
    reused = {node.id for node in own_nodes(rest) if isinstance(node, ast.Name) and binds(node)}
    reused = {n for n in reused if hasattr(builtins, n) or any(f.name == n for f in functions)}
    if not reused:
        return []
    called = set(wanted)
    for function in functions:
        for node, local in walk_scoped(function):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                called |= {node.func.id} - local
    return sorted(reused & called)


def _postpones_annotations(tree: ast.Module) -> bool:
    return any(
        isinstance(statement, ast.ImportFrom)
        and statement.module == "__future__"
        and "annotations" in bound_names(statement)
        for statement in tree.body
    )


def _compile(module: Module, statement: ast.stmt, flags: int) -> CodeType | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            alone = ast.Module([statement], [])
            code: CodeType = compile(alone, module.file, "exec", flags, True, 0)
            return code
    except SyntaxError as error:
        line, message = error.lineno or statement.lineno, error.msg
    except (RecursionError, MemoryError, ValueError):
        line, message = statement.lineno, "it is nested too deeply"
    name = statement.name if isinstance(statement, (*FUNCTIONS, ast.ClassDef)) else None
    if not any(each.line == line for each in module.broken):
        module.broken.append(Broken(line, message, name))
    stub = "\n" * (line - 1) + f"def {name}(*args, **kwargs): raise SyntaxError({message!r})"
    return compile(stub, module.file, "exec", dont_inherit=True) if name else None


def bound_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, _IMPORTS):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    if isinstance(statement, ast.AnnAssign) and statement.value:
        targets = [statement.target]
    return [
        node.id
        for target in targets
        for node in ast.walk(target)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]


def import_words(root: ast.AST) -> set[str]:
    """Lists every part of every name in the import statements under `root`."""
    words: set[str] = set()
    for node in ast.walk(root):
        if isinstance(node, _IMPORTS):
            for name in getattr(node, "module", None), *(alias.name for alias in node.names):
                words.update((name or "").split("."))
    return words


def definitions(node: ast.AST) -> Iterator[ast.stmt]:
    """Yields the statements that bind a name in this scope, however deep in its blocks they lie."""
    pending = list(ast.iter_child_nodes(node))[::-1]
    while pending:
        child = pending.pop()
        if isinstance(child, DEFINITIONS):
            yield child
        elif not isinstance(child, ast.expr):
            pending += list(ast.iter_child_nodes(child))[::-1]


def _fallback_definitions(tree: ast.Module, wanted: frozenset[str]) -> list[ast.stmt]:
    top = set(tree.body)
    buried = [statement for statement in definitions(tree) if statement not in top]
    if not buried:
        return []
    needed = set(wanted)
    for statement in top:
        if isinstance(statement, DEFINITIONS):
            needed |= free_names(statement)
    chosen: set[ast.stmt] = set()
    while more := [s for s in buried if s not in chosen and needed & set(bound_names(s))]:
        chosen.update(more)
        needed.update(*map(free_names, more))
    # A constant made from another fallback is tried again once that one exists.
    derived = {name for statement in chosen for name in bound_names(statement)}
    retried = [
        statement
        for statement in tree.body
        if isinstance(statement, DEFINITIONS) and free_names(statement) & derived
    ]
    return sorted([*chosen, *retried], key=lambda statement: statement.lineno)
