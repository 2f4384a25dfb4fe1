"""The `mutation` rule: code that changes a value, or gives a name a second one."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator

from grader.languages.python.analysis.call_graph import Unit
from grader.languages.python.analysis.effects import IN_PLACE_METHODS
from grader.languages.python.analysis.scopes import (
    CALLABLES,
    COMPREHENSIONS,
    LEAVES,
    binds,
    free_names,
    own_nodes,
)

Finding = tuple[int, str]

_FUNCTIONS = """setattr delattr random.shuffle bisect.insort bisect.insort_left bisect.insort_right
    heapq.heappush heapq.heappop heapq.heapify heapq.heapreplace heapq.heappushpop
    operator.setitem operator.delitem operator.iadd operator.iconcat""".split()
_RETURN_AN_ITEM = ("pop", "popleft", "popitem", "setdefault")
_TYPES = ("list", "dict", "set", "collections.deque")


def mutations(unit: Unit) -> Iterator[Finding]:
    """Yields each line that mutates, with what it does."""
    for use in unit.uses:
        owner, _, name = (use.library or "").rpartition(".")
        in_place = use.library in _FUNCTIONS or (owner in _TYPES and name in IN_PLACE_METHODS)
        # A list's `insert` returns None, but that of a provided class may return a new value.
        may_make_a_value = use.may_be_provided and use.method not in _RETURN_AN_ITEM
        if in_place or (use.method in IN_PLACE_METHODS and not use.own and not may_make_a_value):
            yield use.node.lineno, f"changes a value in place with `{use.method or name}`"
    for node in unit.nodes:
        match node:
            case ast.AugAssign():
                yield node.lineno, "updates a value with an operator such as `+=`"
            case ast.Delete():
                yield node.lineno, "uses `del`"
            case ast.Global() | ast.Nonlocal():
                yield node.lineno, f"uses `{type(node).__name__.lower()}`"
            case ast.Subscript(ctx=ast.Store()):
                yield node.lineno, "assigns to an item"
            case ast.Attribute(ctx=ast.Store()):
                yield node.lineno, "assigns to an attribute"
        if isinstance(node, (*CALLABLES, ast.Module)):
            yield from _Rebindings(node).found


class _Rebindings:
    """Follows one scope's branches, tracking the names that may already have a value."""

    def __init__(self, scope: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.Module):
        self.found: list[Finding] = []
        parameters = {node.arg for node in own_nodes(scope) if isinstance(node, ast.arg)}
        self.block(scope.body if isinstance(scope.body, list) else [scope.body], parameters)

    def block(self, nodes: Iterable[ast.AST], bound: set[str]) -> set[str] | None:
        """Returns the names bound afterwards, or None if the block never reaches its end."""
        for node in nodes:
            after = self.step(node, bound)
            if after is None or isinstance(node, LEAVES):
                return None
            bound = after
        return bound

    def step(self, node: ast.AST, bound: set[str]) -> set[str] | None:
        match node:
            case ast.If() | ast.IfExp():
                bound = self.bind(node.test, bound)
                return self.either(bound, _listed(node.body), _listed(node.orelse))
            case ast.Match():
                branches = [[c.pattern, *filter(None, [c.guard]), *c.body] for c in node.cases]
                return self.either(self.bind(node.subject, bound), [], *branches)
            case ast.For() | ast.AsyncFor() | ast.While():
                head = [node.test] if isinstance(node, ast.While) else [node.iter, node.target]
                # What a turn of the loop binds belongs to that turn.
                self.block([*head, *node.body], bound)
                return self.block(node.orelse, bound) or bound
            case ast.Try() | ast.TryStar():
                handlers = [handler.body for handler in node.handlers]
                after = self.either(bound, node.body + node.orelse, *handlers)
                finished = self.block(node.finalbody, bound if after is None else after)
                return None if after is None else finished
            case ast.With() | ast.AsyncWith():
                return self.block([*node.items, *node.body], bound)
            case ast.AugAssign() | ast.AnnAssign(value=None) | ast.Import() | ast.ImportFrom():
                return bound
        return self.bind(node, bound)

    def either(self, bound: set[str], *branches: Iterable[ast.AST]) -> set[str] | None:
        ends = [end for branch in branches if (end := self.block(branch, bound)) is not None]
        return set().union(*ends) if ends else None

    def bind(self, node: ast.AST, bound: set[str]) -> set[str]:
        nodes = list(own_nodes(ast.Expr(node)))  # type: ignore[arg-type]
        walruses = list(_walruses(nodes))
        # `total = total + 1` can only work if the name has a value from an earlier turn.
        reused = {w.target for w in walruses if w.target.id in free_names(w.value)}
        if isinstance(node, ast.Assign):
            read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
            targets = (name for target in node.targets for name in ast.walk(target))
            reused.update(
                name for name in targets if isinstance(name, ast.Name) and name.id in read
            )
        # Only one branch of `a if b else c` runs, so each may bind the same name.
        if not any(isinstance(inner, ast.IfExp) for inner in nodes):
            direct = [inner.target for inner in nodes if isinstance(inner, ast.NamedExpr)]
            counts = Counter(target.id for target in direct)
            reused.update(target for target in direct if counts[target.id] > 1)
        for binder in dict.fromkeys([*nodes, *(walrus.target for walrus in walruses)]):
            name = binds(binder)
            if name and name != "_" and (name in bound or binder in reused):
                self.found.append((getattr(binder, "lineno", 1), f"gives `{name}` a new value"))
        # As in a loop, what a comprehension binds belongs to its turn.
        return bound | {name for inner in nodes if (name := binds(inner))}


def _walruses(nodes: Iterable[ast.AST]) -> Iterator[ast.NamedExpr]:
    """Yields each `:=` that binds in this scope, as one inside a comprehension does."""
    for node in nodes:
        if isinstance(node, ast.NamedExpr):
            yield node
        elif isinstance(node, COMPREHENSIONS):
            yield from _walruses(own_nodes(node))


def _listed(branch: list[ast.stmt] | ast.expr) -> Iterable[ast.AST]:
    return branch if isinstance(branch, list) else [branch]
