"""A line that repeats a failing call in the student's own interpreter.

It is Python rather than a shell command, so that it works alike in IDLE, a notebook and any shell's
`python`, with no quoting to go wrong.
"""

import ast
import keyword
import shlex
from pathlib import PurePosixPath

from grader.results.model import Failure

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
        command = shlex.join(["python", path, *shlex.split(failure.command)[1:]])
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
    if file.suffix != ".ipynb":
        if file.parent.parts:
            steps.append(f"import sys; sys.path.insert(0, {str(file.parent)!r})")
        if file.suffix == ".py" and file.stem.isidentifier() and not keyword.iskeyword(file.stem):
            steps.append(f"from {file.stem} import {function}")
        else:
            steps.append(f"import runpy; {function} = runpy.run_path({path!r})[{function!r}]")
    return f"Try it: >>> {'; '.join([*steps, failure.call])}"


def _parsed(text: str) -> ast.Call | None:
    try:
        node = ast.parse(text, mode="eval").body if len(text) <= _LONGEST else None
    except (SyntaxError, ValueError, RecursionError):
        return None
    return node if isinstance(node, ast.Call) else None
