"""A notebook's code cells as one Python text, and the way back from its lines to theirs."""

import ast
from collections.abc import Sequence
from functools import lru_cache
from posixpath import normpath
from typing import NamedTuple

from msgspec import Struct

from grader.core.notebook_file import Cell, is_notebook, read_cells
from grader.core.values.decoding import decode_text, read_python
from grader.languages.python.notebooks.locked_cells import with_locked_cells
from grader.languages.python.notebooks.magics import Translation, parses, translate


class Span(NamedTuple):
    """The lines of a text that come from one cell."""

    cell: Cell
    first_line: int
    last_line: int
    skipped: int = 0
    """How many of the cell's own lines come before them."""


class Script(Struct):
    text: str = ""
    spans: list[Span] = []
    written: dict[str, "Script"] = {}
    """The modules that `%%writefile` makes, by their paths, as the last cell leaves them."""

    def add(self, cell: Cell, python: str, heading: str = "", skipped: int = 0) -> None:
        self.text += heading
        first = self.text.count("\n") + 1
        self.text += python.removesuffix("\n") + "\n"
        self.spans.append(Span(cell, first, self.text.count("\n"), skipped))


@lru_cache(maxsize=4)
def script_of(text: str, runs_written: bool = False, starter: str = "") -> Script:
    """Reads a notebook. Raises `NotANotebook`.

    With `runs_written`, the Python that a cell writes to a file is also run as that cell. The cells
    that nbgrader has locked are taken from the `starter`.
    """
    script = Script()
    for cell in with_locked_cells(read_cells(text), starter):
        if cell.kind != "code":
            continue
        python, written = _python_of(cell)
        path = normpath(written.path) if written else ""
        # One outside the notebook's own folder could not be imported from there.
        if written and path.endswith(".py") and not path.startswith(("/", "../")):
            if not written.appends or path not in script.written:
                script.written[path] = Script()
            skipped = cell.source.rstrip("\n").count("\n") - written.text.rstrip("\n").count("\n")
            script.written[path].add(cell, written.text, skipped=skipped)
            if runs_written and parses(written.text):
                python = "\n".join([*python.split("\n")[:skipped], written.text])
        gap = "\n" if script.text else ""
        script.add(cell, python, f"{gap}{_heading(cell)}\n")
    is_blank = not any(span.cell.source.strip() for span in script.spans)
    return Script() if is_blank else script


def _python_of(cell: Cell) -> Translation:
    if "otter_ignore" not in cell.labels and not cell.is_test:
        return translate(cell.source)
    commented = [f"# {line}".rstrip() for line in cell.source.split("\n")]
    if cell.is_test:
        # It is the course's code, so no rule, repair or edit is about it.
        commented[0] = f"get_ipython().run_test_cell({cell.source!r})"
    return Translation("\n".join(commented))


def _heading(cell: Cell) -> str:
    return f"# Cell {cell.number}"


def respanned(spans: Sequence[Span], text: str) -> list[Span]:
    """Finds the cells again in an edited text. If a heading has gone, there are none."""
    lines, firsts = text.split("\n"), [0]
    for span in spans:
        if _heading(span.cell) not in lines[firsts[-1] :]:
            return []
        firsts.append(lines.index(_heading(span.cell), firsts[-1]) + 1)
    ends = [*(first - 1 for first in firsts[2:]), len(lines)]
    return [Span(s.cell, a + 1, b) for s, a, b in zip(spans, firsts[1:], ends, strict=False)]


def unparsed(statements: Sequence[ast.stmt], spans: Sequence[Span]) -> str:
    """Writes statements under their cells' headings. A new one goes with the one before it."""
    lines: list[str] = []
    waiting = list(spans)
    for statement in statements:
        while waiting and (not lines or statement.lineno >= waiting[0].first_line):
            lines.append(_heading(waiting.pop(0).cell))
        lines.append(ast.unparse(statement))
    return "\n".join([*lines, *(_heading(span.cell) for span in waiting), ""])


def python_in(data: bytes) -> str:
    """Returns the Python in a source file or a notebook. Raises `NotANotebook`."""
    return script_of(decode_text(data)).text if is_notebook(data) else read_python(data).text


def cell_at(spans: Sequence[Span], line: int) -> tuple[int, int]:
    """Returns the cell's number and the line within it, or zeros if the line is in no cell."""
    for span in spans:
        if span.first_line <= line <= span.last_line:
            return span.cell.number, line - span.first_line + span.skipped + 1
    return 0, 0
