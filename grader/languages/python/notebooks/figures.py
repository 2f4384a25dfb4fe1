"""Asks a worker that has loaded a notebook for the figures that its cells drew."""

import re

import msgspec

from grader.core.results.model import DrawnFigure
from grader.languages.protocol.worker import Worker
from grader.languages.python.loading.module import Module
from grader.languages.python.worker.figures import MOST_BYTES, MOST_FIGURES

_DRAWS = re.compile(r"matplotlib|pylab|seaborn|plot|\.(hist|scatter|barh?)\(")


def may_draw(source: str) -> bool:
    return bool(_DRAWS.search(source))


def figures_from(worker: Worker, notebook: Module) -> list[DrawnFigure]:
    """The student's code could have written the reply, so its bounds are applied again here."""
    drawn = msgspec.convert(worker.ask({"do": "figures"}).value, list[tuple[int, bytes]])
    figures, room = [], MOST_BYTES
    for count, png in drawn[:MOST_FIGURES]:
        room -= len(png)
        if room >= 0 and png.startswith(b"\x89PNG") and 0 < count <= len(notebook.spans):
            figures.append(DrawnFigure(notebook.file, notebook.spans[count - 1].cell.number, png))
    return figures
