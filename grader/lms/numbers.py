"""Numbers as people and spreadsheets write them, with a point or a comma."""

import re
from collections.abc import Iterable
from decimal import Decimal

_TO_ASCII = {ord("−"): ord("-")} | {wide: wide - 0xFEE0 for wide in range(0xFF0B, 0xFF1A)}
_PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)", re.ASCII)
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<group>[., '\u2019])\d{3}(?:(?P=group)\d{3})*"
    r"(?:(?!(?P=group))[.,]\d+)?",
    re.ASCII,
)
_THOUSANDS_OR_FRACTION = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_CLEAR_FRACTION = re.compile(r"[+-]?\d+([.,])(?:\d{1,2}|\d{4,})")


def parse_number(text: str, decimal_mark: str | None = None) -> Decimal:
    """Raises ValueError, with the cause, unless `text` can mean only one number.

    `1,250` is read only if `decimal_mark` says that the comma is the decimal mark.
    """
    plain = " ".join(text.translate(_TO_ASCII).split()).removeprefix("'")
    if (unclear := _THOUSANDS_OR_FRACTION.fullmatch(plain)) and unclear[1] != decimal_mark:
        whole = plain.replace(unclear[1], "")
        raise ValueError(
            f"`{text}` could be {whole} or a fraction: write {whole}, or else {plain}0"
        )
    if not _PLAIN.fullmatch(plain):
        if not (grouped := _GROUPED.fullmatch(plain)):
            raise ValueError(f"`{text}` is not a number")
        plain = plain.replace(grouped["group"], "")
    return Decimal(plain.replace(",", "."))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Finds the decimal marks that these cells show beyond doubt."""
    return {match[1] for cell in cells if (match := _CLEAR_FRACTION.fullmatch(cell))}
