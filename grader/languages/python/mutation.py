"""The `mutation` rule: code that changes a value, or gives a name a second one."""

import ast
from collections.abc import Iterable, Iterator

from grader.languages.python.call_graph import Unit
from grader.languages.python.effects import IN_PLACE_METHODS
from grader.languages.python.scopes import CALLABLES, LEAVES, binds, own_nodes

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
        # `total = total + 1` can only work if the name has a value from an earlier turn.
        read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        names = set()
        for each in nodes:
            if (name := binds(each)) and name != "_":
                walrus = any(isinstance(n, ast.NamedExpr) and n.target is each for n in nodes)
                if name in bound or (name in read and isinstance(node, ast.Assign) and not walrus):
                    self.found.append((getattr(each, "lineno", 1), f"gives `{name}` a new value"))
                names.add(name)
        return bound | names


def _listed(branch: list[ast.stmt] | ast.expr) -> Iterable[ast.AST]:
    return branch if isinstance(branch, list) else [branch]
