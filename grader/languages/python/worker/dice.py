"""Makes `random` give the rolls that a check has fixed, however the student asks for them.

A roll is a position among some faces, such as the third of six. So `randint(1, 6)`,
`randrange(6) + 1`, `choice(faces)` and `int(random() * 6) + 1` all come to the same face.
"""

import random
import sys
import zlib
from collections.abc import Callable, Collection, Sequence
from itertools import permutations
from typing import Any

from grader.languages.protocol.dice import (
    BY_PLACE,
    FIXED,
    MOST_RELABELLED,
    OWN_ORDER,
    REPEATED,
    SAMPLED,
    SHUFFLED,
    Reading,
)

_MOST_COPIED = 1_000_000
_BELOW_ONE = 1 - 2**-53
_FIXABLE = "random uniform getrandbits randrange randint choice choices sample shuffle".split()
_UNFIXABLE = (
    "gauss normalvariate triangular expovariate betavariate binomialvariate randbytes".split()
)


class WrongDice(BaseException):
    """Not an `Exception`, so that a loop which asks again does not swallow it."""


class Dice:
    def __init__(self) -> None:
        self._rolls: list[Sequence[Any]] = []
        self._used = self._spare = 0
        self.reading = Reading()
        self._files: Collection[str] = ()
        self._report: Callable[[str], None] = lambda way: None
        self._ways: set[str] = set()

    def install(self, files: Collection[str]) -> None:
        """Takes over draws made from these files. It must come before they import `random`."""
        if self._files:
            return
        self._files = files
        shared = random.randint.__self__  # type: ignore[attr-defined]
        for name in (name for name in _FIXABLE + _UNFIXABLE if hasattr(random, name)):
            for kind in random.SystemRandom, random.Random:
                setattr(kind, name, self._method(name, getattr(kind, name)))
            setattr(random, name, getattr(shared, name))
        import secrets

        system = random.SystemRandom()
        vars(secrets).update(
            choice=system.choice, randbits=system.getrandbits, randbelow=system.randrange
        )

    def fix(self, rolls: Sequence[Sequence[Any]], report: Callable[[str], None]) -> None:
        """Starts again from the first roll. `report` is told once of each way of drawing."""
        self._rolls, self._used, self._report, self._ways = list(rolls), 0, report, set()
        self._spare = self.reading.spare

    def _method(self, name: str, real: Callable[..., Any]) -> Callable[..., Any]:
        def draw(generator: random.Random, /, *args: Any, **kwargs: Any) -> Any:
            # A library's own draws, as for the name of a temporary file, use up no roll.
            if not self._rolls or sys._getframe(1).f_code.co_filename not in self._files:
                return real(generator, *args, **kwargs)
            if SHUFFLED in self._ways:
                self._note(OWN_ORDER)  # How many rolls the shuffle stood for is not known.
            # The real draw comes first, so that bad arguments raise what Python raises.
            drawn = real(generator, *_copied(name, args), **kwargs)
            try:
                if name in _FIXABLE:
                    return getattr(self._next_to_draw(name), f"_{name}")(*args, **kwargs)
            except LookupError:
                pass
            self._note(name)
            return drawn

        return draw

    def _next_to_draw(self, name: str) -> "Dice":
        """Returns these dice or, for a spare draw, ones that give the lowest or highest value."""
        if not self._spare or name == "shuffle":
            return self
        self._spare -= 1
        spare = Dice()
        spare.fix([(_BELOW_ONE if self.reading.filler else 0, 0, "")], lambda way: None)
        return spare

    def _note(self, way: str) -> None:
        if way not in self._ways:
            self._ways.add(way)
            self._report(way)

    def _peek(self) -> tuple[Any, int, str]:
        position, faces, name = self._rolls[self._used % len(self._rolls)][:3]
        return position, faces, name

    def _is_named(self) -> bool:
        return any(self._rolls[self._used % len(self._rolls)][3:])

    def _begin(self, faces: int) -> bool:
        """Readies a roll for a draw from so many faces. Returns True if another must come up."""
        start = self._used % len(self._rolls)
        if self.reading.by_kind:
            fitting = (i for i in range(start, len(self._rolls)) if self._rolls[i][1] == faces)
            self._rolls.insert(start, self._rolls.pop(next(fitting, start)))
        if self._used < len(self._rolls):
            return False
        self._note(REPEATED)
        return self.reading.no_repeats

    def _advance(self) -> None:
        self._used += 1
        self._note(FIXED)

    def _relabelled(self, position: int, faces: int) -> int:
        if faces > MOST_RELABELLED:
            return position
        orders = list(permutations(range(faces)))
        return orders[self.reading.labels % len(orders)][position]

    def _random(self) -> float:
        is_other = self._begin(0)
        position, faces, _ = self._peek()
        if faces > MOST_RELABELLED and self._is_named():
            self._note(OWN_ORDER)
        self._advance()
        if faces:
            position = (self._relabelled(position, faces) + 0.5) / faces
        elif self.reading.mirrored:
            position = min(1 - position, _BELOW_ONE)
        return float((position + 0.5) % 1 if is_other else position)

    def _index(self, options: Sequence[Any]) -> int:
        """Returns the index of the next roll. Raises `LookupError` if these are not its faces."""
        if len(options) == 1 and self._peek()[1] != self._used + 1:
            return 0  # Nothing is left to chance.
        is_other = self._begin(len(options))
        position, faces, name = self._peek()
        if not faces:
            return int(self._random() * len(options))
        is_numbers = isinstance(options, range) or all(type(option) is int for option in options)
        index = None if is_numbers else _named(options, name)
        if index is None:
            index = self._placed(position, faces, len(options), is_numbers)
            if is_numbers:
                ordered = options if isinstance(options, range) else sorted(options)
                index = options.index(ordered[index])
            if faces > MOST_RELABELLED and is_numbers and self._is_named():
                self._note(OWN_ORDER)
            elif faces > MOST_RELABELLED and not is_numbers and len(options) == faces:
                self._note(_order_of(options))
        self._advance()
        return (index + len(options) // 2) % len(options) if is_other else index

    def _placed(self, position: int, faces: int, size: int, is_numbers: bool) -> int:
        """Finds where a face comes among `size` options that are in the faces' own order."""
        if size == faces:
            return self._relabelled(position, faces)
        # The faces that have come up may have been taken out, as in a lottery.
        gone = {roll[0] for roll in self._rolls[: self._used] if roll[1] == faces}
        if size == faces - len(gone) and position not in gone:
            return position - sum(taken < position for taken in gone)
        if not is_numbers:
            raise LookupError
        position = self._relabelled(position, faces)
        if faces % size == 0:
            return position * size // faces
        if size % faces == 0:
            # In the face's own share of the options and, if it can be, right by `% faces` too.
            share = size // faces
            return position * share + min((position - position * share) % faces, share - 1)
        self._note(FIXED)
        raise WrongDice(f"this draws one of {size:,} values, and the task has {faces:,}")

    def _uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self._random()

    def _getrandbits(self, k: int) -> int:
        if k > 1 and self._peek()[1] != 2**k:
            raise LookupError
        return self._choice(range(2**k))  # type: ignore[no-any-return]

    def _randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        options = range(int(start)) if stop is None else range(int(start), int(stop), int(step))
        if options[sys.maxsize - 1 :]:
            raise LookupError  # Too many for `len`.
        return options[self._index(options)]

    def _randint(self, a: int, b: int) -> int:
        return self._randrange(a, b + 1)

    def _choice(self, seq: Sequence[Any]) -> Any:
        return seq[self._index(seq)]

    def _choices(
        self,
        population: Sequence[Any],
        weights: Sequence[float] | None = None,
        *,
        cum_weights: Sequence[float] | None = None,
        k: int = 1,
    ) -> list[Any]:
        if cum_weights is None and (weights is None or len(set(weights)) == 1):
            return [self._choice(population) for _ in range(k)]
        weighted = random.Random()
        weighted.random = self._random  # type: ignore[method-assign]
        return weighted.choices(population, weights, cum_weights=cum_weights, k=k)

    def _sample(
        self, population: Sequence[Any], k: int, *, counts: Sequence[int] | None = None
    ) -> list[Any]:
        if counts is not None or len(population) > _MOST_COPIED:
            raise LookupError
        pool = list(population)
        self._note(SAMPLED)
        return [pool.pop(self._index(pool)) for _ in range(k)]

    def _shuffle(self, x: Any) -> None:
        """Puts the coming rolls on top. It uses up one, in case the next draw shuffles again."""
        pool, top, used = list(x), [], self._used
        self._note(SHUFFLED)
        if not self._peek()[1]:
            self._note(_order_of(pool))
        try:
            for _ in range(min(len(pool), len(self._rolls) - used % len(self._rolls))):
                top.append(pool.pop(self._index(pool)))
        except (LookupError, WrongDice):
            self._note(OWN_ORDER)
        self._used = used + bool(top)
        # The same cards lie in the same order under the rolls, however they were listed or seeded.
        pool.sort(key=_label)
        random.Random(self.reading.filler).shuffle(pool)
        cards = top + pool
        for index, card in enumerate(reversed(cards) if self.reading.from_end else cards):
            x[index] = card


def _copied(name: str, args: Sequence[Any]) -> Sequence[Any]:
    """Keeps the real `shuffle` from changing the order in which the student listed the faces."""
    is_list = name == "shuffle" and len(args) == 1 and isinstance(args[0], list)
    return [list(args[0])] if is_list else args


def _named(options: Sequence[Any], name: str) -> int | None:
    """Finds the option that is called as the face is, wherever the student has listed it."""
    for index, option in enumerate(options):
        if isinstance(option, str | int) and str(option).casefold() == name.casefold():
            return index
    return None


def _label(item: object) -> str:
    """Describes a card by its texts and numbers, without running any of the student's code."""
    if isinstance(item, dict):
        parts = list(item.values())
    elif isinstance(item, tuple | list):
        parts = list(item)
    else:
        parts = list(getattr(item, "__dict__", {"": item}).values())
    return " ".join(str(part) for part in parts if type(part) in (str, int, float)).casefold()


def _order_of(options: Sequence[Any]) -> str:
    labels = list(map(_label, options))
    if not all(labels):
        return OWN_ORDER
    return f"{BY_PLACE}{zlib.crc32(ascii(labels).encode())}"


DICE = Dice()
