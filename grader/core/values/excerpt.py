"""The part of a long value or line that surrounds one point in it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from msgspec import Struct

from grader.core.values.show import Entry, Notation, show
from grader.core.values.text import CONTEXT, CUT, printable, shared_start

_LONGEST_POINT = 60
_LOOKS_PLAIN = "‘’“”–−"  # noqa: RUF001


class Excerpt(Struct, frozen=True, array_like=True):
    """Text in three parts. The middle one is marked, and is empty where something is lacking."""

    before: str
    marked: str
    after: str

    def __str__(self) -> str:
        return self.before + self.marked + self.after

    def inside(self, before: str, after: str) -> "Excerpt":
        return Excerpt(before + self.before, self.marked, self.after + after)


Path = Sequence[int | slice]
"""The position of an item in each collection on the way down, and last perhaps a span of text."""


def excerpt_of(value: Any, path: Path, notation: Notation) -> Excerpt:
    """Writes a value with the part at `path` marked, and what is far from there left out."""
    before, after, notation = notation.wrapping(value)
    if not path:
        excerpt = Excerpt("", _shortened(value, notation, 4 * _LONGEST_POINT), "")
    elif isinstance(path[0], slice):
        excerpt = _in_scalar(value, path[0], notation)
    else:
        excerpt = _in_collection(value, path[0], path[1:], notation)
    return excerpt.inside(before, after)


def differing_spans(first: str, second: str) -> tuple[slice, slice]:
    """Finds what lies between the start and the end that two texts share."""
    start = shared_start(first, second)
    # An accent is shown with the letter that it sits on.
    while start and any(_combines(text[start : start + 1]) for text in (first, second)):
        start -= 1
    shared = shared_start(first[start:][::-1], second[start:][::-1])
    return slice(start, len(first) - shared), slice(start, len(second) - shared)


def excerpts_of_text(first: str, second: str) -> tuple[Excerpt, Excerpt]:
    """Marks where two texts differ."""
    one, other = differing_spans(first, second)
    return _printable(_in_text(first, one)), _printable(_in_text(second, other))


def visible(text: str) -> str:
    """Spells out what cannot be seen, or looks like something else."""

    def spelt(character: str) -> str:
        if character in " \t":
            return "·" if character == " " else "→"
        return f"<U+{ord(character):04X}>" if is_unseen(character) else character

    return "".join(map(spelt, text))


def is_unseen(character: str) -> bool:
    return unicodedata.category(character)[0] in "CZM" or character in _LOOKS_PLAIN


def digits_of(number: int) -> str:
    """Writes a whole number of any length, which `str` refuses to do."""
    return f"{Decimal(number):f}"


def _combines(character: str) -> bool:
    return bool(character) and unicodedata.category(character)[0] == "M"


def _in_text(text: str, span: slice) -> Excerpt:
    start, stop = span.start, min(span.stop, span.start + _LONGEST_POINT)
    end = stop + CONTEXT if stop == span.stop else stop
    before = (CUT if start > CONTEXT else "") + text[max(start - CONTEXT, 0) : start]
    return Excerpt(before, text[start:stop], text[stop:end] + (CUT if end < len(text) else ""))


def _printable(excerpt: Excerpt) -> Excerpt:
    marked = "\n".join(map(_spelt_out, excerpt.marked.split("\n"))).replace("\n", "↵\n")
    return Excerpt(printable(excerpt.before), marked, printable(excerpt.after))


def _spelt_out(marked: str) -> str:
    """Does as `visible`, but leaves alone a single space that is not all of the difference."""
    if not marked.strip():
        return visible(marked)
    return " ".join(map(visible, re.split(r"(?<! ) (?! )", marked)))


def _in_scalar(value: Any, span: slice, notation: Notation) -> Excerpt:
    if isinstance(value, int):
        return _in_text(digits_of(value), span)
    if not isinstance(value, str):
        return _in_text(notation.scalar(value), span)
    quote = notation.quote or ('"' if "'" in value and '"' not in value else "'")

    def escaped(text: str) -> str:
        return "".join(
            "\\" + character if character == quote else repr(character)[1:-1] for character in text
        )

    part = _in_text(value, span)
    marked = _spelt_out(escaped(part.marked))
    return Excerpt(quote + escaped(part.before), marked, escaped(part.after) + quote)


def _in_collection(value: Any, position: int, path: Path, notation: Notation) -> Excerpt:
    if not (brackets := notation.brackets(value)):  # An empty set has none.
        return Excerpt(notation.scalar(value), "", "")
    entries = list(notation.entries(value))
    left = _neighbours(reversed(entries[:position]))[::-1]
    if position >= len(entries):
        return Excerpt(brackets[0] + ", ".join(left), "", brackets[1])
    entry, right = entries[position], _neighbours(entries[position + 1 :])
    before = brackets[0] + "".join(f"{text}, " for text in left) + entry.label
    after = "".join(f", {text}" for text in right) + brackets[1]
    return excerpt_of(entry.value, path, entry.notation).inside(before, after)


def _neighbours(entries: Iterable[Entry]) -> list[str]:
    """Writes as many as there is room for, the nearest first."""
    shown: list[str] = []
    for entry in entries:
        text = entry.label + show(entry.value, 2 * CONTEXT, entry.notation)
        if sum(map(len, shown)) + 2 * len(shown) + len(text) > CONTEXT:
            return [*shown, CUT]
        shown.append(text)
    return shown


def _shortened(value: Any, notation: Notation, width: int) -> str:
    text = show(value, width, notation)
    return text if len(text) <= width else text[:width] + CUT
