"""Keeps a comment on the code that it was written on, when the work is handed in again."""

from collections.abc import Mapping

from grader.core.results.staff_feedback import PlacedComment
from grader.core.values.digest import short_digest
from grader.records.adjustments.decisions import Anchor


def lines_of(source: str) -> list[str]:
    """Splits a file into the lines that its listing shows."""
    return source.rstrip("\n").split("\n")


def anchor_at(file: str, source: str, first: int, last: int) -> Anchor:
    quote = "\n".join(lines_of(source)[first - 1 : last])
    return Anchor(file, first, last, quote, short_digest(source))


def place(text: str, anchor: Anchor, sources: Mapping[str, str]) -> PlacedComment:
    """Finds a comment's lines. In a changed file, they must be there exactly once."""
    written_at = anchor.first, anchor.last
    if anchor.file in sources and short_digest(sources[anchor.file]) == anchor.file_digest:
        return PlacedComment(text, file=anchor.file, lines=written_at)
    files = [anchor.file] if anchor.file in sources else list(sources)
    found = [(file, first) for file in files for first in _starts(anchor.quote, sources[file])]
    if len(found) == 1 and anchor.quote.strip():
        file, first = found[0]
        lines = first, first + anchor.last - anchor.first
        return PlacedComment(text, file=file, lines=lines, earlier_lines=written_at)
    return PlacedComment(text, file=anchor.file, earlier_lines=written_at, quote=anchor.quote)


def _starts(quote: str, source: str) -> list[int]:
    wanted, lines = quote.split("\n"), lines_of(source)
    return [
        index + 1
        for index, line in enumerate(lines)
        if line == wanted[0] and lines[index : index + len(wanted)] == wanted
    ]
