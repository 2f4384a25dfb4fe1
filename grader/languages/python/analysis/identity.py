"""Whether a test file asks if a result is the array that it passed, or a view of it."""

import ast
from pathlib import Path
from typing import NamedTuple

from grader.languages.python.notebooks.script import python_in

_ABOUT_MEMORY = frozenset({"shares_memory", "may_share_memory", "owndata"})


class IdentityChecks(NamedTuple):
    uses_is: bool
    """The file uses `id`, or `is` on something other than None, True or False."""
    memory_probe: str
    """What the test uses to tell a view from a copy, if anything."""


def identity_checks(path: Path, test: str) -> IdentityChecks:
    nodes = list(ast.walk(ast.parse(python_in(path.read_bytes()))))
    return IdentityChecks(_compares_identities(nodes), _memory_probe(nodes, test))


def _compares_identities(nodes: list[ast.AST]) -> bool:
    for node in nodes:
        match node:
            case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[other]):
                if not isinstance(other, ast.Constant):
                    return True
            case ast.Call(func=ast.Name(id="id")):
                return True
    return False


def _memory_probe(nodes: list[ast.AST], test: str) -> str:
    name = test.partition("[")[0].rpartition("::")[2]
    tests = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.name.startswith("test")]
    others = {node for other in tests if name and other.name != name for node in ast.walk(other)}
    used = (getattr(n, "attr", None) or getattr(n, "id", "") for n in nodes if n not in others)
    return min(_ABOUT_MEMORY.intersection(used), default="")
