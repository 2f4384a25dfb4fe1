"""One cell as plain Python, with every line where it was.

IPython's own transformer finds the magics, and is imported only for a cell that Python cannot
parse. The code inside a magic such as `%time` is then put back in its place, so that source rules,
repairs and tracebacks see it like any other.
"""

import ast
import re
import shlex
import warnings
from contextlib import suppress
from typing import NamedTuple

from grader.core.errors import GraderError

_RUNS_ITS_CODE = ("time", "prun", "capture")
_WRITES = ("writefile", "file")
_FOR_THE_SHELL = ("cd", "env", "set_env", "mkdir", "pwd", "reset")
"""The line magics that `shell.py` carries out as the notebook runs."""
_HARMLESS = frozenset(
    """aimport autoreload autosave cat colors conda config date dir echo head history html
    javascript js latex ll load_ext ls lsmagic mamba markdown matplotlib nvidia-smi page pdoc pinfo
    pinfo2 pip pip3 precision psource pwd reload_ext svg tail timeit uv wc which who who_ls whos
    xmode""".split()
)
"""Magics and commands on which no answer depends."""
# Alone in a cell, IPython takes these for magics even without their `%`.
_AUTOMAGIC = re.compile(
    r"\s*(?:(?:ls|pwd|whos?)"
    r"|(?:pip|conda|ls|cd|mkdir|cat|run|time|matplotlib|load_ext) +[^=(\s].*)\s*"
)
_OPTIONS = {"time": r"(--[\w-]+\s+)*", "prun": r"(-[lsTD]\s+\S+\s+|-[rq]\s+)*"}
_MAX_NESTING = 5
_ESCAPED = re.compile(r"^[ \t]*[%!]", re.MULTILINE)
MAX_MAGICS = 200
"""In one cell. IPython reads the whole cell again for each."""


class Written(NamedTuple):
    """A file that `%%writefile` makes."""

    path: str
    text: str
    appends: bool


class Translation(NamedTuple):
    python: str
    written: Written | None = None
    left_out: tuple[int, ...] = ()
    """The lines, from 1, of the commands that are not run and on which an answer might depend."""


def translate(source: str, depth: int = 0) -> Translation:
    if _AUTOMAGIC.fullmatch(source) and (" " not in source.strip() or not parses(source)):
        source = re.sub(r"\S", r"%\g<0>", source, count=1)
    if parses(source) or depth > _MAX_NESTING:
        return Translation(source)
    lines = source.split("\n")
    if not source.lstrip().startswith("%%") and len(_ESCAPED.findall(source)) > MAX_MAGICS:
        raise GraderError(f"A cell has more than the limit of {MAX_MAGICS} magics and commands.")
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    try:
        transformed = _transform(source).removesuffix("\n").split("\n")
    except (SyntaxError, RuntimeError, ValueError, IndexError):
        return Translation(source)  # Python will say what is wrong with it.
    match _shell_call(transformed[0]):
        case "", "run_cell_magic", [name, arguments, body]:
            return _cell_magic(name, arguments, body, lines, first, depth)
    python, left_out = [""] * first, []
    for line in transformed:
        place = len(python)
        original = lines[place] if place < len(lines) else ""
        call = None if line.strip() == original.strip() else _shell_call(line)
        if call is None:
            python.append(line)
            continue
        statement, matters = _line_magic(*call, original.strip(), depth)
        python.append(line[: len(line) - len(line.lstrip())] + statement)
        if matters:
            left_out.append(place + 1)
        # IPython has joined the lines that a backslash continues.
        while len(python) < len(lines) and lines[len(python) - 1].endswith("\\"):
            python.append("")
    return Translation("\n".join(python), None, tuple(left_out))


def parses(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _transform(source: str) -> str:
    try:
        from IPython.core.inputtransformer2 import TransformerManager
    except ImportError:
        cause = "A cell of this notebook is not plain Python, and only IPython can read it"
        raise GraderError(f"{cause}. Install it with: pip install ipython") from None
    with warnings.catch_warnings(action="ignore"):
        return str(TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]


def _shell_call(line: str) -> tuple[str, str, list[str]] | None:
    """Reads what IPython writes for a magic, as what is assigned to, the method and its words."""
    target, found, call = line.strip().partition("get_ipython().")
    if found and (not target or target.rstrip().endswith("=")):
        with suppress(SyntaxError, ValueError):
            match ast.parse(call, mode="eval").body:
                case ast.Call(func=ast.Name(id=method), args=args):
                    return target, method, [str(ast.literal_eval(each)) for each in args]
    return None


def _line_magic(
    target: str, method: str, words: list[str], original: str, depth: int
) -> tuple[str, bool]:
    """Returns the statement that takes its place, and whether something that matters is lost."""
    is_magic = method == "run_line_magic"
    name, arguments = words if is_magic else _command("".join(words[:1]))
    if is_magic and name in _OPTIONS:
        code = re.sub(_OPTIONS[name], "", arguments.strip(), count=1)
        inner = translate(code, depth + 1)
        return f"{target}{inner.python or 'None'}  # %{name}", bool(inner.left_out)
    if is_magic and name == "run" and not target and (module := _module_run(arguments)):
        return f"from {module} import *  # {original}", False
    if name == "mkdir" or (is_magic and name in _FOR_THE_SHELL):
        return f"{target}get_ipython().run_line_magic({name!r}, {arguments!r})", False
    if target:
        return f"{target}{'None' if is_magic else '[]'}  # {original}", True
    return f"pass  # {original}", name not in _HARMLESS or (not is_magic and ">" in arguments)


def _command(line: str) -> tuple[str, str]:
    """Splits a shell command into its program and the rest."""
    name, _, rest = re.sub(r"^\S+ -m (?=pip )", "", line.strip()).partition(" ")
    return name, rest


def _module_run(arguments: str) -> str:
    """Names the module that `%run` is given, if it can be imported."""
    words = [word.strip("'\"") for word in arguments.split() if word != "-i"]
    path = re.sub(r"^\./|\.(py|ipynb)$", "", words[0]) if len(words) == 1 else ""
    return path.replace("/", ".") if all(map(str.isidentifier, path.split("/"))) else ""


def _cell_magic(
    name: str, arguments: str, body: str, lines: list[str], first: int, depth: int
) -> Translation:
    commented = [f"# {line}".rstrip() for line in lines]
    if name in _RUNS_ITS_CODE:
        inner = translate(body.removesuffix("\n"), depth + 1)
        python = "\n".join([*commented[: first + 1], inner.python])
        return Translation(python, inner.written, tuple(n + first + 1 for n in inner.left_out))
    if name in _WRITES and (written := _written(arguments, body)):
        commented[first] = f"get_ipython().run_cell_magic('writefile', {arguments!r}, {body!r})"
        return Translation("\n".join(commented), written)
    return Translation("\n".join(commented), None, () if name in _HARMLESS else (first + 1,))


def _written(arguments: str, body: str) -> Written | None:
    try:
        words = shlex.split(arguments)
    except ValueError:
        return None
    paths = [word for word in words if word not in ("-a", "--append")]
    return Written(paths[0], body, len(paths) < len(words)) if len(paths) == 1 else None
