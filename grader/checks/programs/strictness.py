"""When two texts count as the same, under a check's `exact`, `ignore` and `tolerance`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple, Self

from grader.scheme.model import Check, Tolerance
from grader.values.tolerance import is_within

NUMBER = re.compile(
    r"(?=[-.0-9])"  # This alone makes a long text several times quicker to search.
    r"((?:(?<![\w)])-[$£€]?)?(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}\b)?)"
)
"""A `-` is a sign unless it follows a word or a number, as in `1-10`."""
_LONGEST_NUMBER = 400
_PLACE = "\0"
"""Stands where a number was."""


class Reduced(NamedTuple):
    """A text without what is ignored."""

    words: str
    numbers: Sequence[str]


@dataclass(frozen=True)
class Strictness:
    exact: bool = False
    ignore: frozenset[str] = frozenset()
    tolerance: Tolerance | None = None

    @classmethod
    def of(cls, spec: Check) -> Self:
        tolerance = spec.tolerance
        if isinstance(tolerance, float | int):
            tolerance = Tolerance(absolute=tolerance)
        ignore = set(spec.ignore)
        if "words" in ignore:
            ignore.add("line-breaks")
            tolerance = tolerance or Tolerance()
        if ignore & {"line-breaks", "punctuation"}:
            ignore.add("spacing")
        return cls(spec.exact, frozenset(ignore), tolerance)

    def for_files(self) -> Self:
        """Keeps the words, commas and rows of a file, which are its data."""
        return replace(self, ignore=self.ignore & {"case", "spacing"})

    def same(self, expected: str, printed: str) -> bool:
        if expected == printed or self.exact:
            return expected == printed
        if self.agree(self.reduced(expected), self.reduced(printed)):
            return True
        # Space decides whether a `-` is a sign, so `Total-2` needs a second look.
        may_be_sign = "spacing" in self.ignore and "-" in expected
        return may_be_sign and self._unspaced(expected) == self._unspaced(printed)

    def holds(self, printed: str, wanted: str) -> bool:
        """Tells whether `wanted` is somewhere in the text. 5 is not in 15, nor in 5.5."""
        if self.exact:
            return wanted in printed
        keeping_words = replace(self, ignore=self.ignore - {"words"})
        whole, part = keeping_words.reduced(printed), keeping_words.reduced(wanted)
        first = counted = 0
        for start in _occurrences(part.words, whole.words):
            first, counted = first + whole.words.count(_PLACE, counted, start), start
            if self._same_numbers(part.numbers, whole.numbers[first : first + len(part.numbers)]):
                return True
        return False

    def agree(self, expected: Reduced, printed: Reduced) -> bool:
        return expected.words == printed.words and self._same_numbers(
            expected.numbers, printed.numbers
        )

    def reduced(self, text: str) -> Reduced:
        if self.exact:
            return Reduced(text, ())
        parts = NUMBER.split(text.replace(_PLACE, "\ufffd"))
        words, numbers = _PLACE.join(parts[::2]), parts[1::2]
        if "words" in self.ignore:
            return Reduced(_PLACE * len(numbers), numbers)
        if "punctuation" in self.ignore:
            marks = (each for each in set(words) if unicodedata.category(each)[0] == "P")
            words = words.translate(dict.fromkeys(map(ord, marks)))
        return Reduced(self._tidied(words), numbers)

    def _tidied(self, text: str) -> str:
        if "case" in self.ignore:
            text = text.casefold()
        if "line-breaks" in self.ignore:
            return "".join(text.split())
        if "spacing" in self.ignore:
            return "\n".join(filter(None, ("".join(line.split()) for line in text.split("\n"))))
        return "\n".join(line.rstrip(" \t\r") for line in text.rstrip(" \t\r\n").split("\n"))

    def _unspaced(self, text: str) -> str:
        """Removes the space, apart from any that keeps two numbers apart."""
        return self._tidied(re.sub(r"(?<=[0-9])\s+(?=[-.0-9])|(?<=[0-9]\.)\s+", _PLACE, text))

    def _same_numbers(self, expected: Sequence[str], printed: Sequence[str]) -> bool:
        return expected == printed or all(map(self._same_number, expected, printed))

    def _same_number(self, expected: str, printed: str) -> bool:
        if expected == printed or not self.tolerance:
            return expected == printed
        if max(len(expected), len(printed)) > _LONGEST_NUMBER:
            return False
        wanted, got = (Decimal(re.sub("[$£€]", "", each)) for each in (expected, printed))
        return is_within(wanted, got, self.tolerance.absolute, self.tolerance.relative)


def _occurrences(part: str, whole: str) -> Iterator[int]:
    start = whole.find(part)
    while start >= 0:
        yield start
        start = whole.find(part, start + 1)
