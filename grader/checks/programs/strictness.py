"""When two texts count as the same, under a check's `exact`, `ignore` and `tolerance`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from grader.core.values.tolerance import is_within
from grader.scheme.checks import ProgramCheck, Tolerance

NUMBER = re.compile(
    r"(?=[-.0-9])"  # This alone makes a long text several times quicker to search.
    r"((?:(?<![\w)])-[$£€]?)?(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}\b)?)"
)
"""A `-` is a sign unless it follows a word or a number, as in `1-10`."""
_GROUPED = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9]|,[0-9])")
_LONGEST_NUMBER = 400
_PLACE = "\0"
"""Stands where a number was."""


class Reduced(NamedTuple):
    """A text without what is ignored."""

    words: str
    numbers: Sequence[str]


class Strictness(Struct, frozen=True):
    exact: bool = False
    ignore: frozenset[str] = frozenset()
    tolerance: Tolerance | None = None
    commas_separate: bool = False
    """Whether `1,234` is always two numbers, as it is in a CSV file."""

    @classmethod
    def of(cls, spec: ProgramCheck) -> Self:
        tolerance, ignore = spec.full_tolerance, set(spec.ignore)
        if "words" in ignore:
            ignore.add("line-breaks")
            tolerance = tolerance or Tolerance()
        if ignore & {"line-breaks", "punctuation"}:
            ignore.add("spacing")
        return cls(spec.exact, frozenset(ignore), tolerance)

    def for_file(self, name: str) -> Self:
        """Keeps the words, commas and rows of a file, which are its data. JSON has no rows."""
        ignorable = {"case", "spacing"}
        if name.lower().endswith(".json"):
            ignorable.add("line-breaks")
        return replace(self, ignore=self.ignore & ignorable, commas_separate=True)

    def same(self, expected: str, printed: str) -> bool:
        if expected == printed or self.exact:
            return expected == printed
        if not self.ignore and not self.tolerance:
            return self._tidied(expected) == self._tidied(printed)
        if self.agree(self.reduced(expected), self.reduced(printed)):
            return True
        if self._may_group(expected, printed):
            wanted = _ungrouped(expected, only_amounts=True)
            if self.agree(self.reduced(wanted), self.reduced(_ungrouped(printed))):
                return True
        # Space decides whether a `-` is a sign, so `Total-2` needs a second look.
        may_be_sign = "spacing" in self.ignore and "-" in expected
        return may_be_sign and self._unspaced(expected) == self._unspaced(printed)

    def holds(self, printed: str, wanted: str, in_words: bool = False) -> bool:
        """Tells whether `wanted` is in the text. 5 is not in 15 or 5.5, nor valid in invalid."""
        if self.exact:
            return wanted in printed
        if not in_words and _has_case(wanted[:1]):
            printed = _without_word_ends(printed, wanted)
        if self._has(printed, wanted):
            return True
        return self._may_group(wanted, printed) and self._has(
            _ungrouped(printed), _ungrouped(wanted, only_amounts=True)
        )

    def _may_group(self, *texts: str) -> bool:
        """Tells whether `1,234.5` may be one number here, as it may where they go by value."""
        return bool(self.tolerance) and not self.commas_separate and any("," in t for t in texts)

    def _has(self, printed: str, wanted: str) -> bool:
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
            marks = (
                character for character in set(words) if unicodedata.category(character)[0] == "P"
            )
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
        wanted, got = (Decimal(re.sub("[$£€]", "", number)) for number in (expected, printed))
        return is_within(wanted, got, self.tolerance.absolute, self.tolerance.relative)


def _has_case(letter: str) -> bool:
    """Tells whether a letter's alphabet has capitals. Others may put no space between words."""
    return letter.islower() or letter.isupper()


def _without_word_ends(text: str, wanted: str) -> str:
    """Spoils `wanted` where it starts inside a word. A capital starts one, as in `ValueError`."""

    def spoilt(match: re.Match[str]) -> str:
        before, first = text[match.start() - 1 : match.start()], match[0][0]
        is_inside = before.isupper() or (before.islower() and first.islower())
        return "\ufffd" if is_inside else match[0]

    return re.sub(re.escape(wanted), spoilt, text, flags=re.IGNORECASE)


def _ungrouped(text: str, only_amounts: bool = False) -> str:
    """Removes commas between thousands. An amount has a currency or decimals, so it is no list."""

    def joined(match: re.Match[str]) -> str:
        start, end = match.span()
        is_amount = text[start - 1 : start] in set("$£€") or re.match(
            r"\.[0-9]", text[end : end + 2]
        )
        return match[0].replace(",", "") if is_amount or not only_amounts else match[0]

    return _GROUPED.sub(joined, text)


def _occurrences(part: str, whole: str) -> Iterator[int]:
    start = whole.find(part)
    while start >= 0:
        yield start
        start = whole.find(part, start + 1)
