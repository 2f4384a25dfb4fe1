"""A line that repeats a failing call in the student's own interpreter.

It is Python rather than a shell command, so that it works alike in IDLE, a notebook and any shell's
`python`, with no quoting to go wrong.
"""

import ast
import keyword
import shlex
from pathlib import Path, PurePosixPath

from grader.core.results.model import Failure

_LONGEST = 1000
_BUILT_IN = {"float", "set", "frozenset", "bytearray"}
_IMPORTS = {
    "Fraction": "from fractions import Fraction",
    "Decimal": "from decimal import Decimal",
    "datetime": "import datetime",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
}


def how_to_repeat(failure: Failure, path: str) -> str:
    """Returns the line, or nothing if the call cannot be typed, as when it was given a spy."""
    file = PurePosixPath(path)
    if not path or failure.never_ran:
        return ""
    if failure.dice:
        return ""  # At home the dice fall as they will.
    if failure.command:
        package = _in_package(file)
        program = ["-m", package[1].removesuffix(".__main__")] if package else [path]
        command = shlex.join(["python", *program, *shlex.split(failure.command)[1:]])
        if package and package[0].parts:
            command = f"cd {shlex.quote(str(package[0]))}; {command}"
        given = ["those files"] if failure.files else []
        given += ["that input"] if failure.stdin else []
        return f"Try it with {' and '.join(given)}: {command}" if given else f"Try it: {command}"
    if failure.stdin is not None:
        return f"Try it: run {path}, and type that input."
    call = _parsed(failure.call)
    if not call or not isinstance(call.func, ast.Name):
        return ""
    function = call.func.id
    names = {n.id for n in ast.walk(call) if isinstance(n, ast.Name) and n is not call.func}
    if names - _BUILT_IN - set(_IMPORTS):
        return ""
    steps = [_IMPORTS[name] for name in sorted(names - _BUILT_IN)]
    if package := _in_package(file):
        if package[0].parts:
            steps.append(f"import sys; sys.path.insert(0, {str(package[0])!r})")
        steps.append(f"from {package[1]} import {function}")
    elif file.suffix != ".ipynb":
        if file.parent.parts:
            steps.append(f"import sys; sys.path.insert(0, {str(file.parent)!r})")
        if file.suffix == ".py" and file.stem.isidentifier() and not keyword.iskeyword(file.stem):
            steps.append(f"from {file.stem} import {function}")
        else:
            steps.append(f"import runpy; {function} = runpy.run_path({path!r})[{function!r}]")
    return f"Try it: >>> {'; '.join([*steps, failure.call])}"


def _in_package(file: PurePosixPath) -> tuple[PurePosixPath, str] | None:
    """Returns the folder from which a package's module is imported, and its name from there."""
    root = file.parent
    while root.name.isidentifier() and Path(root, "__init__.py").is_file():
        root = root.parent
    if root == file.parent or file.suffix != ".py" or not file.stem.isidentifier():
        return None
    return root, ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def _parsed(text: str) -> ast.Call | None:
    try:
        node = ast.parse(text, mode="eval").body if len(text) <= _LONGEST else None
    except (SyntaxError, ValueError, RecursionError):
        return None
    return node if isinstance(node, ast.Call) else None
