"""A changed copy of the reference, in the form that the reference has: a file or a notebook."""

import ast
from itertools import zip_longest
from pathlib import Path

from grader.core.notebook_file import is_notebook, with_code
from grader.core.values.decoding import decode_text
from grader.languages.python.notebooks.script import Script, cell_at, script_of


def notebook_at(path: Path) -> Script | None:
    """Reads the file as a notebook, if it is one."""
    data = path.read_bytes()
    return script_of(decode_text(data)) if is_notebook(data) else None


def like_reference(source: str, path: Path) -> bytes:
    """Puts each statement back in its cell. `source` has the reference's, and perhaps more."""
    script = notebook_at(path)
    if not script or not script.spans:
        return source.encode()
    cells: dict[int, list[str]] = {}
    changed = set()
    number = script.spans[-1].cell.number
    for old, new in zip_longest(ast.parse(script.text).body, ast.parse(source).body):
        if old:
            number = cell_at(script.spans, old.lineno)[0]
        cells.setdefault(number, []).append(ast.unparse(new))
        if not old or ast.unparse(old) != cells[number][-1]:
            changed.add(number)
    # The comment may be the name by which a check knows the cell.
    comments = {span.cell.number: f"# {span.cell.comment}" for span in script.spans}
    sources = {each: "\n".join([comments[each], *cells[each]]) for each in changed}
    return with_code(decode_text(path.read_bytes()), sources).encode(errors="replace")
