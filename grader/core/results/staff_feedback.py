"""What markers say in `grader review`, as it reaches a student."""

from decimal import Decimal

from msgspec import Struct


class AppliedItem(Struct, frozen=True, omit_defaults=True):
    """A rubric item that a submission has."""

    criterion: str
    title: str
    marks: Decimal | None = None
    """None if a mark was typed in place of the items' sum."""


class Spot(Struct, frozen=True, omit_defaults=True):
    """A part of a file as it was handed in. With no field set, the whole file."""

    cell: int = 0
    lines: tuple[int, int] | None = None
    """The first and the last, counted within the cell if there is one."""
    figure: int = 0
    """From 1: a figure of the cell or, with no cell, a page of a PDF."""

    @property
    def label(self) -> str:
        parts = [f"cell {self.cell}"] if self.cell else []
        if self.lines:
            first, last = self.lines
            parts.append(f"line {first}" if first == last else f"lines {first} to {last}")
        if self.figure:
            parts.append(f"{'figure' if self.cell else 'page'} {self.figure}")
        return ", ".join(parts) or "the whole file"


class PlacedComment(Struct, frozen=True, omit_defaults=True):
    """A comment on a check, on lines of the result's `sources`, or on a spot in any other file."""

    text: str
    check: str = ""
    file: str = ""
    lines: tuple[int, int] | None = None
    """The first and the last. None if the work has changed, and they are no longer in it."""
    earlier_lines: tuple[int, int] | None = None
    """Where it was written, if the file has changed since."""
    quote: str = ""
    """The code that it was written on, if that is no longer there."""
    spot: Spot | None = None
    earlier_spot: Spot | None = None
    """These two are what `lines` and `earlier_lines` are, for a file as it was handed in."""

    @property
    def has_place(self) -> bool:
        return bool(self.lines or self.spot)

    @property
    def is_on_earlier_version(self) -> bool:
        return bool(self.earlier_lines or self.earlier_spot)
