"""The cases that a test writes out as literals."""

import ast
from collections.abc import Iterable

Value = str | int | float


def values_in_tables(nodes: Iterable[ast.AST]) -> set[Value]:
    """Lists the numbers and strings in the code's lists, tuples, sets and dictionaries."""
    values: set[Value] = set()
    pending = [(node, False) for node in nodes]
    while pending:
        node, in_table = pending.pop()
        match node:
            case ast.Compare() | ast.Subscript():
                continue  # `n in (1, 2)` is a rule, and not a table of cases.
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(n) | float(n))):
                node = ast.Constant(-n)
        if in_table and isinstance(node, ast.Constant) and type(node.value) in (str, int, float):
            values.add(node.value)  # type: ignore[arg-type]
        in_table |= isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict)
        pending += [(child, in_table) for child in ast.iter_child_nodes(node)]
    return values
