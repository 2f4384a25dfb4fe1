"""What a name needs: the statements that define it, and all that those use in turn.

`Dependencies` is the one walk. Its callers differ only in what they count as defining a name,
since the safe guess differs: code that is to run must keep all that may change a value
(`written_by`), while feedback must blame only what plainly does (`changed_by`).
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from typing import Generic, TypeVar

from grader.languages.python.analysis.effects import IN_PLACE_METHODS, bound_in
from grader.languages.python.analysis.main_guard import is_main_guard
from grader.languages.python.analysis.scopes import (
    DEFINITIONS,
    bound_names,
    definitions,
    free_names,
    own_nodes,
)

Part = TypeVar("Part")
_CONSOLE = frozenset({"input", "print", "stdin"})


class Dependencies(Generic[Part]):
    """The parts of some code, such as its statements, linked by the names they define and use.

    A part that has an `owner`, as a method has its class, is reached only once the owner is.
    """

    def __init__(
        self,
        parts: Iterable[Part],
        defines: Callable[[Part], Iterable[str]],
        uses: Callable[[Part], Iterable[str]],
        owner: Callable[[Part], Part | None] = lambda part: None,
    ) -> None:
        self._parts, self._uses, self._owner = list(parts), uses, owner
        self._defining: dict[str, list[Part]] = defaultdict(list)
        for part in self._parts:
            for name in defines(part):
                self._defining[name].append(part)

    def defining(self, names: Iterable[str]) -> list[Part]:
        return [part for name in names for part in self._defining.get(name, ())]

    def reach(self, names: Iterable[str], start: Iterable[Part] = ()) -> tuple[set[Part], set[str]]:
        """Follows some names and parts. Returns all the parts and all the names that it meets."""
        met = set(names)
        pending = [*start, *self.defining(met)]
        reached: set[Part] = set()
        waiting_for: dict[Part, list[Part]] = defaultdict(list)
        while pending:
            part = pending.pop()
            owner = self._owner(part)
            if owner is not None and owner not in reached:
                waiting_for[owner].append(part)
            elif part not in reached:
                reached.add(part)
                new = set(self._uses(part)) - met
                met |= new
                pending += [*self.defining(new), *waiting_for.pop(part, ())]
        return reached, met

    def needed_for(self, names: Iterable[str]) -> list[Part]:
        """Lists the parts that the names lead to, in their own order."""
        reached, _ = self.reach(names)
        return [part for part in self._parts if part in reached]


def statements_behind(names: Iterable[str], tree: ast.Module) -> list[ast.stmt]:
    """Lists the top-level statements that plainly bear on the names, directly or through others."""
    return Dependencies(tree.body, changed_by, _globals_used_by).needed_for(names)


def statements_for(
    names: Iterable[str], tree: ast.Module, without: Set[str] = frozenset()
) -> list[ast.stmt]:
    """Lists what must run for the names to work, short of the program and of those `without`."""

    def defines(statement: ast.stmt) -> set[str]:
        is_definition = isinstance(statement, DEFINITIONS)
        runs_program = not is_definition and _globals_used_by(statement) & (_CONSOLE | without)
        if runs_program or is_main_guard(statement):
            return set()
        return written_by(statement) - without

    # Any name may come from an `import *`.
    needed, _ = Dependencies(tree.body, defines, _globals_used_by).reach([*names, "*"])
    return [node for node in tree.body if node in needed or is_future_import(node)]


def names_in(code: ast.AST) -> set[str]:
    """Finds the names that the code reads, in annotations too. Some may be local."""
    nodes = ast.walk(code)
    return {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Store)}


def mentions_in(code: ast.AST) -> set[str]:
    """Finds every name by which the code could reach a function, even through `getattr`."""
    found = names_in(code)
    for node in ast.walk(code):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name) | ast.Constant(value=str(name)):
                found.add(name)
    return found


def is_future_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _globals_used_by(statement: ast.stmt) -> set[str]:
    used = free_names(statement)
    for node in ast.walk(statement):
        used.update(node.names if isinstance(node, ast.Global) else ())
        for hint in getattr(node, "annotation", None), getattr(node, "returns", None):
            used |= names_in(hint) if hint else set()
    return used


def written_by(statement: ast.stmt) -> set[str]:
    """Finds the names that a statement defines, or whose values it may change by any method."""
    if names := bound_names(statement):
        return set(names)
    written = {name for inner in definitions(statement) for name in bound_names(inner)}
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                written |= root_name(node)
            case ast.Expr(value=ast.Call(func=ast.Attribute() as changed)):
                written |= root_name(changed)
            case ast.AugAssign(target=changed):
                written |= root_name(changed)
    return written


def changed_by(statement: ast.stmt) -> set[str]:
    """Finds the names that a statement binds, or plainly changes, as `df.loc[0] = 1` does."""
    names = set(bound_in(statement))
    is_for_effect = isinstance(statement, ast.Expr) or hasattr(statement, "body")
    for node in own_nodes(ast.Module([statement], [])):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                names |= root_name(node)
            case ast.Call(func=ast.Attribute(attr=method) as called, keywords=keywords):
                says_inplace = any(keyword.arg == "inplace" for keyword in keywords)
                if says_inplace or (is_for_effect and method in IN_PLACE_METHODS):
                    names |= root_name(called)
    return names


def root_name(node: ast.expr, through_calls: bool = False) -> set[str]:
    """Returns `{"a"}` for `a`, `a.b` and `a[0]`, and with `through_calls` for `a.b().c` too."""
    if isinstance(node, ast.Subscript | ast.Attribute):
        return root_name(node.value, through_calls)
    if through_calls and isinstance(node, ast.Call):
        return root_name(node.func, through_calls)
    return {node.id} if isinstance(node, ast.Name) else set()
