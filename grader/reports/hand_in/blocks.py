"""The parts that a file is shown in, and where among them each comment goes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from markupsafe import Markup

from grader.core.results.model import SubmissionResult
from grader.core.results.staff_feedback import PlacedComment, Spot

End = tuple[int, int, int]
"""The cell, the line and the figure at which a spot ends. Each is 0 where it does not apply."""
WHOLE_FILE: End = (0, 0, 0)


class Line(NamedTuple):
    number: int
    html: Markup
    indent: int
    source_line: int
    """Its number in the text that was marked, to which failures point, or 0."""
    label: str = ""
    """Shown in place of its number."""


@dataclass(frozen=True)
class Block:
    kind: Literal["code", "prose", "text", "error", "figure", "note"]
    spot: Spot | None = None
    """What a comment on the block is on. Code has one for each line, and an output has none."""
    text: str = ""
    """HTML for prose, and the caption of a figure."""
    lines: Sequence[Line] = ()
    image: str = ""
    """A `data:` address. A page of a PDF has none until it is drawn."""
    size: tuple[int, int] | None = None


@dataclass(frozen=True)
class Section:
    """A notebook's cell or, with the number 0, the whole of any other file."""

    cell: int
    blocks: list[Block] = field(default_factory=list)


def end_of(spot: Spot) -> End:
    return spot.cell, spot.lines[1] if spot.lines else 0, spot.figure


def comments_by_end(
    comments: Sequence[PlacedComment], name: str, sections: list[Section], result: SubmissionResult
) -> dict[End, list[int]]:
    """Finds which comments, by index, go after each part of a file.

    One whose part is not shown goes with those on the whole file, so that none is ever left out.
    """
    on_file = [(i, c) for i, c in enumerate(comments) if c.file == name and c.has_place]
    ends = set(_ends(sections)) if on_file else set()
    found: dict[End, list[int]] = {}
    for index, comment in on_file:
        if comment.lines:
            place = result.place(name, comment.lines[1])
            choices = [(place.cell, place.cell_line or place.line, 0), (0, place.line, 0)]
        else:
            choices = [end_of(comment.spot or Spot())]
        end = next((choice for choice in choices if choice in ends), WHOLE_FILE)
        found.setdefault(end, []).append(index)
    return found


def _ends(sections: list[Section]) -> Iterator[End]:
    for section in sections:
        yield section.cell, 0, 0
        for block in section.blocks:
            yield from ((section.cell, line.number, 0) for line in block.lines)
            if block.spot:
                yield end_of(block.spot)
