"""More inputs like a scheme's examples: the same shape, the same range, the same regularities.

Nothing says which inputs are valid, so this errs towards missing a fault over inventing one.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, permutations
from typing import Any

from grader.authoring.audit.data_variations import one_item_changed, some_rows
from grader.authoring.init.source import is_usable
from grader.core.values.data import Array, Table

Arguments = tuple[Any, ...]
Where = tuple[Hashable, ...]
_COLLECTIONS = (list, tuple, set, frozenset)
_WORD = re.compile(r"\S+")


def vary(
    examples: Sequence[Arguments], also: Mapping[int, Sequence[Any]], count: int
) -> list[Arguments]:
    """Makes arguments like the examples.

    `also` holds further valid values for the arguments at some positions.
    """
    editor = _Editor(examples, also)
    is_alike = likeness_to(examples)
    pool = list(examples)
    seen = set(map(repr, pool))
    for _ in range(count * 5):
        arguments = list(editor.random.choice(pool))
        for _ in range(editor.random.randint(1, 3) if arguments else 0):
            index = editor.random.randrange(len(arguments))
            arguments[index] = editor.edited(arguments[index], (index,))
        new = tuple(arguments)
        if repr(new) not in seen and is_alike(new):
            seen.add(repr(new))
            pool.append(new)
        if len(pool) == len(examples) + count:
            break
    return pool[len(examples) :]


def likeness_to(examples: Sequence[Arguments]) -> Callable[[Arguments], bool]:
    """Makes a test of whether arguments keep what all the examples have in common."""
    facts = [fact for fact in _facts(examples) if all(_holds(fact, each) for each in examples)]
    return lambda arguments: all(_holds(fact, arguments) for fact in facts)


def vary_typing(texts: Sequence[str], count: int) -> list[str]:
    """Varies a program's input, changing a word or number to one like those seen in its place."""
    chooser = random.Random(0)
    rows = [[_token(word) for word in _WORD.findall(text)] for text in texts]
    found: dict[str, None] = {}
    for _ in range(count * 3):
        text = chooser.choice([*texts, *list(found)[-20:]])
        if words := list(_WORD.finditer(text)):
            index = chooser.randrange(len(words))
            word, kind = words[index], type(_token(words[index][0]))
            seen = [row[index] for row in rows if index < len(row) and type(row[index]) is kind]
            new = chooser.choice(seen) if kind is str else _between(seen, chooser)
            found[f"{text[: word.start()]}{new}{text[word.end() :]}"] = None
    return [text for text in found if text not in texts][:count]


def _token(word: str) -> int | float | str:
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d+)?", word):
        return float(word) if "." in word else int(word)
    return word


def _between(seen: Sequence[Any], chooser: random.Random) -> Any:
    """Draws between neighbours, so that one huge example does not crowd out the small ones."""
    ordered = sorted({each for each in seen if is_usable(each)}) or [0.0]
    low, high = chooser.choice(list(pairwise(ordered)) or [(ordered[0], ordered[0])])
    if type(low) is type(high) is int:
        return chooser.choice([low, high, *(chooser.randint(low, high) for _ in range(4))])
    return chooser.choice([low, high, min(max(round(chooser.uniform(low, high), 2), low), high)])


class _Editor:
    def __init__(self, examples: Sequence[Arguments], also: Mapping[int, Sequence[Any]]) -> None:
        self.random = random.Random(0)
        self.seen: dict[Where, list[Any]] = defaultdict(list)
        self.also = also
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
            return _between(
                [each for each in seen if type(each) in (int, type(value))], self.random
            )
        if isinstance(value, str):
            return self._text(value, [each for each in seen if isinstance(each, str)])
        if isinstance(value, dict) and value:
            key = self.random.choice(list(value))
            return value | {key: self.edited(value[key], (*where, "value", key))}
        if isinstance(value, _COLLECTIONS):
            with suppress(TypeError):
                return type(value)(self._items(value, where))
        return self.random.choice(seen)

    def _text(self, text: str, seen: list[str]) -> str:
        """Digits stay digits and letters stay letters, so that a date is still a date."""
        if not text or self.random.random() < 0.3:
            return self.random.choice(seen)
        index = self.random.randrange(len(text))
        old, lengths = text[index], [len(each) for each in seen]
        kind = next((test for test in (str.isdigit, str.isalpha) if test(old)), old.__eq__)
        new = self.random.choice([each for each in "".join(seen) if kind(each)])
        options = [new, new, *([old + new, ""] if kind is str.isalpha else [])]
        changed = text[:index] + self.random.choice(options) + text[index + 1 :]
        return changed if min(lengths) <= len(changed) <= max(lengths) else text

    def _items(self, value: Any, where: Where) -> list[Any]:
        items, inner = _listed(value), (*where, "item")
        lengths = [len(each) for each in [value, *self.seen[where]] if type(each) is type(value)]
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
        elif items and len({type(each) for each in items} - {float}) > 1:
            like = [each for each in self.seen[inner] if type(each) is type(items[index])]
            items[index] = self.random.choice(like or [items[index]])
        elif items:
            items[index] = self.edited(items[index], inner)
        return items


def _listed(collection: Any) -> list[Any]:
    ordered = isinstance(collection, list | tuple)
    return list(collection) if ordered else sorted(collection, key=repr)


def _facts(examples: Sequence[Arguments]) -> Iterator[Callable[[Arguments], bool]]:
    """Lists what may be a precondition, if it is true of every example."""
    for i in range(len(examples[0])):
        yield from _facts_of_one(i, [each[i] for each in examples])
    for i, j in permutations(range(len(examples[0])), 2):
        yield from _facts_of_two(i, j, len(examples) > 1)


def _facts_of_one(i: int, values: list[Any]) -> Iterator[Callable[[Arguments], bool]]:
    yield lambda args: len({len(row) for row in args[i] if isinstance(row, list)}) <= 1
    yield lambda args: all(len(row) == len(args[i]) for row in args[i] if isinstance(row, list))
    if sum(len(each) - 1 for each in values if isinstance(each, list) and each) > 2:
        yield lambda args: all(a <= b for a, b in pairwise(args[i]))
        yield lambda args: all(a < b for a, b in pairwise(args[i]))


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
