"""A Jupyter notebook's code cells as one Python file."""

import json
import re
from textwrap import dedent

from grader.languages.python.syntax import Unparsable, parse

_MAGIC = re.compile(r"^([ \t]*)([%!].*|\w[\w.]*\?{1,2}|\w+ *= *[%!].*)$", re.MULTILINE)
_TIMED = re.compile(r"^([ \t]*(?:\w+ *= *)?)%time +(?=\S)")
_MAX_MAGICS = 50
_RUNS_AS_PYTHON = re.compile(r"\s*%%(time|timeit|capture|prun|writefile|file)\b")


def is_notebook(data: bytes) -> bool:
    """Tells by its content whether a file is a notebook, or what is left of one."""
    if not data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return False
    return b'"cell_type"' in data and (b'"cells"' in data or b'"worksheets"' in data)


def notebook_source(text: str) -> str:
    try:
        notebook = json.loads(text)
        if "worksheets" in notebook:  # Up to version 3 of the format.
            cells, key = [c for sheet in notebook["worksheets"] for c in sheet["cells"]], "input"
        else:
            cells, key = notebook["cells"], "source"
        sources = ["".join(cell[key]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Unparsable("it is not a notebook that Jupyter could open") from None
    joined = "\n\n".join(map(_without_magics, sources)) + "\n"
    return joined.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()


def _without_magics(cell: str) -> str:
    if cell.lstrip().startswith("%%") and not _RUNS_AS_PYTHON.match(cell):
        return "\n".join(f"# {line}" for line in cell.split("\n"))
    if _error_line(cell) is None:
        return cell
    # Python says which lines are magics: inside brackets or a string, one may begin with `%`.
    lines = dedent(cell).split("\n")
    for _ in range(_MAX_MAGICS):
        index = _error_line("\n".join(lines))
        if index is None:
            return "\n".join(lines)
        if index >= len(lines) or not _MAGIC.match(lines[index]):
            break
        lines[index] = _as_python(lines[index])
    return "\n".join(map(_as_python, lines))


def _error_line(cell: str) -> int | None:
    """Returns the index of the first line that Python cannot parse, if there is one."""
    try:
        parse(cell)
    except SyntaxError as error:
        return max((error.lineno or 1) - 1, 0)
    except Unparsable:
        return 0
    return None


def _as_python(line: str) -> str:
    """Keeps the statement after `%time`, and makes any other magic a comment."""
    return _MAGIC.sub(r"\1pass  # \2", _TIMED.sub(r"\1", line))
