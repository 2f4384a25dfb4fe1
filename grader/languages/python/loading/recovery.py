"""How to get the names that functions need, from top-level code that importing does not finish.

A recovered name has the value that the program itself gives it, or is left undefined. Under
`if __name__ == "__main__":`, all the statements that bear on it are run, with their conditions.
Where those cannot finish, a definition is run alone only if nothing else could alter its value.
"""

import ast
import builtins
import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from grader.languages.graph import reachable
from grader.languages.python.analysis.effects import (
    Write,
    bound_in,
    is_exit,
    may_change,
    mutated_in,
    writes,
)
from grader.languages.python.analysis.main_guard import is_main_guard
from grader.languages.python.analysis.scopes import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    ROUTINES,
    binds,
    bound_names,
    definitions,
    free_names,
    own_nodes,
    walk_scoped,
    walk_statements,
)

_MAY_MAKE_A_CONTAINER = (
    *(ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp),
    *(ast.Call, ast.Subscript, ast.Attribute),
)


class Recovery(NamedTuple):
    names: list[str]
    statement: ast.stmt
    """Run only if one of the names is still undefined."""


class TopLevel:
    """`wanted` are the functions that checks call. With `all_wanted`, any other may be too."""

    def __init__(self, tree: ast.Module, wanted: frozenset[str], all_wanted: bool) -> None:
        self._tree, self._wanted, self._all_wanted = tree, wanted, all_wanted
        self._reads: dict[ast.AST, set[str]] = {}
        self._changes: dict[ast.AST, set[str]] = {}

    def unfinished_writes(self, statement: ast.stmt) -> list[Write]:
        """Lists what is out of date if the statement is stopped."""
        return [*self._own_writes(statement), *self._writes_in_calls(statement)]

    def _writes_in_calls(self, statement: ast.stmt) -> Iterator[Write]:
        """Yields the globals that a function which only sets things up was about to set."""
        if isinstance(statement, (*ROUTINES, *IMPORTS)) or not self._declared_global:
            return
        for function in self._routines(self._reads_through(statement)):
            nodes = own_nodes(function)
            names = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
            if names and not self._wanted & self._reads_through(function):
                for part in getattr(function, "body", ()):
                    for write in writes(part):
                        if write.name in names:
                            first_line = write.first_line or function.lineno
                            yield write._replace(first_line=first_line, in_call=True)

    def _own_writes(self, statement: ast.stmt) -> list[Write]:
        found = list(writes(statement))
        if not found or not hasattr(statement, "body") or isinstance(statement, ROUTINES):
            return found
        # What a game changes after it has called a function was right for that first call.
        calls = [
            node.lineno
            for node in own_nodes(statement)
            if isinstance(node, ast.Name) and self._wanted & self._reads_through(node)
        ]
        if not calls:
            return found
        earlier = {
            name
            for node in own_nodes(statement)
            if isinstance(node, (*DEFINITIONS, ast.AugAssign, ast.Expr))
            and (node.end_lineno or 0) < min(calls)
            for name in (*bound_in(node), *mutated_in(node))
        }
        return [write for write in found if write.name in earlier or write.is_definition]

    def after_failure(self, statement: ast.stmt) -> list[Recovery]:
        """Lists the definitions inside a block that may be run without the rest of it."""
        if isinstance(statement, DEFINITIONS) or not hasattr(statement, "body"):
            return []
        inside = list(definitions(statement))
        if not any(self._needed.intersection(bound_names(inner)) for inner in inside):
            return []
        changed = {name for leaf in _leaves(statement) for name in self._changed_by(leaf)}
        mutated = {name for leaf in _leaves(statement) for name in self._touched_by(leaf)}
        bound = Counter(bound_in(statement))
        replacing = {w.name for w in writes(statement) if w.is_definition and not w.first_line}
        sound: set[str] = set()
        recoveries = []
        for definition in inside:
            names = bound_names(definition)
            is_only = all(self._times_bound[name] == 1 for name in names)
            is_last_word = all(name in replacing and bound[name] == 1 for name in names)
            is_fixed = _is_immutable(definition) or not mutated.intersection(names)
            is_settled = (is_only or is_last_word) and is_fixed
            if is_settled and self._read_now(definition) & changed <= sound:
                if is_only:
                    sound.update(names)
                if self._needed.intersection(names):
                    recoveries.append(Recovery(names, definition))
        return recoveries

    def under_main_guard(self, statement: ast.stmt) -> list[Recovery]:
        """Lists the ways to get what the statement defines only when it is run as a program."""
        candidates = {*bound_in(statement), *self._declared_global}
        if not candidates or not (candidates := candidates & self._needed):
            return []
        as_main = _as_main(statement)
        changed = {name for leaf in _leaves(as_main) for name in self._changed_by(leaf)}
        # Importing the file gives a built-in's name a value, so there is nothing to repair.
        names = sorted(name for name in candidates & changed if not hasattr(builtins, name))
        if not names:
            return []
        slices = [Recovery(names, self._slice(as_main, names))]
        # Another try would change an object that outlives the first, for a second time.
        if len(names) > 1 and mutated_in(slices[0].statement) <= set(bound_in(statement)):
            slices += [Recovery([name], self._slice(as_main, [name])) for name in names]
        alone = [way for way in self.after_failure(statement) if set(way.names) & set(names)]
        return [*slices, *alone]

    def may_run(self, statement: ast.stmt, top: ast.stmt) -> bool:
        """Returns True if marking functions could run this part of a top-level statement."""
        if isinstance(top, ROUTINES):
            return top.name in self._needed or top.name in self._used_on_import
        if is_main_guard(top) and statement not in getattr(top, "orelse", ()):
            return isinstance(top, ast.Try) or bool(self._needed & set(bound_names(statement)))
        return True

    @cached_property
    def _used_on_import(self) -> set[str]:
        body = self._tree.body
        run = [top for top in body if not isinstance(top, FUNCTIONS) and not is_main_guard(top)]
        return set().union(*map(self._reads_through, run))

    def must_stay_callable(self) -> list[str]:
        """Lists functions whose names the top level reuses, as `score = score(a, b)` does."""
        routines = [top for top in self._tree.body if isinstance(top, ROUTINES)]
        rest = ast.Module([top for top in self._tree.body if not isinstance(top, ROUTINES)], [])
        reused = {node.id for node in own_nodes(rest) if isinstance(node, ast.Name) and binds(node)}
        own = {routine.name for routine in routines}
        reused = {name for name in reused if hasattr(builtins, name) or name in own}
        if not reused:
            return []
        called: set[str] = set()
        read: set[str] = set()
        for routine in routines:
            if routine.name in self._needed:
                nodes = list(walk_scoped(routine))
                callees = {node.func for node, _ in nodes if isinstance(node, ast.Call)}
                for node, local in nodes:
                    if isinstance(node, ast.Name) and node.id not in local:
                        (called if node in callees else read).add(node.id)
        # Where a function reads the new value, putting the old one back would break sound code.
        return sorted(reused & ((self._wanted & own) | (called - read)))

    @cached_property
    def _definitions(self) -> dict[str, list[ast.stmt]]:
        """Finds each name's definitions. Those inside blocks count only if it has no other."""
        top = set(self._tree.body)
        plain: dict[str, list[ast.stmt]] = {}
        buried: dict[str, list[ast.stmt]] = {}
        for statement in definitions(self._tree):
            for name in bound_names(statement):
                (plain if statement in top else buried).setdefault(name, []).append(statement)
        return buried | plain

    @cached_property
    def _needed(self) -> set[str]:
        roots = set(self._wanted)
        if self._all_wanted:
            for statement in self._tree.body:
                if isinstance(statement, DEFINITIONS):
                    roots.update(bound_names(statement))

        def onward(name: str) -> set[str]:
            return set().union(*map(self._read_by, self._definitions.get(name, ())))

        return set(reachable(roots, onward))

    @cached_property
    def _declared_global(self) -> list[str]:
        nodes = walk_statements(self._tree)
        return [name for node in nodes if isinstance(node, ast.Global) for name in node.names]

    @cached_property
    def _times_bound(self) -> Counter[str]:
        return Counter(name for statement in self._tree.body for name in bound_in(statement))

    def _read_by(self, node: ast.AST) -> set[str]:
        if node not in self._reads:
            self._reads[node] = free_names(node)
        return self._reads[node]

    def _routines(self, names: Iterable[str]) -> list[ast.stmt]:
        found = (definition for name in names for definition in self._definitions.get(name, ()))
        return [definition for definition in found if isinstance(definition, ROUTINES)]

    def _reads_through(self, node: ast.AST, skipped: frozenset[str] = frozenset()) -> set[str]:
        """Lists the names that a node reads, with those of the functions that it could call."""

        def onward(name: str) -> set[str]:
            return set().union(*map(self._read_by, self._routines({name} - skipped)))

        return set(reachable(self._read_by(node), onward))

    def _read_now(self, statement: ast.stmt) -> set[str]:
        """Lists what running a statement reads. A function's body is not run by its definition."""
        if not isinstance(statement, FUNCTIONS):
            return self._reads_through(statement)
        heading = ast.Tuple([*statement.decorator_list, *statement.args.defaults])
        heading.elts += filter(None, statement.args.kw_defaults)
        return self._reads_through(heading)

    def _touched_by(self, statement: ast.stmt) -> set[str]:
        """Lists what a statement may change without binding. A call of the work is not set-up."""
        if isinstance(statement, ROUTINES) or is_exit(statement):
            return set()
        if statement not in self._changes:
            called = self._routines(self._reads_through(statement, self._wanted) - self._wanted)
            found = [may_change(code, self._wanted) for code in (statement, *called)]
            self._changes[statement] = set().union(*found)
        return self._changes[statement]

    def _changed_by(self, statement: ast.stmt) -> set[str]:
        return {*bound_in(statement), *self._touched_by(statement)}

    def _slice(self, statement: ast.stmt, wanted: list[str]) -> ast.stmt:
        """Cuts the statement down to the parts that bear on these names."""
        names = set(wanted)

        def kept(block: list[ast.stmt]) -> list[ast.stmt]:
            parts: list[ast.stmt] = []
            for part in block:
                if isinstance(part, ast.If):
                    body, orelse = kept(part.body), kept(part.orelse)
                    if body or orelse:
                        names.update(self._reads_through(part.test))
                        body = body or [ast.copy_location(ast.Pass(), part)]
                        parts.append(ast.copy_location(ast.If(part.test, body, orelse), part))
                elif is_exit(part):
                    break
                elif names & self._changed_by(part):
                    names.update(self._read_now(part))
                    parts.append(part)
            return parts

        while True:
            count, parts = len(names), kept([statement])
            if len(names) == count:
                return parts[0] if parts else ast.copy_location(ast.Pass(), statement)


def _as_main(statement: ast.stmt) -> ast.stmt:
    """Returns a guard that takes the branch which it takes in a program."""

    class Renamed(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            if node.id == "__name__":
                return ast.copy_location(ast.Constant("__main__"), node)
            return node

    statement = copy.copy(statement)
    if isinstance(statement, ast.If):
        statement.test = Renamed().visit(copy.deepcopy(statement.test))
    elif isinstance(statement, ast.Try):
        statement.body = [_as_main(inner) for inner in statement.body]
    return statement


def _leaves(statement: ast.stmt) -> Iterator[ast.stmt]:
    """Yields the statements that a slice keeps or drops whole."""
    if isinstance(statement, ast.If):
        for inner in (*statement.body, *statement.orelse):
            yield from _leaves(inner)
    else:
        yield statement


def _is_immutable(definition: ast.stmt) -> bool:
    if isinstance(definition, (*ROUTINES, *IMPORTS)):
        return True
    parts = ast.walk(getattr(definition, "value", definition))
    return not any(isinstance(part, _MAY_MAKE_A_CONTAINER) for part in parts)
