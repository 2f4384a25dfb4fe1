"""Finds what a course has marked as secret, by the markers of Otter and nbgrader.

Anything else that looks like such a marker is refused, since a guess could hand out the answer.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from grader.core.notebook_file import (
    BEGIN_WRITTEN,
    END_WRITTEN,
    Cell,
    parse_notebook,
    read_cells,
    stored_cells,
)


class Secret(Enum):
    SOLUTION = auto()
    HIDDEN_TEST = auto()
    STAFF_ONLY = auto()
    """A mark scheme, a tool's settings, or a line that the tool is told to ignore."""


SecretLines = dict[int, Secret]
"""By line number, from 1."""
Metadata = dict[str, Any]

_BLOCKS: dict[str, Secret | None] = {
    "SOLUTION": Secret.SOLUTION,
    "HIDDEN TESTS": Secret.HIDDEN_TEST,
    "MARK SCHEME": Secret.STAFF_ONLY,
    "IGNORE": Secret.STAFF_ONLY,
    "TEST CONFIG": Secret.STAFF_ONLY,
    "PLUGIN": Secret.STAFF_ONLY,
    "QUESTION": None,
    "PROMPT": None,
    "TESTS": None,
}
_EDGE = rf"(BEGIN|END) ({'|'.join(_BLOCKS)})"
_EDGE_ALONE = re.compile(rf"{_EDGE}( NO PROMPT| EXPORT)?")
_EDGE_ANYWHERE = re.compile(rf"\b{_EDGE}\b")
_LINE_MARKERS = (
    (re.compile(r"# ?(SOLUTION\b|(?i:solution( no prompt)?)\s*$)"), Secret.SOLUTION),
    (re.compile(r"# ?HIDDEN( TESTS?)?(\W*$|\s*[-:(\d])"), Secret.HIDDEN_TEST),
    (re.compile(r"# ?(IGNORE|SEED)\s*$|^\s*#+ (HASHED )?AUTOTEST\b"), Secret.STAFF_ONLY),
)
_WRITTEN_SOLUTION = re.compile(r"\W*(?:SOLUTION\b|(?i:solution)[*_]*:|[*_]+(?i:solution)[*_.]+)")
_MARKER_AT_END = re.compile(r"[^#\s].*# ?((?i:solution)|HIDDEN)\s*$")
_OTHER_WRITTEN_SOLUTION = re.compile(
    r"""\bSOLUTION[*_]*:|(?i:\{\.?solution\}|class=["']solution\b|<summary>\W*solution\b)"""
)
_LABEL = re.compile(r"(?<=[A-Za-z])[*_]*(:|\s+[-\u2013\u2014(]|\s+[Qq]?\d).*")
"""What may follow a marker's words, as in `HIDDEN TEST 2` or `SOLUTION: use a loop`."""
_STAFF_HEADING = re.compile(r"MARK(ING)? SCHEME|MODEL (ANSWER|SOLUTION)S?")
_HIDDEN_IN_CONFIG = re.compile(r"""\s*["']?hidden["']?\s*:(?!\s*(?i:false|no)\b)""")
_DEFINITION = re.compile(r"@|(async )?def (?!_*test)|class (?!Test)")

_SECRET_WORDS = set(
    "SOLUTION SOLUTIONS ANSWER ANSWERS HIDDEN HIDE SECRET PRIVATE INSTRUCTOR INSTRUCTORS TEACHER "
    "STAFF RUBRIC SCHEME".split()
)
_EDGE_WORDS = {"BEGIN", "BEGINS", "START", "STARTS", "END", "ENDS", "STOP"}
_FILLER_WORDS = set(
    "OF THE ONLY KEY MODEL MARK MARKING TEST TESTS CODE CELL BLOCK HERE NOTE NOTES".split()
)
_ADVICE = (
    "Nothing was written. Put secrets between `BEGIN SOLUTION` and `END SOLUTION`, or likewise "
    "`HIDDEN TESTS` or `MARK SCHEME`. If it marks no secret, reword it."
)


class MarkerError(ValueError):
    def __init__(self, cause: str, line: int, advice: str = _ADVICE) -> None:
        super().__init__(cause)
        self.line, self.advice = line, advice
        self.cell = 0


@dataclass
class NotebookSecrets:
    lines: dict[int, SecretLines] = field(default_factory=dict)
    """By cell number."""
    test_cells: set[int] = field(default_factory=set)
    """The cells that hold the course's tests, public or hidden, and so no answer."""


class _Edge(NamedTuple):
    opens: bool
    block: str


def secrets_in_file(text: str) -> SecretLines:
    """Reads the markers of a Python file. Raises `MarkerError`."""
    return _marked_lines(text.split("\n"), "file")


def secrets_in_notebook(text: str) -> NotebookSecrets:
    """Reads the markers in a notebook's cells and their metadata. Raises `MarkerError`."""
    # Otter leaves these comments in what it releases, and they hide nothing.
    cells = [
        c._replace(source=c.source.replace(BEGIN_WRITTEN, "").replace(END_WRITTEN, ""))
        for c in read_cells(text)
    ]
    found = NotebookSecrets()
    blocks: dict[str, int] = {}  # Those that span cells, with the cell where each began.
    for cell, stored in zip(cells, stored_cells(parse_notebook(text)), strict=True):
        settings = stored["metadata"] if isinstance(stored.get("metadata"), dict) else {}
        lines = cell.source.split("\n")
        try:
            if _is_otter_config(cell, blocks):
                found.lines[cell.number] = _all(lines, Secret.STAFF_ONLY)
                continue
            found.lines[cell.number] = _secrets_in_cell(cell, settings, blocks)
        except MarkerError as error:
            error.cell = cell.number
            raise
        nbgrader = _nbgrader(settings)
        if "TESTS" in blocks or (nbgrader.get("grade") and not nbgrader.get("solution")):
            found.test_cells.add(cell.number)
    for block, number in blocks.items():
        unclosed = _unclosed(block, 1)
        unclosed.cell = number
        raise unclosed
    return found


def _is_otter_config(cell: Cell, blocks: dict[str, int]) -> bool:
    """Returns True for a cell that only configures Otter or bounds a block. Updates `blocks`."""
    lines = cell.source.strip().split("\n")
    is_raw = cell.kind == "raw"
    if cell.kind == "markdown" and lines[0].strip() == "```otter" and lines[1:]:
        inner = lines[1:-1]
        if lines[-1].strip() != "```" or any("```" in line for line in inner):
            return False
        lines, is_raw = inner or [""], True
    if is_raw and _words(lines[0]) == "ASSIGNMENT CONFIG":
        return True
    edges = _edges(lines[0], cell.kind)
    # A question's cell goes on with its settings.
    is_alone = len(lines) == 1 or (is_raw and not any(_edges(line, "raw") for line in lines[1:]))
    if len(edges) != 1 or not is_alone or not _EDGE_ALONE.fullmatch(_words(lines[0])):
        return False
    _step(edges[0], blocks, cell.number, 1)
    return True


def _secrets_in_cell(cell: Cell, metadata: Metadata, blocks: dict[str, int]) -> SecretLines:
    lines = cell.source.split("\n")
    marked = _marked_lines(lines, cell.kind)
    first = lines[0].strip() if cell.kind == "code" else ""
    secrets = {*(_BLOCKS[block] for block in blocks), *_tagged(metadata)}
    if "TESTS" in blocks and first.startswith("#") and "HIDDEN" in _words(first).split():
        secrets.add(Secret.HIDDEN_TEST)
    if "TEST CONFIG" in cell.source.upper() and any(map(_HIDDEN_IN_CONFIG.match, lines)):
        secrets.add(Secret.HIDDEN_TEST)
    if lines[0].lstrip().startswith("#") and _words(lines[0]) == "IGNORE":
        secrets.add(Secret.STAFF_ONLY)
    for secret in Secret.STAFF_ONLY, Secret.HIDDEN_TEST:
        if secret in secrets:
            return _all(lines, secret)
    # Both tools hand out the rest of a solution cell if it says which of its lines are secret.
    is_divided = cell.kind == "code" and Secret.SOLUTION in marked.values()
    if (Secret.SOLUTION in secrets and not is_divided) or (
        _nbgrader(metadata).get("solution") and "BEGIN SOLUTION" not in cell.source
    ):
        return _all(lines, Secret.SOLUTION) | marked
    return marked


def _nbgrader(metadata: Metadata) -> Metadata:
    settings = metadata.get("nbgrader")
    return settings if isinstance(settings, dict) else {}


def _tagged(metadata: Metadata) -> Iterator[Secret]:
    """Yields the secrets that a cell's tags name, and refuses metadata that may name another."""
    for key, value in metadata.items():
        if value and "solution" in key.lower():
            raise MarkerError(f"its metadata has `{key[:80]}`, a marker that is not understood", 1)
    tags = metadata.get("tags")
    for tag in map(str, tags if isinstance(tags, list) else ()):
        words = _words(tag)
        if "SOLUTION" in words.split():
            yield Secret.SOLUTION
        elif words in ("HIDDEN", "HIDDEN TEST", "HIDDEN TESTS"):
            yield Secret.HIDDEN_TEST
        elif words == "REMOVE CELL":
            yield Secret.STAFF_ONLY
        # `hide-cell` only folds a cell away, and `answer` often names the cell to fill in.
        elif _only_marker_words(words) and words not in ("HIDE CELL", "HIDE CODE", "ANSWER"):
            raise MarkerError(f"its tag `{tag[:80]}` is a marker that is not understood", 1)


def _marked_lines(lines: list[str], kind: str) -> SecretLines:
    """Reads the markers of one cell or file. `kind` is a cell's, or else `file`."""
    marked: SecretLines = {}
    blocks: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        around = [*blocks]
        for edge in (edges := _edges(line, kind)):
            _step(edge, blocks, number, number)
        secrets = {_BLOCKS[block] for block in (*around, *(edge.block for edge in edges))} - {None}
        if not edges:
            if rest := _marker_for_what_follows(lines, number, kind):
                marked = dict.fromkeys(_extent(lines, number, kind), rest) | marked
            elif secret := _marker_for_its_line(line, kind):
                secrets.add(secret)
            elif not secrets and number not in marked:
                _refuse_unknown(lines, number, kind)
        for secret in Secret.HIDDEN_TEST, Secret.STAFF_ONLY, Secret.SOLUTION:
            if secret in secrets:
                marked[number] = secret
                break
        if edges:
            marked.setdefault(number, Secret.STAFF_ONLY)
    for block, number in blocks.items():
        raise _unclosed(block, number)
    return marked


def _edges(line: str, kind: str) -> list[_Edge]:
    """Lists the beginnings and ends of blocks on a line."""
    is_code = kind in ("code", "file")
    comment = line.partition("#")[2] if is_code and "#" in line else line
    alone = _EDGE_ALONE.fullmatch(_words(comment))
    # In code, `begin_tests()` is no marker, but a docstring may hold one.
    if alone and (not is_code or "#" in line or alone[0] in line):
        return [_Edge(alone[1] == "BEGIN", alone[2])]
    if is_code and "#" not in line:
        return []
    return [_Edge(word == "BEGIN", block) for word, block in _EDGE_ANYWHERE.findall(comment)]


def _step(edge: _Edge, blocks: dict[str, int], place: int, line: int) -> None:
    if edge.opens == (edge.block in blocks):
        advice = "Nothing was written. Give each BEGIN its END."
        if edge.opens:
            raise MarkerError(f"`BEGIN {edge.block}` is inside another", line, advice)
        raise MarkerError(f"`END {edge.block}` has no `BEGIN {edge.block}`", line, advice)
    if edge.opens:
        blocks[edge.block] = place
    else:
        del blocks[edge.block]


def _unclosed(block: str, line: int) -> MarkerError:
    advice = "Nothing was written. End it in the same cell, or give each marker a cell of its own."
    return MarkerError(f"`BEGIN {block}` has no `END {block}`", line, advice)


def _marker_for_its_line(line: str, kind: str) -> Secret | None:
    # Prose may speak of a marker in the middle of a sentence.
    if kind not in ("code", "file") and not _MARKER_AT_END.search(line):
        return None
    for pattern, secret in _LINE_MARKERS:
        # With nothing before it, a marker would hide only itself, and not what it stands above.
        match = pattern.search(line)
        if match and (line[: match.start()].strip("# \t") or secret == Secret.STAFF_ONLY):
            return secret
    return None


def _marker_for_what_follows(lines: list[str], number: int, kind: str) -> Secret | None:
    """Reads a marker that stands on a line of its own, or that opens a written solution."""
    line, words = lines[number - 1], _words(lines[number - 1])
    if (heading := _words(_LABEL.sub("", line))) in line:
        words = heading
    is_prose = kind in ("markdown", "raw")
    is_shouted = words in line
    if is_prose and (_WRITTEN_SOLUTION.match(line) or (line[:1] == "#" and words == "SOLUTION")):
        secret = Secret.SOLUTION
    elif not line.lstrip().startswith("#") or is_prose:
        return None
    elif words in ("HIDDEN TEST", "HIDDEN TESTS") or (
        words == "HIDDEN" and (is_shouted or number == 1)
    ):
        secret = Secret.HIDDEN_TEST
    elif words == "SOLUTION" and (is_shouted or number == 1):
        secret = Secret.SOLUTION
    else:
        return None
    covered = [lines[index - 1] for index in _extent(lines, number, kind)]
    if is_shouted and words == _words(" ".join(covered)):
        raise MarkerError(f"it is not clear what `{line.strip()[:80]}` marks", number)
    return secret


def _extent(lines: list[str], number: int, kind: str) -> range:
    """Returns the lines that a marker with no end covers: the rest of its cell or its block."""
    marker = lines[number - 1]
    indent = len(marker) - len(marker.lstrip())
    for later, line in enumerate(lines[number:] if kind in ("code", "file") else (), number + 1):
        code = line.lstrip()
        depth = len(line) - len(code)
        has_left_block = code[:1] not in ("", "#") and depth < indent
        # A file has no cells, so its hidden tests end where the work goes on.
        is_work = "HIDDEN" in marker.upper() and depth == indent and _DEFINITION.match(code)
        if has_left_block or (kind == "file" and (is_work or code.startswith("# %%"))):
            return range(number, later)
    return range(number, len(lines) + 1)


def _refuse_unknown(lines: list[str], number: int, kind: str) -> None:
    line = lines[number - 1]
    is_code = kind in ("code", "file")
    if is_code:
        text = line.partition("#")[2]
    else:
        is_in_fence = sum(other.lstrip().startswith("```") for other in lines[: number - 1]) % 2
        text = "" if is_in_fence and "#" not in line else line
    words = _words(text)
    first, *others = words.split() or [""]
    is_shouted = text.isupper()
    is_secret = _only_marker_words(words) and (is_shouted or bool(_EDGE_WORDS & {first, *others}))
    is_opening = first == "BEGIN" or (
        first == "START" and any(_words(later).startswith("END") for later in lines[number:])
    )
    is_secret |= _heads_a_secret(line, text, is_code)
    if is_secret or (is_shouted and is_opening and others):
        raise MarkerError(f"`{line.strip()[:80]}` is a marker that is not understood", number)


def _heads_a_secret(line: str, text: str, is_code: bool) -> bool:
    """Returns True for a line such as `ANSWER: 42`. `text` is its comment, or its prose."""
    heading = _LABEL.sub("", text)
    if heading.isupper() and _only_marker_words(_words(heading)):
        return True
    if is_code and re.match(r"\s*#+ ?SOLUTION\b", line):
        return True
    if not is_code and _OTHER_WRITTEN_SOLUTION.search(text):
        return True
    # A docstring may hold one. Python has no two words with only a space between them.
    heading = _LABEL.sub("", text or line)
    return bool(_STAFF_HEADING.fullmatch(heading.strip(" \t#*_=-\"'").upper()))


def _only_marker_words(words: str) -> bool:
    found = set(words.split())
    return bool(found & _SECRET_WORDS) and found <= _SECRET_WORDS | _EDGE_WORDS | _FILLER_WORDS


def _words(text: str) -> str:
    """Returns the words in capitals, without the punctuation that decorates a marker."""
    return " ".join(re.findall(r"[^\W_]+", text.upper()))


def _all(lines: list[str], secret: Secret) -> SecretLines:
    return dict.fromkeys(range(1, len(lines) + 1), secret)
