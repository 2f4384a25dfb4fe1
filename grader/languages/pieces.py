"""Staff's tests and hooks as separate pieces, each of which a bundle may keep or leave out."""

from dataclasses import dataclass, field
from pathlib import Path

Name = tuple[Path, str]
"""A top-level name of a file. The empty name is the file itself, with nothing in it."""


@dataclass(eq=False)
class Piece:
    """A top-level statement, one name of an import, or a member of a class of tests."""

    text: str
    defines: set[str]
    """The names that it binds or changes. A member defines `Class::member`."""
    uses: set[str]
    is_import: bool = False
    is_class: bool = False
    is_test: bool = False
    is_implicit: bool = False
    """The test runner uses it without being asked."""


@dataclass
class Reached:
    """All that some names need."""

    pieces: dict[Path, set[Piece]] = field(default_factory=dict)
    libraries: set[str] = field(default_factory=set)
    undefined: set[str] = field(default_factory=set)
    """Built-in names, and the fixtures that grader supplies."""

    def all_pieces(self) -> set[Piece]:
        return set().union(*self.pieces.values())
