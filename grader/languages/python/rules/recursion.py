"""The `recursion` rule: a function that can come to call itself.

Where several classes have an `insert`, the source cannot say whose `node.left.insert(x)` calls. The
student gets the benefit of the doubt: it satisfies `require`, and does not break `forbid`.

A function that is stored or passed on may or may not come to be called. Such a reference counts
only with `references`, which tells the caller whether the work is worth watching.
"""

import ast
from collections.abc import Iterator

from grader.languages.graph import cycles
from grader.languages.python.analysis.call_graph import CONSTRUCTORS, Unit
from grader.languages.python.analysis.scopes import (
    CALLABLES,
    FUNCTIONS,
    SCOPES,
    binds,
    local_names,
    own_nodes,
)

_Visible = dict[str, list[ast.AST]]
"""The inner functions that each name may stand for."""
_CALL_FIRST_ARGUMENT = """map filter functools.reduce itertools.starmap itertools.filterfalse
    itertools.takewhile itertools.dropwhile""".split()


def recursive_calls(units: list[Unit], certain: bool, references: bool) -> list[tuple[Unit, int]]:
    """Lists each unit and line where a cycle of calls closes.

    With `certain`, a method call counts only if its class is known.
    """
    counted = {unit: set(unit.nodes) if references else _invoked(unit) for unit in units}
    found = set(cycles({u: list(_calls(u, units, certain, counted[u])) for u in units}))
    found.update((u, line) for u in units for _, line in cycles(_inner_calls(u, counted[u])))
    found.update((unit, line) for unit in units for line in _calls_of_self(unit))
    return sorted(found, key=lambda call: (units.index(call[0]), call[1]))


def _invoked(unit: Unit) -> set[ast.AST]:
    """Finds the expressions in a unit whose values it surely calls, if that code runs."""
    libraries = {use.node: use.library for use in unit.uses}
    values: dict[str, list[ast.AST]] = {}
    pending: list[ast.AST] = [use.node for use in unit.uses if any(map(_is_property, use.own))]
    for node in unit.nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                values.setdefault(name, []).append(value)
            case ast.Call(func=function):
                pending += [function, *(k.value for k in node.keywords if k.arg == "key")]
                if isinstance(function, ast.Name | ast.Attribute):
                    pending += node.args[:1] * (libraries.get(function) in _CALL_FIRST_ARGUMENT)
    if isinstance(unit.node, ast.Assign | ast.AnnAssign) and unit.node.value:
        pending.append(unit.node.value)  # Calling `g`, after `g = f`, calls `f`.
    invoked: set[ast.AST] = set()
    for node in pending:
        if node not in invoked:
            invoked.add(node)
            if isinstance(node, ast.Name):
                pending += values.get(node.id, ())
            elif isinstance(node, ast.IfExp):
                pending += [node.body, node.orelse]
    # A lambda that is only stored makes none of its calls.
    stored = (n for n in unit.nodes if isinstance(n, ast.Lambda) and n not in invoked)
    arguments = {arg for node in unit.nodes if isinstance(node, ast.Call) for arg in node.args}
    return invoked - {node for one in stored if one not in arguments for node in ast.walk(one)}


def _is_property(unit: Unit) -> bool:
    decorators = unit.node.decorator_list if isinstance(unit.node, FUNCTIONS) else []
    return any(ast.unparse(decorator).endswith("property") for decorator in decorators)


def _when_called(root: ast.AST) -> set[ast.AST]:
    """Finds the nodes that may lead to a call when a function under `root` runs."""
    bodies = [node for node in ast.walk(root) if isinstance(node, CALLABLES)]
    nodes = {node for body in bodies for node in ast.walk(body)}
    if isinstance(root, ast.Assign) and isinstance(root.value, ast.Name):
        nodes.add(root.value)
    return nodes - {node.value for node in nodes if isinstance(node, ast.Attribute)}


def _calls(
    unit: Unit, units: list[Unit], certain: bool, counted: set[ast.AST]
) -> Iterator[tuple[Unit, int]]:
    running = _when_called(unit.node) & counted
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


def _inner_calls(unit: Unit, counted: set[ast.AST]) -> dict[ast.AST, list[tuple[ast.AST, int]]]:
    """Finds who calls whom among the functions and named lambdas inside the unit."""
    calls: dict[ast.AST, list[tuple[ast.AST, int]]] = {}
    live = set(unit.nodes) - unit.mentions
    pending: list[tuple[ast.AST, _Visible, list[ast.AST]]] = [(unit.node, {}, [])]
    for scope, visible, callers in pending:
        nodes = [node for node in own_nodes(scope) if node in live]
        if not isinstance(scope, ast.ClassDef):
            visible = visible | _bound_in(scope, nodes)
        calls |= {inner: [] for found in visible.values() for inner in found if inner not in calls}
        selected = {node.value for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            if isinstance(node, SCOPES):
                pending.append((node, visible, [*callers, node] if node in calls else callers))
            elif isinstance(node, ast.Name) and not binds(node) and node not in selected:
                for caller in callers if node in counted else ():
                    calls[caller] += [(callee, node.lineno) for callee in visible.get(node.id, ())]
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
