"""Running a notebook for its plots, which a person then marks."""

from abc import abstractmethod

from grader.core.results.model import DrawnFigure
from grader.languages.capabilities.base import Capability
from grader.sandbox.channel import ResolvedLimits


class Drawing(Capability):
    does = "draw a notebook's figures"

    @abstractmethod
    def figures(self, limits: ResolvedLimits) -> list[DrawnFigure]:
        """Runs the work in a worker that no check uses, and returns what its cells draw."""
