"""The `recursion` rule: a function that can come to call itself.

Where several classes have an `insert`, the source cannot say whose `node.left.insert(x)` calls. The
student gets the benefit of the doubt: it satisfies `require`, and does not break `forbid`.
"""

import ast
from collections.abc import Iterator

from grader.languages.graph import cycles
from grader.languages.python.call_graph import CONSTRUCTORS, Unit
from grader.languages.python.scopes import CALLABLES, SCOPES, binds, local_names, own_nodes

_Visible = dict[str, list[ast.AST]]
"""The inner functions that each name may stand for."""


def recursive_calls(units: list[Unit], certain: bool) -> list[tuple[Unit, int]]:
    """Lists each unit and line where a cycle of calls closes."""
    found = set(cycles({unit: list(_calls(unit, units, certain)) for unit in units}))
    found.update((unit, line) for unit in units for _, line in cycles(_inner_calls(unit)))
    found.update((unit, line) for unit in units for line in _calls_of_self(unit))
    return sorted(found, key=lambda each: (units.index(each[0]), each[1]))


def _when_called(root: ast.AST) -> set[ast.AST]:
    """Finds the nodes that may lead to a call when a function under `root` runs."""
    bodies = [node for node in ast.walk(root) if isinstance(node, CALLABLES)]
    nodes = {node for body in bodies for node in ast.walk(body)}
    return nodes - {node.value for node in nodes if isinstance(node, ast.Attribute)}


def _calls(unit: Unit, units: list[Unit], certain: bool) -> Iterator[tuple[Unit, int]]:
    running = _when_called(unit.node)
    called = {node.func for node in unit.nodes if isinstance(node, ast.Call)}
    for use in unit.uses:
        if use.node in running and (not certain or use.is_certain):
            for other in use.own:
                if not isinstance(other.node, ast.ClassDef):
                    yield other, use.node.lineno
                elif use.node in called:
                    made_by = (m for m in units if m.owner is other and m.name in CONSTRUCTORS)
                    yield from ((method, use.node.lineno) for method in made_by)


def _calls_of_self(unit: Unit) -> Iterator[int]:
    """Yields the lines where `__call__` calls `self`, or a function is passed to itself."""
    for node in unit.nodes:
        match node:
            case ast.Call(func=ast.Name(id="self")) if unit.name == "__call__":
                yield node.lineno
            case ast.Call(func=ast.Name(id=name), args=[ast.Name(id=first), *_]) if name == first:
                yield node.lineno


def _inner_calls(unit: Unit) -> dict[ast.AST, list[tuple[ast.AST, int]]]:
    """Finds who calls whom among the functions and named lambdas inside the unit."""
    calls: dict[ast.AST, list[tuple[ast.AST, int]]] = {}
    live = set(unit.nodes) - unit.mentions
    pending: list[tuple[ast.AST, _Visible, list[ast.AST]]] = [(unit.node, {}, [])]
    for scope, visible, callers in pending:
        nodes = [node for node in own_nodes(scope) if node in live]
        if not isinstance(scope, ast.ClassDef):
            visible = visible | _bound_in(scope, nodes)
        calls |= {each: [] for found in visible.values() for each in found if each not in calls}
        selected = {node.value for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            if isinstance(node, SCOPES):
                pending.append((node, visible, [*callers, node] if node in calls else callers))
            elif isinstance(node, ast.Name) and not binds(node) and node not in selected:
                for caller in callers:
                    calls[caller] += [(each, node.lineno) for each in visible.get(node.id, ())]
    return calls


def _bound_in(scope: ast.AST, nodes: list[ast.AST]) -> _Visible:
    """Finds the functions that each name stands for. A variable hides those around it."""
    found: _Visible = {name: [] for name in local_names(scope)}
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                found.setdefault(name, []).append(function)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                found.setdefault(name, []).append(node)
    return found
