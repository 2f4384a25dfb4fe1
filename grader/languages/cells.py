"""Work that is written in cells, as a notebook is. A language need not offer it."""

from abc import ABC, abstractmethod

from grader.languages.base import Program
from grader.results.model import Place


class InCells(ABC):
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
    def locate_variable(self, name: str) -> Place | None:
        """Finds the last statement, of those that are loaded, to set or change the variable."""


def place_in(program: Program, file: str, line: int, function: str = "") -> Place:
    if isinstance(program, InCells):
        return program.place(file, line, function)
    return Place(file, line, function)


def up_to_cell(program: Program, name: str | None) -> Program:
    return program.up_to_cell(name) if name and isinstance(program, InCells) else program
