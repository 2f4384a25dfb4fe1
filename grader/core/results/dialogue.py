"""A program's screen, or a file that it wrote, with the differences marked."""

from typing import Literal

from msgspec import Struct

Style = Literal["", "typed", "error", "differs"]
Sign = Literal[" ", "+", "-", "@"]


class Span(Struct, frozen=True, array_like=True):
    text: str
    style: Style = ""


class Line(Struct, frozen=True, array_like=True):
    sign: Sign
    """`+` was not expected, `-` was expected and is missing, and `@` stands for lines left out."""
    spans: tuple[Span, ...]


class Dialogue(Struct, frozen=True, omit_defaults=True):
    lines: tuple[Line, ...]
    file: str = ""
    """Empty for the screen."""
