"""Writes example calls for a function whose parameters are arrays, tables, dates and the like."""

import ast
import random

from grader.authoring.init.source import (
    Function,
    name_of,
    names_in,
    required_parameters,
)

_EXAMPLES, _ROWS, _MAX_DEPTH = 4, 5, 4
_WORDS = ("ant", "bee", "cat", "dog")


class _Unknown(Exception):
    """No value can be made up for this type hint."""


def guessed_calls(function: Function, tree: ast.Module) -> list[str]:
    """Returns nothing if some parameter has no guess. The reference has yet to confirm them."""
    parameters = required_parameters(function)
    guesser = _Guesser(function, tree)
    try:
        rows = [
            [guesser.value(parameter.annotation) for parameter in parameters]
            for _ in range(_EXAMPLES)
        ]
    except _Unknown:
        return []
    return list(dict.fromkeys(f"{function.name}({', '.join(row)})" for row in rows))


class _Guesser:
    def __init__(self, function: Function, tree: ast.Module) -> None:
        self._random = random.Random(0)
        self._classes = {name_of(n): n for n in tree.body if isinstance(n, ast.ClassDef)}
        body = function.body[1:] if ast.get_docstring(function) else function.body
        constants = (
            n for statement in body for n in ast.walk(statement) if isinstance(n, ast.Constant)
        )
        self._columns = list(dict.fromkeys(n.value for n in constants if isinstance(n.value, str)))
        imported = {
            alias.name for node in tree.body if isinstance(node, ast.Import) for alias in node.names
        }
        self._unhinted = "ndarray" if "numpy" in imported else ""
        if "pandas" in imported and self._columns:
            self._unhinted = "DataFrame"

    def value(self, hint: ast.expr | None, depth: int = 0) -> str:
        """Writes an expression for a value of the hinted type."""
        outer = hint.value if isinstance(hint, ast.Subscript) else hint
        kind = ast.unparse(outer).strip("'").rpartition(".")[2] if outer else self._unhinted
        if depth > _MAX_DEPTH:
            raise _Unknown
        if isinstance(hint, ast.Subscript) and kind in ("list", "List", "Sequence", "Iterable"):
            return f"[{', '.join(self.value(hint.slice, depth + 1) for _ in range(3))}]"
        if kind in self._classes:
            return self._instance(self._classes[kind], depth)
        draw = self._random.randint
        day = f"2024, {draw(1, 12)}, {draw(1, 28)}"
        columns = ", ".join(f"{name!r}: {self._numbers(3)}" for name in self._columns or ["a", "b"])
        values = {
            "int": str(draw(1, 9)),
            "float": str(draw(1, 40) / 4),
            "bool": str(draw(0, 1) == 1),
            "str": repr(self._random.choice(_WORDS)),
            "date": f"date({day})",
            "datetime": f"datetime({day}, {draw(0, 23)}, {draw(0, 59)})",
            "timedelta": f"timedelta(hours={draw(1, 99)})",
            "Decimal": f"Decimal('{draw(1, 99)}.{draw(10, 99)}')",
            "Fraction": f"Fraction({draw(1, 9)}, {draw(2, 9)})",
            "ndarray": f"np.array({self._numbers(9)})",
            "NDArray": f"np.array({self._numbers(9)})",
            "Series": f"pd.Series({self._numbers(9)})",
            "DataFrame": f"pd.DataFrame({{{columns}}})",
        }
        if kind not in values:
            raise _Unknown
        return values[kind]

    def _numbers(self, most: int) -> list[int]:
        return [self._random.randint(1, most) for _ in range(_ROWS)]

    def _instance(self, definition: ast.ClassDef, depth: int) -> str:
        """Writes a member of one of the file's enums, or an instance of one of its dataclasses."""
        if any(ast.unparse(base).endswith(("Enum", "Flag")) for base in definition.bases):
            assigned = (node.targets[0] for node in definition.body if isinstance(node, ast.Assign))
            members = [name for target in assigned for name in names_in(target)]
            if members:
                return f"{definition.name}.{self._random.choice(members)}"
        if not any(
            "dataclass" in ast.unparse(decorator) for decorator in definition.decorator_list
        ):
            raise _Unknown
        fields = [node for node in definition.body if isinstance(node, ast.AnnAssign)]
        values = [self.value(field.annotation, depth + 1) for field in fields if not field.value]
        return f"{definition.name}({', '.join(values)})"
