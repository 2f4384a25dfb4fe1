"""A scheme, with the file that it came from."""

from dataclasses import dataclass
from pathlib import Path

from grader.scheme.locations import Locations
from grader.scheme.model import Scheme


@dataclass(frozen=True)
class SchemeFile:
    scheme: Scheme
    locations: Locations

    @property
    def folder(self) -> Path:
        return self.locations.path.parent
