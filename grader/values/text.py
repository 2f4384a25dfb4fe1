"""Text from anywhere, made safe to show."""

import re

# Controls, marks that reorder text, lone surrogates, and what XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str, limit: int | None = None) -> str:
    """Returns text that cannot steer a terminal or break a file; newlines and tabs are kept."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + " ..."
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def as_text(cell: str) -> str:
    """Stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def plural(count: object, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
