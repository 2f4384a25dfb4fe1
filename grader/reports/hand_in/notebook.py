"""A notebook as its student saved it: every cell, with its outputs."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from grader.core.notebook_file import Cell, NotANotebook, parse_notebook, read_cells, stored_cells
from grader.core.values.decoding import decode_text

_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_OVERWRITTEN = re.compile(r"^.*\r(?=.)", re.MULTILINE)
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_RICH_TYPES = {"text/html": "html", "text/markdown": "markdown", "text/latex": "markdown"}


class Output(NamedTuple):
    kind: str
    """`text`, `error`, `html`, `markdown`, `image` or `interactive`."""
    content: str
    """For an image, base64 unless it is SVG."""
    media_type: str = ""


class SavedCell(NamedTuple):
    cell: Cell
    outputs: list[Output]
    attachments: dict[str, Output]

    @property
    def figures(self) -> list[Output]:
        return [output for output in self.outputs if output.kind == "image"]


def read_notebook(data: bytes) -> list[SavedCell] | None:
    """Reads a notebook's cells, or else returns None. A damaged cell hides no other."""
    try:
        stored = stored_cells(parse_notebook(decode_text(data)))
    except (NotANotebook, LookupError, TypeError):
        return None
    stored = [cell if isinstance(cell, dict) else {"source": cell} for cell in stored]
    cells = read_cells(json.dumps({"cells": list(map(_well_formed, stored))}))
    return [
        SavedCell(cell, list(_outputs(saved)), _attachments(saved))
        for cell, saved in zip(cells, stored, strict=True)
    ]


def cells_named(cells: Sequence[Cell], name: str) -> list[int]:
    """Returns the numbers of the cells that a name in a criterion's `cells` means."""
    words = r"\s+".join(map(re.escape, name.split()))
    title = re.compile(rf"[\s#*_>]*{words}(?![^\W_]|\.\d)", re.IGNORECASE)
    if labelled := [cell.number for cell in cells if name in (*cell.labels, cell.id)]:
        return labelled
    headed = [
        cell.number
        for cell in cells
        if any(map(title.match, cell.headings))
        or (cell.kind == "code" and title.match(cell.comment))
    ]
    if headed:
        return headed
    asking = [
        cell.number
        for cell in cells
        if cell.kind == "markdown" and any(map(title.match, cell.source.split("\n")))
    ]
    return sorted({*asking, *(number + 1 for number in asking if number < len(cells))})


def _well_formed(stored: dict[str, Any]) -> dict[str, Any]:
    kind = stored.get("cell_type")
    return stored | {
        "cell_type": kind if kind in ("code", "markdown") else "raw",
        "source": _text(stored.get("source")),
        "outputs": [],
    }


def _text(stored: object) -> str:
    """Joins a notebook's multiline string, which may be a list of lines."""
    if isinstance(stored, list):
        return "".join(map(str, stored))
    return "" if stored is None else str(stored)


def _outputs(stored: dict[str, Any]) -> Iterator[Output]:
    outputs = stored.get("outputs")
    for saved in outputs if isinstance(outputs, list) else ():
        try:
            yield _output(saved)
        except (TypeError, AttributeError):
            yield Output("error", "This output is damaged.")


def _output(saved: dict[str, Any]) -> Output:
    if saved.get("output_type") == "error":
        traceback = "\n".join(map(str, saved.get("traceback") or ()))
        return Output("error", _plain(traceback or f"{saved.get('ename')}: {saved.get('evalue')}"))
    return _best_of(saved.get("data") or {"text/plain": saved.get("text")})


def _best_of(data: dict[str, Any]) -> Output:
    """Chooses among the forms that an output was saved in."""
    for media_type in _IMAGE_TYPES:
        if media_type in data:
            return Output("image", _text(data[media_type]), media_type)
    for media_type, kind in _RICH_TYPES.items():
        if media_type in data:
            return Output(kind, _text(data[media_type]))
    if "text/plain" in data:
        return Output("text", _plain(_text(data["text/plain"])))
    return Output("interactive", "")  # Such as Plotly's, which only a script can draw.


def _plain(printed: str) -> str:
    """Returns what a terminal would be left showing, as after a progress bar."""
    return _OVERWRITTEN.sub("", _COLOURS.sub("", printed.replace("\r\n", "\n"))).replace("\r", "")


def _attachments(stored: dict[str, Any]) -> dict[str, Output]:
    with suppress(TypeError, AttributeError):
        return {name: _best_of(data) for name, data in stored.get("attachments", {}).items()}
    return {}
