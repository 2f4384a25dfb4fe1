"""A notebook's file as a list of cells, and the names by which a scheme can point to one."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

SUFFIX = ".ipynb"
_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t]+(.*)", re.MULTILINE)
_FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_LONGEST_NAME = 200


class NotANotebook(ValueError):
    def __init__(self) -> None:
        super().__init__("it is not a notebook that Jupyter could open")


class Cell(NamedTuple):
    number: int
    """From 1, counting every kind of cell, as Jupyter's status bar does."""
    kind: str
    source: str
    labels: tuple[str, ...] = ()
    """Its tags, and the names that tools have given it."""
    headings: tuple[str, ...] = ()
    """Those that it comes under, outermost first."""
    id: str = ""

    @property
    def comment(self) -> str:
        """Returns the comment on its first line, after any cell magic."""
        lines = (line.strip() for line in self.source.lstrip().split("\n", 2)[:2])
        first = next((line for line in lines if not line.startswith("%%")), "")
        return first.lstrip("#% \t")[:_LONGEST_NAME] if first.startswith("#") else ""


def is_notebook(data: bytes) -> bool:
    """Tells by its content whether a file is a notebook, or what is left of one."""
    if not data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return False
    return b'"cell_type"' in data and (b'"cells"' in data or b'"worksheets"' in data)


def read_cells(text: str) -> list[Cell]:
    """Reads every cell. Raises `NotANotebook`."""
    cells = []
    sections: dict[int, str] = {}
    try:
        for number, stored in enumerate(_stored_cells(json.loads(text)), 1):
            kind = stored["cell_type"]
            source = "".join(stored.get("source", stored.get("input", "")))
            source = source.replace("\r\n", "\n").replace("\r", "\n")
            source = source.encode(errors="replace").decode()
            for marks, title in _HEADING.findall(_prose(source) if kind == "markdown" else ""):
                sections = {level: each for level, each in sections.items() if level < len(marks)}
                sections[len(marks)] = title.strip("#*_ \t")[:_LONGEST_NAME]
            names = _labels(stored), tuple(sections.values()), str(stored.get("id", ""))
            cells.append(Cell(number, kind, source, *names))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NotANotebook from None
    return cells


def _stored_cells(notebook: dict[str, Any]) -> list[dict[str, Any]]:
    if "worksheets" in notebook:  # Up to version 3 of the format.
        return [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
    return list(notebook["cells"])


def _prose(markdown: str) -> str:
    return _FENCED.sub("", markdown) if markdown.count("```") < 100 else ""


def _labels(stored: dict[str, Any]) -> tuple[str, ...]:
    match stored.get("metadata"):
        case dict(metadata):
            pass
        case _:
            metadata = {}
    tags, nbgrader = metadata.get("tags"), metadata.get("nbgrader")
    labels = [*(tags if isinstance(tags, list) else ()), metadata.get("name")]
    labels += [nbgrader.get("grade_id") if isinstance(nbgrader, dict) else None]
    return tuple(label for label in labels if isinstance(label, str))


def find_cell(cells: Sequence[Cell], name: str) -> Cell | None:
    """Finds the code cell that a name means. Of several, it is the last.

    A label comes before a comment, and that before a heading. `Question 1` also means
    `Question 1: the mean`, but never `Question 10` or `Question 1.2`.
    """
    wanted = _words(name)
    begins = re.compile(rf"{re.escape(wanted)}(?!\w|\.\d)")
    code = [cell for cell in reversed(cells) if cell.kind == "code"]
    ways = (
        (cell for cell in code if name in (*cell.labels, cell.id)),
        (cell for cell in code if _words(cell.comment) == wanted),
        (cell for cell in code if wanted in map(_words, cell.headings)),
        (cell for cell in code if begins.match(_words(cell.comment))),
        (cell for cell in code if any(begins.match(_words(each)) for each in cell.headings)),
    )
    return next((cell for way in ways for cell in way), None) if wanted else None


def names_of(cell: Cell) -> list[str]:
    """Lists what the cell could be called, the most telling first."""
    names = *cell.labels, cell.comment, *reversed(cell.headings), cell.id
    return [name for name in names if name]


def _words(name: str) -> str:
    return " ".join(name.casefold().split())


def with_code(text: str, sources: dict[int, str]) -> str:
    """Returns a notebook with other code in some cells, by their numbers, and with no outputs."""
    notebook = json.loads(text)
    for number, stored in enumerate(_stored_cells(notebook), 1):
        if stored["cell_type"] == "code":
            stored.update(outputs=[], execution_count=None)
        if number in sources:
            stored["input" if "input" in stored else "source"] = _lines(sources[number])
    # Widgets keep their state here, and an answer may be among it.
    notebook.get("metadata", {}).pop("widgets", None)
    return _written(notebook)


def new_notebook(sources: Iterable[str]) -> str:
    """Returns a notebook with these code cells."""
    blank: dict[str, Any] = {
        "cell_type": "code",
        "metadata": {},
        "execution_count": None,
        "outputs": [],
    }
    cells = [blank | {"source": _lines(source)} for source in sources]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel}
    return _written({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def _lines(source: str) -> list[str]:
    return source.rstrip("\n").splitlines(keepends=True)


def _written(notebook: dict[str, Any]) -> str:
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
