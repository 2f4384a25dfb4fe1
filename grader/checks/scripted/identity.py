"""Whether a test file asks if a result is the array that it passed, or a view of it."""

import ast
from pathlib import Path

from grader.notebooks.script import python_in

_ABOUT_MEMORY = frozenset({"shares_memory", "may_share_memory", "owndata"})


def _nodes_of(path: Path) -> list[ast.AST]:
    return list(ast.walk(ast.parse(python_in(path.read_bytes()))))


def compares_identities(path: Path) -> bool:
    """Tells whether it uses `id`, or `is` on something other than None, True or False."""
    for node in _nodes_of(path):
        match node:
            case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[other]):
                if not isinstance(other, ast.Constant):
                    return True
            case ast.Call(func=ast.Name(id="id")):
                return True
    return False


def asks_about_memory(path: Path, test: str) -> str:
    """Names what the test uses to tell a view from a copy, if anything. Here all are copies."""
    nodes = _nodes_of(path)
    name = test.partition("[")[0].rpartition("::")[2]
    tests = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.name.startswith("test")]
    others = {node for each in tests if name and each.name != name for node in ast.walk(each)}
    used = (getattr(n, "attr", None) or getattr(n, "id", "") for n in nodes if n not in others)
    return min(_ABOUT_MEMORY.intersection(used), default="")
