"""A scheme, with the file that it came from."""

from dataclasses import dataclass
from pathlib import Path

from grader.scheme.model import Scheme
from grader.scheme.yaml_file import Locations


@dataclass(frozen=True)
class SchemeFile:
    scheme: Scheme
    locations: Locations

    @property
    def folder(self) -> Path:
        return self.locations.path.parent
