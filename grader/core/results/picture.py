"""What a support file's `draw` hook returns. It is data, not HTML, so student text stays text."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Colour = Literal[
    "none", "black", "white", "grey", "red", "orange", "yellow", "green", "blue", "purple"
]


class Cell(Struct, frozen=True, omit_defaults=True):
    """One square or peg. `label` is what it means, for readers who cannot see it.

    >>> Cell("3", colour="green", shape="peg")
    """

    text: str = ""
    colour: Colour = "none"
    shape: Literal["square", "peg", "dot", "text"] = "square"
    marked: bool = False
    label: str = ""


class Picture(Struct, frozen=True, omit_defaults=True):
    """A grid of cells. A line is drawn through those in `path`, each a row and a column from 0.

    >>> Picture("Your board", [[Cell("1"), Cell("2", marked=True)]])
    """

    caption: str
    rows: Sequence[Sequence[Cell]]
    path: Sequence[tuple[int, int]] = ()
