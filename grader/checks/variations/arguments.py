"""More arguments like a scheme's examples: the same shape, the same range, the same regularities.

Nothing says which inputs are valid, so this errs towards missing a fault over inventing one.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, permutations
from typing import Any

from grader.checks.variations.tables import one_item_changed, some_rows
from grader.core.values.data import Array, Table

Arguments = tuple[Any, ...]
Where = tuple[Hashable, ...]
_COLLECTIONS = (list, tuple, set, frozenset)
_LARGEST = 1e300
"""Numbers past this, and NaN, cannot be drawn between."""


def vary(
    examples: Sequence[Arguments],
    also: Mapping[int, Sequence[Any]],
    count: int,
    cautious: bool = False,
) -> list[Arguments]:
    """Makes arguments like the examples.

    `also` holds further valid values for the arguments at some positions. With `cautious`, strings
    are only ever those seen, and collections that never repeat an item stay so. That suits the
    search for a fix, where nobody is shown the input to judge whether it is valid.
    """
    varier = _Varier(examples, also, cautious)
    is_alike = likeness_to(examples, cautious)
    pool = list(examples)
    seen = set(map(repr, pool))
    for _ in range(count * 5):
        arguments = list(varier.random.choice(pool))
        for _ in range(varier.random.randint(1, 3) if arguments else 0):
            index = varier.random.randrange(len(arguments))
            arguments[index] = varier.edited(arguments[index], (index,))
        new = tuple(arguments)
        if repr(new) not in seen and is_alike(new):
            seen.add(repr(new))
            pool.append(new)
        if len(pool) == len(examples) + count:
            break
    return pool[len(examples) :]


def likeness_to(
    examples: Sequence[Arguments], cautious: bool = False
) -> Callable[[Arguments], bool]:
    """Makes a test of whether arguments keep what all the examples have in common."""
    possible = _facts(examples, cautious)
    facts = [fact for fact in possible if all(_holds(fact, example) for example in examples)]
    return lambda arguments: all(_holds(fact, arguments) for fact in facts)


def number_between(seen: Sequence[Any], chooser: random.Random) -> Any:
    """Draws between neighbours, so that one huge example does not crowd out the small ones."""
    ordered = sorted({number for number in seen if abs(number) < _LARGEST}) or [0.0]
    low, high = chooser.choice(list(pairwise(ordered)) or [(ordered[0], ordered[0])])
    if type(low) is type(high) is int:
        return chooser.choice([low, high, *(chooser.randint(low, high) for _ in range(4))])
    return chooser.choice([low, high, min(max(round(chooser.uniform(low, high), 2), low), high)])


class _Varier:
    def __init__(
        self, examples: Sequence[Arguments], also: Mapping[int, Sequence[Any]], cautious: bool
    ) -> None:
        self.random = random.Random(0)
        self.seen: dict[Where, list[Any]] = defaultdict(list)
        self.also, self.cautious = also, cautious
        for example in examples:
            for index, value in enumerate(example):
                self._note(value, (index,))

    def _note(self, value: Any, where: Where) -> None:
        self.seen[where].append(value)
        if isinstance(value, dict):
            for key, item in value.items():
                self._note(key, (*where, "key"))
                self._note(item, (*where, "value", key))
        elif isinstance(value, _COLLECTIONS):
            for index, item in enumerate(_listed(value)):
                self._note(item, (*where, "item"))
                if isinstance(value, tuple):
                    self.seen[*where, "field", index].append(item)

    def edited(self, value: Any, where: Where) -> Any:
        seen = [value, *self.seen[where]]
        if len(where) == 1 and isinstance(where[0], int):
            seen += self.also.get(where[0], ())
        if self.random.random() < 0.1:
            return self.random.choice(self.seen[where] or seen)
        if isinstance(value, Table):
            return some_rows(value, self.random)
        if isinstance(value, Array):
            return one_item_changed(value, self.random)
        if isinstance(value, bool):
            return not value
        if isinstance(value, int | float):
            return number_between(
                [other for other in seen if type(other) in (int, type(value))], self.random
            )
        if isinstance(value, str):
            return self._text(value, [other for other in seen if isinstance(other, str)])
        if isinstance(value, dict) and value:
            key = self.random.choice(list(value))
            return value | {key: self.edited(value[key], (*where, "value", key))}
        if isinstance(value, _COLLECTIONS):
            with suppress(TypeError):
                return type(value)(self._items(value, where))
        return self.random.choice(seen)

    def _text(self, text: str, seen: list[str]) -> str:
        """Digits stay digits and letters stay letters, so that a date is still a date."""
        if not text or self.cautious or self.random.random() < 0.3:
            return self.random.choice(seen)
        index = self.random.randrange(len(text))
        old, lengths = text[index], [len(example) for example in seen]
        kind = next((test for test in (str.isdigit, str.isalpha) if test(old)), old.__eq__)
        new = self.random.choice([character for character in "".join(seen) if kind(character)])
        options = [new, new, *([old + new, ""] if kind is str.isalpha else [])]
        changed = text[:index] + self.random.choice(options) + text[index + 1 :]
        return changed if min(lengths) <= len(changed) <= max(lengths) else text

    def _items(self, value: Any, where: Where) -> list[Any]:
        items, inner = _listed(value), (*where, "item")
        lengths = [len(other) for other in [value, *self.seen[where]] if type(other) is type(value)]
        index = self.random.randrange(len(items) or 1)
        if isinstance(value, tuple) and items and min(lengths) == max(lengths) <= 3:
            place = (*where, "field", index)
            self.seen[*place, "item"] = self.seen[*inner, "item"]
            items[index] = self.edited(items[index], place)
            return items
        action = self.random.random()
        if action < 0.2 and len(items) < max(lengths) and self.seen[inner]:
            items.insert(index, self.random.choice(self.seen[inner]))
        elif action < 0.4 and len(items) > min(lengths):
            del items[index]
        elif items and len({type(item) for item in items} - {float}) > 1:
            like = [item for item in self.seen[inner] if type(item) is type(items[index])]
            items[index] = self.random.choice(like or [items[index]])
        elif items:
            items[index] = self.edited(items[index], inner)
        return items


def _listed(collection: Any) -> list[Any]:
    ordered = isinstance(collection, list | tuple)
    return list(collection) if ordered else sorted(collection, key=repr)


def _facts(examples: Sequence[Arguments], cautious: bool) -> Iterator[Callable[[Arguments], bool]]:
    """Lists what may be a precondition, if it is true of every example."""
    for i in range(len(examples[0])):
        yield from _facts_of_one(i, [example[i] for example in examples], cautious)
    for i, j in permutations(range(len(examples[0])), 2):
        yield from _facts_of_two(i, j, len(examples) > 1)


def _facts_of_one(
    i: int, values: list[Any], cautious: bool
) -> Iterator[Callable[[Arguments], bool]]:
    yield lambda args: len({len(row) for row in args[i] if isinstance(row, list)}) <= 1
    yield lambda args: all(len(row) == len(args[i]) for row in args[i] if isinstance(row, list))
    # A short tuple is more often a record than a sequence, and a few items are in order by luck.
    lists = [v for v in values if isinstance(v, list) or (isinstance(v, tuple) and len(v) > 3)]
    if cautious or sum(len(items) - 1 for items in lists if items) > 2:
        yield lambda args: all(a <= b for a, b in pairwise(args[i]))
        yield lambda args: all(a < b for a, b in pairwise(args[i]))
        yield lambda args: all(a >= b for a, b in pairwise(args[i]))
    if cautious:
        yield lambda args: len(set(args[i])) == len(args[i])


def _facts_of_two(i: int, j: int, several: bool) -> Iterator[Callable[[Arguments], bool]]:
    yield lambda args: len(args[i]) == len(args[j])
    yield lambda args: args[i] < len(args[j])
    yield lambda args: args[i] <= len(args[j])
    if several:
        yield lambda args: args[j] - args[i] >= 0


def _holds(fact: Callable[[Arguments], bool], arguments: Arguments) -> bool:
    try:
        return fact(arguments)
    except (TypeError, OverflowError):
        return False
