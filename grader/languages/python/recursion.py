"""The `recursion` rule: a function that can come to call itself.

Whose method `node.left.insert(x)` calls cannot be known from the source. The student gets the
benefit of the doubt: it satisfies `require`, and does not break `forbid`.
"""

import ast
from collections.abc import Iterator

from grader.languages.graph import cycles
from grader.languages.python.module import FUNCTIONS
from grader.languages.python.reach import Unit, Use
from grader.languages.python.scopes import CALLABLES

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


def recursive_calls(units: list[Unit], certain: bool) -> list[tuple[Unit, int]]:
    """Each unit and line where a cycle of calls closes."""
    found = set(cycles({unit: list(_calls(unit, units, certain)) for unit in units}))
    found.update((unit, line) for unit in units for _, line in cycles(_inner_calls(unit)))
    return sorted(found, key=lambda each: (units.index(each[0]), each[1]))


def _when_called(root: ast.AST) -> set[ast.AST]:
    """The nodes that may lead to a call when a function under `root` runs; `f.calls` does not."""
    bodies = [node for node in ast.walk(root) if isinstance(node, CALLABLES)]
    nodes = {node for body in bodies for node in ast.walk(body)}
    return nodes - {node.value for node in nodes if isinstance(node, ast.Attribute)}


def _calls(unit: Unit, units: list[Unit], certain: bool) -> Iterator[tuple[Unit, int]]:
    running = _when_called(unit.node)
    called = {node.func for node in unit.nodes if isinstance(node, ast.Call)}
    for use in unit.uses:
        if use.node in running and (not certain or _is_certain(use)):
            for other in use.own:
                if not isinstance(other.node, ast.ClassDef):
                    yield other, use.node.lineno
                elif use.node in called:
                    made_by = (m for m in units if m.owner is other and m.name in _CONSTRUCTORS)
                    yield from ((method, use.node.lineno) for method in made_by)


def _is_certain(use: Use) -> bool:
    if not use.method:
        return True
    common = any(hasattr(kind, use.method) for kind in (list, dict, set, str))
    owner = ast.unparse(use.node).rpartition(".")[0]
    return owner == "self" or not (common or owner == "super()")


def _inner_calls(unit: Unit) -> dict[str, list[tuple[str, int]]]:
    """The same, among the functions and named lambdas that are defined inside the unit."""
    inner: dict[ast.AST, str] = {}
    methods = {m for node in unit.nodes if isinstance(node, ast.ClassDef) for m in node.body}
    for node in set(unit.nodes) - methods - {unit.node}:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
                inner[node] = name
            case _ if isinstance(node, FUNCTIONS):
                inner[node] = node.name
    calls: dict[str, list[tuple[str, int]]] = {name: [] for name in inner.values()}
    for function, name in inner.items():
        visible = calls.keys() - _own(function)
        named = (node for node in _when_called(function) if isinstance(node, ast.Name))
        calls[name] += [(node.id, node.lineno) for node in named if node.id in visible]
    return calls


def _own(function: ast.AST) -> set[str]:
    """Its parameters and variables, which hide the functions around it."""
    body = function.value if isinstance(function, ast.Assign) else function
    names = {node.arg for node in ast.walk(body) if isinstance(node, ast.arg)}
    stored = (n for n in ast.walk(body) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    return names | {node.id for node in stored}
