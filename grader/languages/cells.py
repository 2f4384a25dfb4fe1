"""Work that is written in cells, as a notebook is. A language need not offer it."""

from abc import ABC, abstractmethod

from grader.core.results.model import Place
from grader.languages.base import Program


class InCells(ABC):
    @property
    @abstractmethod
    def has_notebook(self) -> bool:
        """Tells whether any of it is in fact in cells."""

    @abstractmethod
    def place(self, file: str, line: int, function: str = "") -> Place:
        """Returns the place of a line of `sources`, with its cell if it has one."""

    @abstractmethod
    def lacks_cell(self, name: str) -> bool:
        """Tells whether it is a notebook in which no cell goes by the name."""

    @abstractmethod
    def up_to_cell(self, name: str) -> Program:
        """Returns the same program, which loads no further than that cell, if it has one."""

    @abstractmethod
    def with_added_cells(self, name: str) -> Program | None:
        """Returns the same program, in which that cell takes in any that go on from it."""

    @abstractmethod
    def locate_variable(self, name: str) -> Place | None:
        """Finds the last statement, of those that are loaded, to set or change the variable."""


def place_in(program: Program, file: str, line: int, function: str = "") -> Place:
    if isinstance(program, InCells):
        return program.place(file, line, function)
    return Place(file, line, function)


def cell_edges(program: Program) -> tuple[Place, ...]:
    """Lists the lines of `sources` on which a cell begins, or that come just after one."""
    if not isinstance(program, InCells) or not program.has_notebook:
        return ()
    edges = []
    for file, text in program.sources.items():
        cell = 0
        for line in range(1, text.count("\n") + 1):
            place = program.place(file, line)
            if place.cell != cell:
                edges.append(place)
            cell = place.cell
    return tuple(edges)


def up_to_cell(program: Program, name: str | None) -> Program:
    return program.up_to_cell(name) if name and isinstance(program, InCells) else program
