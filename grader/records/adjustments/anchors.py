"""Keeps a comment on what it was written on, when the work is handed in again."""

from collections.abc import Iterator, Mapping

from grader.core.results.staff_feedback import PlacedComment, Spot
from grader.core.values.decoding import decode_text
from grader.core.values.digest import short_digest
from grader.records.adjustments.decisions import Anchor, SpotAnchor
from grader.reports.hand_in.files import Work, WorkFile
from grader.reports.hand_in.notebook import read_notebook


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


def anchor_on(work: Work, file: WorkFile, spot: Spot) -> SpotAnchor | None:
    """Notes what is at a spot, or returns None if the file has no such spot."""
    texts, figures = _contents(work, file)
    lines = lines_of(texts.get(spot.cell, ""))
    digest = figures.get(spot, "") if spot.cell and spot.figure else _digest(file)
    first, last = spot.lines or (1, len(lines))
    if not digest or spot.cell not in texts or not 1 <= first <= last <= len(lines):
        return None
    quote = "\n".join(lines[first - 1 : last]) if spot.cell or spot.lines else ""
    return SpotAnchor(file.name, spot, quote, digest, work.result.hand_in)


def place_on(text: str, anchor: SpotAnchor, work: Work) -> PlacedComment:
    """Finds a comment's spot. In a changed file, what it was on must be there exactly once."""
    in_place = PlacedComment(text, file=anchor.file, spot=anchor.spot)
    if anchor.hand_in == work.result.hand_in:
        return in_place
    file = work.named(anchor.file)
    if file and _digest(file) == anchor.digest:
        return in_place
    found = list(_spots_like(anchor, work, file)) if file else []
    if len(found) == 1:
        return PlacedComment(text, file=anchor.file, spot=found[0], earlier_spot=anchor.spot)
    return PlacedComment(text, file=anchor.file, earlier_spot=anchor.spot, quote=anchor.quote)


def _spots_like(anchor: SpotAnchor, work: Work, file: WorkFile) -> Iterator[Spot]:
    spot, (texts, figures) = anchor.spot, _contents(work, file)
    if spot == Spot():
        yield spot
    elif spot.figure:
        yield from (other for other, digest in figures.items() if digest == anchor.digest)
    elif anchor.quote.strip():
        for cell, text in texts.items():
            if spot.lines:
                more = spot.lines[1] - spot.lines[0]
                yield from (Spot(cell, (n, n + more)) for n in _starts(anchor.quote, text))
            elif text.rstrip("\n") == anchor.quote:
                yield Spot(cell)


def _digest(file: WorkFile) -> str:
    """Names a file's contents. One that was too large to read has only its name."""
    return file.handed.digest or file.name if file.handed else ""


def _contents(work: Work, file: WorkFile) -> tuple[dict[int, str], dict[Spot, str]]:
    """Returns the text of each cell, or of the file as cell 0, and each figure's digest."""
    data = work.read(file) or b""
    if not (cells := read_notebook(data) if file.is_notebook else None):
        return {0: decode_text(data)}, {}
    figures = {
        Spot(saved.cell.number, figure=number): short_digest(content)
        for saved in cells
        for number, content in enumerate(
            [*(figure.content for figure in saved.figures), *work.drawn(file, saved.cell.number)], 1
        )
    }
    return {0: ""} | {saved.cell.number: saved.cell.source for saved in cells}, figures
