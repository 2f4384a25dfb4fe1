"""What markers say in `grader review`, as it reaches a student."""

from decimal import Decimal

from msgspec import Struct


class AppliedItem(Struct, frozen=True, omit_defaults=True):
    """A rubric item that a submission has."""

    criterion: str
    title: str
    marks: Decimal | None = None
    """None if a mark was typed in place of the items' sum."""


class PlacedComment(Struct, frozen=True, omit_defaults=True):
    """A comment on a check, or on lines of code."""

    text: str
    check: str = ""
    file: str = ""
    lines: tuple[int, int] | None = None
    """The first and the last. None if the work has changed, and they are no longer in it."""
    earlier_lines: tuple[int, int] | None = None
    """Where it was written, if the file has changed since."""
    quote: str = ""
    """The code that it was written on, if that is no longer there."""
