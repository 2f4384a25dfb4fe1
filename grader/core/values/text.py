"""Text from anywhere, made safe to show."""

import re
from collections.abc import Sequence

CUT = "…"
CONTEXT = 30
"""How many characters are kept on each side of a difference."""
_MOST_NAMED = 10

# Controls, marks that reorder text, lone surrogates, and what XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str, limit: int | None = None) -> str:
    """Returns text that cannot steer a terminal or break a file; newlines and tabs are kept."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + " ..."
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shared_start(first: str, second: str) -> int:
    """Counts the characters with which both begin."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def cut_alike(texts: Sequence[str], width: int) -> list[str]:
    """Shortens texts to about `width` characters, keeping the point at which they first differ."""
    shared = shared_start(*texts) if len(texts) == 2 else 0
    is_long = any(len(text) > width for text in texts)
    start = shared - CONTEXT if is_long and shared > max(width // 2, CONTEXT) else 0
    opening, end = CUT if start else "", start + width
    return [opening + text[start:end] + (CUT if len(text) > end else "") for text in texts]


def as_text(cell: str) -> str:
    """Stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def plural(count: object, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def some_of(names: Sequence[str]) -> str:
    """Lists the first few, and counts the rest."""
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
