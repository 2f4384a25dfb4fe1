"""A notebook's file as a list of cells, and the names by which a scheme can point to one."""

import json
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

SUFFIX = ".ipynb"
_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t]+(.*)", re.MULTILINE)
_FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_NUMBERED = re.compile(r"(\D*)\d")
_LONGEST_NAME = 200
_CHECKS = re.compile(
    r"""^[^#\n]*\w\.(?:check|grade)\(\s*(?:question\s*=\s*)?["']([^"'\n]+)["']""", re.MULTILINE
)
BEGIN_WRITTEN, END_WRITTEN = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
"""Otter puts these round each question that is marked by hand."""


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
    grade_id: str = ""
    is_locked: bool = False
    is_test: bool = False
    """These three are nbgrader's."""
    checks: tuple[str, ...] = ()
    """The questions whose tests Otter or ok would run here."""
    calls_checks: bool = False
    """Whether its code asks for those, and so may never get that far."""

    @property
    def comment(self) -> str:
        """Returns the comment on its first line, after any cell magic."""
        lines = (line.strip() for line in self.source.lstrip().split("\n", 2)[:2])
        first = next((line for line in lines if not line.startswith("%%")), "")
        words = first.lstrip("#% \t").removeprefix("@title").lstrip()  # Colab's way to name a cell.
        return words[:_LONGEST_NAME] if first.startswith("#") else ""


def is_notebook(data: bytes) -> bool:
    """Tells by its content whether a file is a notebook, or what is left of one."""
    if not data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return False
    return b'"cell_type"' in data and (b'"cells"' in data or b'"worksheets"' in data)


def read_cells(text: str) -> list[Cell]:
    """Reads every cell. Raises `NotANotebook`."""
    cells = []
    sections: dict[int, str] = {}
    written, is_in_written = 0, False
    try:
        for number, stored in enumerate(stored_cells(parse_notebook(text)), 1):
            kind = stored["cell_type"]
            source = "".join(stored.get("source", ""))
            source = source.replace("\r\n", "\n").replace("\r", "\n")
            source = source.encode(errors="replace").decode()
            for marks, title in _HEADING.findall(_prose(source) if kind == "markdown" else ""):
                sections = {level: title for level, title in sections.items() if level < len(marks)}
                sections[len(marks)] = title.strip("#*_ \t")[:_LONGEST_NAME]
            if BEGIN_WRITTEN in source:
                written, is_in_written = written + 1, True
            elif END_WRITTEN in source:
                is_in_written = False
            labels = *_labels(stored), *([written_label(written)] if is_in_written else [])
            cell = Cell(number, kind, source, labels, tuple(sections.values()), _id(stored))
            cells.append(_with_grading(cell, stored.get("metadata")))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NotANotebook from None
    return cells


def parse_notebook(text: str) -> dict[str, Any]:
    """Returns a notebook in the current format. Raises `NotANotebook`."""
    try:
        notebook = json.loads(text)
        # Importing nbformat takes longer than marking does, and this format needs nothing of it.
        if "worksheets" not in notebook:
            return dict(notebook)
        import nbformat

        versioned = json.dumps({"nbformat": 3, "metadata": {}} | notebook)
        with warnings.catch_warnings(action="ignore"):
            new = nbformat.reads(versioned, as_version=4)  # type: ignore[no-untyped-call]
        for cell in new.cells:
            cell.pop("id", None)  # It is random.
        return dict(json.loads(json.dumps(new)), nbformat_minor=4)
    except ImportError:
        raise
    except Exception:  # nbformat has no one error for a damaged file.
        raise NotANotebook from None


def stored_cells(notebook: dict[str, Any]) -> list[dict[str, Any]]:
    return list(notebook["cells"])


def written_label(count: int) -> str:
    """Names the cells of a notebook's first, second or later question that Otter exports."""
    return f"otter-written-{count}"


def question_named(argument: str) -> str:
    """Returns the question that a call such as `check("tests/q1.py")` is about."""
    return argument.rpartition("/")[2].removesuffix(".py")


def _with_grading(cell: Cell, metadata: object) -> Cell:
    match metadata:
        case {"nbgrader": {"grade_id": str(name), **flags}}:
            is_given = not flags.get("solution")
            is_test = is_given and bool(flags.get("grade")) and cell.kind == "code"
            is_locked = is_given and bool(flags.get("grade") or flags.get("locked"))
            return cell._replace(grade_id=name, is_locked=is_locked, is_test=is_test)
        case {"otter": {"tests": [*names]}}:
            return cell._replace(checks=tuple(map(str, names)))
    if cell.kind != "code" or not (".check(" in cell.source or ".grade(" in cell.source):
        return cell
    questions = tuple(map(question_named, _CHECKS.findall(cell.source)))
    return cell._replace(checks=questions, calls_checks=True)


def _prose(markdown: str) -> str:
    return _FENCED.sub("", markdown) if markdown.count("```") < 100 else ""


def _id(stored: dict[str, Any]) -> str:
    match stored:
        case {"id": str(found)} | {"metadata": {"id": str(found)}}:  # Colab has it in the latter.
            return found
    return ""


def _labels(stored: dict[str, Any]) -> tuple[str, ...]:
    if not isinstance(metadata := stored.get("metadata"), dict):
        return ()
    tags, nbgrader = metadata.get("tags"), metadata.get("nbgrader")
    labels = [*(tags if isinstance(tags, list) else ()), metadata.get("name")]
    labels += [nbgrader.get("grade_id") if isinstance(nbgrader, dict) else None]
    match metadata:
        case {"otter": {"ignore": True}}:  # Otter's other way to write the tag.
            labels.append("otter_ignore")
    return tuple(label for label in labels if isinstance(label, str))


def find_cell(cells: Sequence[Cell], name: str) -> Cell | None:
    """Finds the code cell that a name means. Of several, it is the last.

    A label comes before a comment, and that before a heading. `Question 1` also means
    `Question 1: the mean`, but never `Question 10` or `Question 1.2`.
    """
    wanted = _words(name)
    begins = _beginning(name)
    code = [cell for cell in reversed(cells) if cell.kind == "code"]
    ways = (
        (cell for cell in code if name in (*cell.labels, cell.id)),
        (cell for cell in code if _words(cell.comment) == wanted),
        (cell for cell in code if wanted in map(_words, cell.headings)),
        (cell for cell in code if begins.match(_words(cell.comment))),
        (cell for cell in code if any(begins.match(_words(heading)) for heading in cell.headings)),
    )
    return next((cell for way in ways for cell in way), None) if wanted else None


def last_added_to(cells: Sequence[Cell], name: str) -> Cell | None:
    """Finds the last of the cells that go on from the named one, before the next question.

    A student may split a cell, add one below it, or put a heading of their own in between. Where
    nothing shows that the next question has begun, as after a last tag, none goes on from it.
    """
    named = find_cell(cells, name)
    if named is None:
        return None
    numbered = None if name in (*named.labels, named.id) else _NUMBERED.match(_words(name))
    last = named
    for cell in (later for later in cells if later.kind == "code" and later.number > named.number):
        if numbered:
            titles = [heading for heading in cell.headings if heading not in last.headings]
            titles += [cell.comment] if _words(cell.comment).startswith(numbered[1]) else []
            same = _beginning(name)
            is_next = any(_NUMBERED.match(t) and not same.match(_words(t)) for t in titles)
        else:
            is_next = bool(cell.comment) or cell.number > last.number + 1
        if is_next or not set(cell.labels) <= set(named.labels):
            return last
        last = cell
    return last if numbered else named


def _beginning(name: str) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(_words(name))}(?!\w|\.\d)")


def names_of(cell: Cell) -> list[str]:
    """Lists what the cell could be called, the most telling first."""
    names = *cell.labels, cell.comment, *reversed(cell.headings), cell.id
    return [name for name in names if name]


def _words(name: str) -> str:
    return " ".join(name.casefold().split())


def with_code(text: str, sources: dict[int, str]) -> str:
    """Returns a notebook with other code in some cells, by their numbers, and with no outputs."""
    notebook = parse_notebook(text)
    for number, stored in enumerate(stored_cells(notebook), 1):
        if stored["cell_type"] == "code":
            stored.update(outputs=[], execution_count=None)
        if number in sources:
            stored["source"] = _lines(sources[number])
    # Widgets keep their state here, and an answer may be among it.
    notebook.get("metadata", {}).pop("widgets", None)
    return notebook_text(notebook)


def without_cells(text: str, numbers: Collection[int]) -> str:
    """Returns a notebook without the cells that have these numbers."""
    notebook = parse_notebook(text)
    notebook["cells"] = [cell for n, cell in enumerate(notebook["cells"], 1) if n not in numbers]
    return notebook_text(notebook)


def without_outputs(text: str) -> str:
    """Clears what a notebook has saved from its last run. Any other text is left as it is."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        if is_notebook(text.encode()):
            cleared = with_code(text, {})
            return text if json.loads(cleared) == json.loads(text) else cleared
    return text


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
    return notebook_text({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def _lines(source: str) -> list[str]:
    return source.rstrip("\n").splitlines(keepends=True)


def notebook_text(notebook: dict[str, Any]) -> str:
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
