"""Where two values first differ, by the rule that they were compared with."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from grader.core.values.compare import Comparison
from grader.core.values.excerpt import (
    Excerpt,
    Path,
    differing_spans,
    digits_of,
    excerpt_of,
    excerpts_of_text,
    is_unseen,
)
from grader.core.values.show import PYTHON, Notation, in_order, show
from grader.core.values.text import CUT, plural, printable, shared_start

_AT_A_GLANCE = 24
"""Values no longer than this need no sentence to say where they differ."""
_LONG_NUMBER = 10**9
_MOST_PAIRINGS = 100_000
_SEQUENCES, _SETS = (list, tuple), (set, frozenset)


class Difference(Struct, frozen=True, omit_defaults=True):
    """Two values, each with the point at which they differ marked."""

    first: Excerpt
    second: Excerpt
    note: str = ""
    """Says in words where that is, unless it is plain to see."""


@dataclass(frozen=True)
class _Point:
    first: Path = ()
    second: Path = ()
    steps: tuple[str, ...] = ()
    """The indexes and keys on the way down."""
    remark: str = ""
    is_subtle: bool = False

    def within(self, first: int, second: int, step: str) -> "_Point":
        paths = (first, *self.first), (second, *self.second)
        return _Point(*paths, (step, *self.steps), self.remark, self.is_subtle)


def difference_of(
    first: Any,
    second: Any,
    comparison: Comparison,
    notation: Notation = PYTHON,
    names: tuple[str, str] = ("the expected one", "yours"),
) -> Difference | None:
    """Finds the first difference, or None if the two are unlike as wholes."""
    point = _Search(comparison, notation, names).point(first, second, comparison.any_order)
    if not point.first and not point.second:
        return None
    one, other = (
        excerpt_of(first, point.first, notation),
        excerpt_of(second, point.second, notation),
    )
    is_short = all(len(text) <= _AT_A_GLANCE and CUT not in text for text in (str(one), str(other)))
    if is_short and not point.is_subtle:
        return Difference(one, other)
    where = f"They first differ at {', then '.join(point.steps)}." if point.steps else ""
    return Difference(one, other, printable(f"{where} {point.remark}".strip(), 500))


def difference_in_text(first: str, second: str) -> Difference | None:
    """Marks where two values differ, of which only the text is known."""
    if first == second:
        return None
    one, other = differing_spans(first, second)
    remark = _unlike_characters(first[one], second[other])
    if not remark and len(first) - len(first[one]) < 2:
        return None
    return Difference(*excerpts_of_text(first, second), remark)


class _Search:
    def __init__(self, comparison: Comparison, notation: Notation, names: tuple[str, str]) -> None:
        self._matches = replace(comparison, any_order=False).matches
        self._is_strict, self._notation, self._names = comparison.strict_types, notation, names

    def point(self, first: Any, second: Any, any_order: bool = False) -> _Point:
        def both(*kinds: type) -> bool:
            return isinstance(first, kinds) and isinstance(second, kinds)

        if self._is_strict and type(first) is not type(second):
            return _Point()
        if both(*_SETS) or (any_order and both(*_SEQUENCES, *_SETS)):
            return self._among(list(in_order(first)), list(in_order(second)))
        if both(*_SEQUENCES):
            return self._in_sequence(first, second)
        if both(dict):
            return self._in_dictionary(first, second)
        if both(str):
            return _in_string(first, second)
        if both(int) and min(abs(first), abs(second)) >= _LONG_NUMBER:
            return _in_number(first, second, self._names)
        if both(bytes, bytearray) or both(Decimal) or both(Fraction):
            texts = self._notation.scalar(first), self._notation.scalar(second)
            if shared_start(*texts) > _AT_A_GLANCE:
                one, other = differing_spans(*texts)
                return _Point([one], [other])
        return _Point()

    def _in_sequence(self, first: Sequence[Any], second: Sequence[Any]) -> _Point:
        pairs = enumerate(zip(first, second, strict=False))
        index = next((i for i, pair in pairs if not self._matches(*pair)), None)
        if index is not None:
            is_a_point = all(map(_is_coordinates, (first[index], second[index])))
            point = _Point() if is_a_point else self.point(first[index], second[index])
        elif len(first) != len(second):
            index, point = min(len(first), len(second)), _Point()
        else:
            return _Point()
        if len(first) != len(second) and not point.remark:
            sizes = f"{plural(len(first), 'item')}, and {self._names[1]} has {len(second)}"
            remark = f"{self._names[0].capitalize()} has {sizes}."
            point = _Point(point.first, point.second, point.steps, remark)
        return point.within(index, index, f"index {index}")

    def _in_dictionary(self, first: dict[Any, Any], second: dict[Any, Any]) -> _Point:
        if first.keys() != second.keys():
            return self._among(list(first), list(second), "key")
        for index, (key, value) in enumerate(first.items()):
            if not self._matches(value, second[key]):
                step = f"the key `{self._brief(key)}`"
                return self.point(value, second[key]).within(index, list(second).index(key), step)
        return _Point()

    def _among(self, first: list[Any], second: list[Any], noun: str = "item") -> _Point:
        """Finds what is in one collection and not in the other, where order does not count."""
        unpaired = self._unpaired(first, second)
        if not unpaired or not any(unpaired):
            return _Point()
        if noun == "item" and all(unpaired):
            i, j = unpaired[0][0], unpaired[1][0]
            # Long items that start alike would read the same, so they are looked into.
            if self._brief(first[i]) == self._brief(second[j]):
                return self.point(first[i], second[j]).within(i, j, "the marked item")
        remarks = []
        sides = zip((first, second), (second, first), unpaired, self._names, strict=True)
        for items, others, lone, name in sides:
            if lone:
                more = f", and {len(lone) - 1} more" if len(lone) > 1 else ""
                brief = self._brief(items[lone[0]])
                is_repeat = any(self._matches(items[lone[0]], other) for other in others)
                what = f"a further `{brief}`" if is_repeat else f"the {noun} `{brief}`"
                remarks.append(f"Only {name} has {what}{more}.")
        positions = [
            lone[0] if lone else len(items)
            for items, lone in zip((first, second), unpaired, strict=True)
        ]
        return _Point(positions[:1], positions[1:], (), " ".join(remarks), is_subtle=True)

    def _unpaired(self, first: list[Any], second: list[Any]) -> tuple[list[int], list[int]] | None:
        """Lists the positions in each that have no partner, or None if that would take long."""
        by_text: dict[str, list[int]] = {}
        for index, item in reversed(list(enumerate(second))):
            by_text.setdefault(show(item), []).append(index)
        left = []
        for index, item in enumerate(first):
            alike = by_text.get(show(item))
            if alike and self._matches(item, second[alike[-1]]):
                alike.pop()
            else:
                left.append(index)
        right = sorted(index for alike in by_text.values() for index in alike)
        if len(left) * len(right) > _MOST_PAIRINGS:
            return None
        lone = []
        for index in left:
            partner = next((i for i in right if self._matches(first[index], second[i])), None)
            if partner is None:
                lone.append(index)
            else:
                right.remove(partner)
        return lone, right

    def _brief(self, value: Any) -> str:
        return show(value, 60, self._notation.of_argument(-1)).replace("`", "'")


def _is_coordinates(value: Any) -> bool:
    """Returns True for a pair or triple of small numbers, which a reader takes as one item."""
    is_short = isinstance(value, tuple) and len(value) <= 3
    return is_short and all(type(part) is int and abs(part) < 1000 for part in value)


def _in_string(first: str, second: str) -> _Point:
    one, other = differing_spans(first, second)
    remark = _unlike_characters(first[one], second[other])
    shares_nothing = first[one] == first and second[other] == second
    if shares_nothing and not remark:
        return _Point()
    return _Point([one], [other], (f"index {one.start} of the string",), remark, bool(remark))


def _in_number(first: int, second: int, names: tuple[str, str]) -> _Point:
    texts = digits_of(first), digits_of(second)
    one, other = differing_spans(*texts)
    if len(texts[0]) != len(texts[1]):
        sizes = [len(text.lstrip("-")) for text in texts]
        if min(sizes) <= _AT_A_GLANCE:
            return _Point()
        remark = f"{names[0].capitalize()} has {sizes[0]} digits, and {names[1]} has {sizes[1]}."
        return _Point([one], [other], (), remark if sizes[0] != sizes[1] else "")
    digit = one.start if first < 0 else one.start + 1
    return _Point([one], [other], (f"digit {digit} of {len(texts[0].lstrip('-'))}",))


def _unlike_characters(first: str, second: str) -> str:
    """Names the first characters that differ, if a reader might not tell them apart."""
    start = 1 if first[:1] == second[:1] else 0
    pair = first[start : start + 1], second[start : start + 1]
    if all(
        character.isascii() and (not character or not is_unseen(character)) for character in pair
    ):
        return ""
    one, other = map(_name_of, pair)
    if not all(pair):
        return f"One has {one or other} there, and the other does not."
    return f"One has {one} there, and the other has {other}."


def _name_of(character: str) -> str:
    plain = {"": "", " ": "a space", "\t": "a tab", "\n": "a line break", "\r": "a carriage return"}
    if character in plain:
        return plain[character]
    if character.isascii() and character.isprintable() and character != "`":
        return f"`{character}`"
    return f"U+{ord(character):04X} ({unicodedata.name(character, 'unnamed').lower()})"
