"""Finds the questions of an Otter master notebook, in today's format and in the first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from grader.authoring.init.courses.course import Stored, new_cell, source_of, with_source

_EDGE = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)", re.IGNORECASE)
_CONFIG = re.compile(r"#\s+assignment\s+config", re.IGNORECASE)
_IGNORED = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.IGNORECASE)
_FENCED = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)\n[ \t]*```[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_FIRST_FORMAT = re.compile(
    r"^[ \t]*```[ \t]*\n\s*BEGIN (QUESTION|ASSIGNMENT)[ \t]*\n(.*?)^[ \t]*```",
    re.DOTALL | re.MULTILINE,
)
_FIRST_FORMAT_TEST = re.compile(
    r"""\s*(#+\s*(hidden\s*)?test\s*#*\s*$|["']{3}\s*#\s*BEGIN TEST CONFIG)""", re.IGNORECASE
)


@dataclass
class Question:
    config: dict[str, Any]
    cells: list[tuple[str, Stored]] = field(default_factory=list)
    """Each with its block: `question`, `prompt` or `solution`."""
    tests: list[Stored] = field(default_factory=list)


def is_otter(notebook: Stored) -> bool:
    cells = _with_raw_edges(notebook["cells"])
    return any(_edge(cell) == ("begin", "question") for cell in cells)


def read_blocks(notebook: Stored) -> tuple[dict[str, Any], list[Stored | Question]]:
    """Returns the settings, and the questions among the other cells. Raises `ValueError`."""
    config: dict[str, Any] = {}
    parts: list[Stored | Question] = []
    question, block = None, "question"
    for cell in _with_raw_edges(notebook["cells"]):
        source, edge = source_of(cell), _edge(cell)
        if _IGNORED.match(source):
            continue
        if cell["cell_type"] == "raw" and _CONFIG.match(source):
            config |= settings_in(source)
        elif edge == ("begin", "question") and not question:
            parts.append(question := Question(settings_in(source)))
            if "name" not in question.config:
                raise ValueError("a question has no `name`")
        elif edge and question and edge == ("end", block):
            question, block = None if block == "question" else question, "question"
        elif edge and question and edge[0] == "begin" and block == "question" != edge[1]:
            block = edge[1]
        elif edge:
            where = f"in `{question.config['name']}`" if question else "outside any question"
            raise ValueError(f"`# {' '.join(edge).upper()}` is out of place {where}")
        elif not question:
            parts.append(cell)
        elif block == "tests":
            question.tests.append(cell)
        else:
            question.cells.append((block, cell))
    if question:
        raise ValueError(f"`{question.config['name']}` has no `# END {block.upper()}`")
    return config, parts


def settings_in(text: str) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise ValueError(f"its settings are not YAML: {error}") from None
    if not isinstance(settings, dict):
        raise ValueError(f"these settings are not `key: value` lines: {text[:80]}")
    return settings


def _edge(cell: Stored) -> tuple[str, str] | None:
    found = _EDGE.match(source_of(cell)) if cell["cell_type"] == "raw" else None
    return (found[1].lower(), found[2].lower()) if found else None


def _with_raw_edges(cells: list[Stored]) -> Iterator[Stored]:
    """Yields the cells, with a raw cell for each edge of a block that is written another way."""
    waiting = list(cells)
    while waiting:
        cell = waiting.pop(0)
        source = source_of(cell)
        if cell["cell_type"] == "markdown" and (found := _FIRST_FORMAT.search(source)):
            text = with_source(cell, _FIRST_FORMAT.sub("", source).strip())
            if found[1] == "ASSIGNMENT":
                yield new_cell("raw", f"# ASSIGNMENT CONFIG\n{found[2]}")
            else:
                yield from _first_format_question(found[2], text, waiting)
        elif cell["cell_type"] != "raw" and _FENCED.search(source):
            for index, part in enumerate(_FENCED.split(source)):
                if part.strip():
                    yield new_cell("raw" if index % 2 else "markdown", part.strip("\n"))
        else:
            yield cell


def _first_format_question(settings: str, text: Stored, waiting: list[Stored]) -> Iterator[Stored]:
    """Takes from `waiting` the question's prompt if it has one, its solution and its tests."""

    def block(name: str, cells: list[Stored]) -> list[Stored]:
        return [new_cell("raw", f"# BEGIN {name}"), *cells, new_cell("raw", f"# END {name}")]

    def is_solution(cell: Stored) -> bool:
        is_written = re.match(r"\s*(\*\*|<strong>)solution", source_of(cell), re.IGNORECASE)
        return bool(is_written) or (cell["cell_type"] == "code" and "SOLUTION" in source_of(cell))

    def is_test(cell: Stored) -> bool:
        first_line = source_of(cell).partition("\n")[0]
        return cell["cell_type"] == "code" and bool(_FIRST_FORMAT_TEST.match(first_line))

    yield from (new_cell("raw", f"# BEGIN QUESTION\n{settings}"), text)
    is_manual = settings_in(settings).get("manual")
    if is_manual and len(waiting) > 1 and not is_solution(waiting[0]) and is_solution(waiting[1]):
        yield from block("PROMPT", [waiting.pop(0)])
    if waiting and not is_test(waiting[0]):
        yield from block("SOLUTION", [waiting.pop(0)])
    tests = []
    while waiting and is_test(waiting[0]):
        tests.append(waiting.pop(0))
    yield from (*block("TESTS", tests), new_cell("raw", "# END QUESTION"))
