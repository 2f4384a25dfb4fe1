"""Reads the visibility that a course's `run_tests.py` gives to tests with no `@visibility`."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import get_args

from grader.core.errors import InputError
from grader.core.values.decoding import read_python
from grader.languages.suites.frozen import Visibility

_RUNNER = "JSONTestRunner"
_POSITION = 5
"""Of `visibility` among the runner's parameters."""


def runner_scripts(tests: Iterable[str], folder: Path) -> list[Path]:
    """Lists the modules that use Gradescope's runner, from `folder` down to these tests."""
    places = {folder / parent for test in tests for parent in PurePosixPath(test, "_").parents}
    modules = sorted(path for place in places for path in place.glob("*.py") if path.is_file())
    return [path for path in modules if _RUNNER.encode() in path.read_bytes()]


def default_visibility(
    tests: Iterable[str], folder: Path, stated: Visibility = "visible"
) -> Visibility:
    """Returns the most secret of what the scheme has `stated` and what any such module gives."""
    found = [stated]
    for path in runner_scripts(tests, folder):
        for line, visibility in _visibilities(path):
            if visibility:
                found.append(visibility)
            elif stated == "visible":
                cause = f"the `visibility` given to {_RUNNER} cannot be read without running it"
                advice = 'Write it out in the call, as in `visibility="after_published"`.'
                raise InputError(cause, advice, path, line)
    return max(found, key=get_args(Visibility).index)


def _visibilities(path: Path) -> Iterator[tuple[int, Visibility | None]]:
    """Yields the line and the value of each such argument. The value is None if it is unclear."""
    try:
        nodes = list(ast.walk(ast.parse(read_python(path.read_bytes()).text)))
    except (SyntaxError, ValueError):
        yield 1, None
        return
    names = {_RUNNER, *(n.asname for n in nodes if isinstance(n, ast.alias) and n.name == _RUNNER)}
    names |= {
        node.name
        for node in nodes
        if isinstance(node, ast.ClassDef) and any(_last_name(base) in names for base in node.bases)
    }
    for call in nodes:
        if isinstance(call, ast.Call) and _last_name(call.func) in names:
            given = [named.value for named in call.keywords if named.arg in ("visibility", None)]
            given += [arg for arg in call.args if isinstance(arg, ast.Starred)]
            for argument in given or call.args[_POSITION : _POSITION + 1]:
                match argument:
                    case ast.Constant(value=None):
                        pass
                    case ast.Constant(value=value):
                        known = (level for level in get_args(Visibility) if level == value)
                        yield argument.lineno, next(known, None)
                    case _:
                        yield argument.lineno, None


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]
