"""One cell as plain Python, with every line where it was.

IPython's own transformer turns each magic into a call of the shell, which runs it. Only the code
under a magic that times or silences it, such as `%time`, is put back in its place, so that source
rules, repairs and tracebacks see it like any other.
"""

import ast
import re
import shlex
import warnings
from contextlib import suppress
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.languages.python.loading.syntax import Unparsable, parse

_RUNS_ITS_CODE = ("time", "prun", "capture")
_WRITES = ("writefile", "file")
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
    match shell_call(transformed[0]):
        case "", "run_cell_magic", [name, arguments, body]:
            return _cell_magic(name, arguments, body, lines, first, depth)
    python = [""] * first
    for line in transformed:
        place = len(python)
        original = lines[place] if place < len(lines) else ""
        call = None if line.strip() == original.strip() else shell_call(line)
        if call is None:
            python.append(line)
            continue
        statement = _line_magic(*call, depth) or line.strip()
        python.append(line[: len(line) - len(line.lstrip())] + statement)
        # IPython has joined the lines that a backslash continues.
        while len(python) < len(lines) and lines[len(python) - 1].endswith("\\"):
            python.append("")
    return Translation("\n".join(python))


def parses(source: str) -> bool:
    try:
        parse(source)
    except (SyntaxError, Unparsable):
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


def shell_call(line: str) -> tuple[str, str, list[str]] | None:
    """Reads what IPython writes for a magic, as what is assigned to, the method and its words."""
    target, found, call = line.strip().partition("get_ipython().")
    if found and (not target or target.rstrip().endswith("=")):
        with suppress(SyntaxError, ValueError):
            match ast.parse(call, mode="eval").body:
                case ast.Call(func=ast.Name(id=method), args=args):
                    return target, method, [str(ast.literal_eval(arg)) for arg in args]
    return None


def _line_magic(target: str, method: str, words: list[str], depth: int) -> str:
    """Returns a statement that shows the magic's code to analysis, if it has any."""
    if method != "run_line_magic" or len(words) != 2:
        return ""
    name, arguments = words
    if name in _OPTIONS:
        code = re.sub(_OPTIONS[name], "", arguments.strip(), count=1)
        return f"{target}{translate(code, depth + 1).python or 'None'}  # %{name}"
    if name == "run" and not target and (module := _module_run(arguments)):
        # `%run` gives None, so the import never runs. It brings the file under the source rules.
        return f"if get_ipython().run_line_magic('run', {arguments!r}): from {module} import *"
    return ""


def _module_run(arguments: str) -> str:
    """Names the module that `%run` is given, if it can be imported."""
    words = [word.strip("'\"") for word in arguments.split() if not word.startswith("-")]
    path = re.sub(r"^\./|\.(py|ipynb)$", "", words[0]) if words else ""
    is_module = path != "check" and all(map(str.isidentifier, path.split("/")))
    return path.replace("/", ".") if is_module else ""


def _cell_magic(
    name: str, arguments: str, body: str, lines: list[str], first: int, depth: int
) -> Translation:
    commented = [f"# {line}".rstrip() for line in lines]
    if name in _RUNS_ITS_CODE:
        kept_in = [word for word in arguments.split() if word.isidentifier()]
        if name == "capture" and kept_in:
            commented[first] = f"get_ipython().capture_cell({kept_in[0]!r})"
        inner = translate(body.removesuffix("\n"), depth + 1)
        return Translation("\n".join([*commented[: first + 1], inner.python]), inner.written)
    commented[first] = f"get_ipython().run_cell_magic({name!r}, {arguments!r}, {body!r})"
    return Translation("\n".join(commented), _written(arguments, body) if name in _WRITES else None)


def _written(arguments: str, body: str) -> Written | None:
    try:
        words = shlex.split(arguments)
    except ValueError:
        return None
    paths = [word for word in words if word not in ("-a", "--append")]
    return Written(paths[0], body, len(paths) < len(words)) if len(paths) == 1 else None
