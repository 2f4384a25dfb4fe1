"""Keeps the figures that a notebook's cells draw, for whoever marks it by hand."""

import io
from base64 import b64encode
from contextlib import suppress
from typing import Any

MOST_FIGURES, MOST_BYTES = 30, 3_000_000
"""For all of a notebook's figures together."""
_DOTS_PER_INCH, _LONGEST_SIDE = 100, 1200


class Figures:
    def __init__(self) -> None:
        self.drawn: list[tuple[int, str]] = []
        """Each one's cell, by its place among those that have code, and its PNG in base64."""
        self.cell = 0
        self._tried, self._room = 0, MOST_BYTES

    def keep_open_ones(self, pyplot: Any) -> None:
        for number in pyplot.get_fignums():
            with suppress(Exception):  # Such as a label in bad TeX, which Jupyter cannot draw.
                self._keep(pyplot.figure(number))

    def _keep(self, figure: Any) -> None:
        if self._tried == MOST_FIGURES or not figure.axes:
            return
        self._tried += 1
        dots = min(_DOTS_PER_INCH, _LONGEST_SIDE / max(figure.get_size_inches()))
        figure.savefig(file := io.BytesIO(), format="png", dpi=dots, bbox_inches="tight")
        if len(png := file.getvalue()) <= self._room:
            self._room -= len(png)
            self.drawn.append((self.cell, b64encode(png).decode()))
