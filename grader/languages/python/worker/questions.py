"""Runs a statement of a doctest, a test cell or a test function among the work's variables."""

import ast
import inspect
import io
import sys
from contextlib import redirect_stderr
from numbers import Real
from traceback import walk_tb
from types import CodeType
from typing import TYPE_CHECKING, Any

from grader.languages.python.worker import own_clock

if TYPE_CHECKING:
    from grader.languages.python.worker.jupyter import Kernel

_FILE = "<test>"
_KEPT_ERRORS = 500


class QuestionTests:
    use_own_clock = staticmethod(own_clock.use_own_clock)

    def __init__(self, namespace: dict[str, Any], kernel: "Kernel | None") -> None:
        self._namespace, self._kernel = namespace, kernel
        self._copy: dict[str, Any] = {}
        sys.displayhook = sys.__displayhook__

    def run(self, source: str, run_as: str, is_first: bool) -> tuple[str, float | None]:
        """Returns what a cell wrote to standard error, and the number that it ended with."""
        if run_as == "cell":
            with redirect_stderr(io.StringIO()) as errors:
                value = self._run_cell(source)
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            return errors.getvalue()[:_KEPT_ERRORS], float(value) if is_number else None
        if is_first:  # What one test assigns, the next does not see.
            self._copy = dict(self._namespace)
        if run_as == "function":
            self._call_function(source)
        elif run_as == "doctest" or _is_expression(source):
            exec(compile(source, _FILE, "single"), self._copy)
        else:
            exec(compile(source, _FILE, "exec"), self._copy)
        return "", None

    def _run_cell(self, source: str) -> Any:
        body = ast.parse(self._kernel.as_python(source) if self._kernel else source).body
        last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
        self._evaluate(_compiled(ast.Module(body, []), "exec"))
        if not isinstance(last, ast.Expr):
            return None
        value = self._evaluate(_compiled(ast.Expression(last.value), "eval"))
        return None if source.rstrip().endswith(";") else value

    def _evaluate(self, code: CodeType) -> Any:
        if self._kernel:
            return self._kernel.evaluate(code, self._namespace)
        return eval(code, self._namespace)

    def _call_function(self, source: str) -> None:
        """Calls the last function with the variables that its parameters name, as Otter does."""
        tree, names = ast.parse(source), dict[str, Any]()
        exec(compile(tree, _FILE, "exec"), names)
        test = names[[node.name for node in tree.body if isinstance(node, ast.FunctionDef)][-1]]
        given = self._namespace | {"env": self._namespace}
        test(**{name: given.get(name) for name in inspect.signature(test).parameters})


def line_in_test(error: BaseException) -> int:
    """Returns the last line of the test that was reached, or else 0."""
    lines = [line for f, line in walk_tb(error.__traceback__) if f.f_code.co_filename == _FILE]
    return lines[-1] if lines else 0


def _compiled(tree: ast.Module | ast.Expression, mode: str) -> CodeType:
    code: CodeType = compile(tree, _FILE, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return code


def _is_expression(source: str) -> bool:
    return [type(node) for node in ast.parse(source).body] == [ast.Expr]
