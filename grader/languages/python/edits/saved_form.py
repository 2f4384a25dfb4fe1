"""Changed source, saved in the form that the original has: a file or a notebook."""

import ast
from itertools import zip_longest

from grader.core.notebook_file import is_notebook, with_code
from grader.core.values.decoding import decode_text
from grader.languages.python.notebooks.script import Script, cell_at, script_of


def notebook_in(data: bytes) -> Script | None:
    """Reads a file's contents as a notebook, if they are one."""
    return script_of(decode_text(data)) if is_notebook(data) else None


def in_form_of(original: bytes, source: str) -> bytes:
    """Puts each statement back in its cell. `source` has the original's, and perhaps more."""
    script = notebook_in(original)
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
    sources = {cell: "\n".join([comments[cell], *cells[cell]]) for cell in changed}
    return with_code(decode_text(original), sources).encode(errors="replace")
