"""What a reference declares, in terms that work in another language can use."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Struct


class Shape(Struct, frozen=True, array_like=True):
    """A type, such as a `List` of `Whole` numbers."""

    kind: str = "Any"
    parts: tuple["Shape", ...] = ()
    """What it holds. For a function, the parameters and then the result."""
    as_tuple: bool = False
    """The reference's sequence is a tuple, and not a list."""


ANY = Shape()


@dataclass(frozen=True)
class Hints:
    """A function's types."""

    parameters: tuple[tuple[str, Shape], ...] = ()
    result: Shape = ANY


@dataclass(frozen=True)
class Signatures:
    """The top level of one file."""

    functions: Mapping[str, Hints] = field(default_factory=dict)
    classes: frozenset[str] = frozenset()
    """Those that are not exceptions."""
    constants: frozenset[str] = frozenset()
    defined: frozenset[str] = frozenset()
    """Every function and class."""


def kinds_by_name(**names: str) -> dict[str, str]:
    """Turns `List="list Sequence"` into a table from each of a language's names to its kind."""
    return {name: kind for kind, spelt in names.items() for name in spelt.split()}
