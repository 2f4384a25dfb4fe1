"""Makes `random` give the rolls that a check has fixed, however the student asks for them.

A roll is a position among some faces, such as the third of six. So `randint(1, 6)`,
`randrange(6) + 1`, `choice(faces)` and `int(random() * 6) + 1` all come to the same face.
"""

import random
import sys
from collections.abc import Callable, Collection, Sequence
from itertools import permutations
from typing import Any

FIXED, SHUFFLED = "fixed", "shuffle"
"""Two ways of drawing. Any other that is reported is the name of one that could not be fixed."""
MOST_RELABELLED = 3
"""Up to this many faces, which number stands for which is the student's own choice."""
_MOST_COPIED = 1_000_000
_FIXABLE = "random uniform getrandbits randrange randint choice choices sample shuffle".split()
_UNFIXABLE = (
    "gauss normalvariate triangular expovariate betavariate binomialvariate randbytes".split()
)


class WrongDice(BaseException):
    """Not an `Exception`, so that a loop which asks again does not swallow it."""


class Dice:
    def __init__(self) -> None:
        self._rolls: Sequence[Sequence[Any]] = ()
        self._used = 0
        self.variant = 0, False
        """Which numbering of a few faces is used, and whether a shuffle is dealt from its end."""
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
        self._rolls, self._used, self._report, self._ways = rolls, 0, report, set()

    def _method(self, name: str, real: Callable[..., Any]) -> Callable[..., Any]:
        def draw(generator: random.Random, /, *args: Any, **kwargs: Any) -> Any:
            # A library's own draws, as for the name of a temporary file, use up no roll.
            if not self._rolls or sys._getframe(1).f_code.co_filename not in self._files:
                return real(generator, *args, **kwargs)
            if name == "shuffle":
                return self._shuffle(lambda items: real(generator, items), *args, **kwargs)
            # The real draw comes first, so that bad arguments raise what Python raises.
            drawn = real(generator, *args, **kwargs)
            try:
                if name in _FIXABLE:
                    return getattr(self, f"_{name}")(*args, **kwargs)
            except LookupError:
                pass
            self._note(name)
            return drawn

        return draw

    def _note(self, way: str) -> None:
        if way not in self._ways:
            self._ways.add(way)
            self._report(way)

    def _peek(self) -> tuple[Any, int, str]:
        position, faces, name = self._rolls[self._used % len(self._rolls)]
        return position, faces, name

    def _advance(self) -> None:
        self._used += 1
        self._note(FIXED)

    def _relabelled(self, position: int, faces: int) -> int:
        if faces > MOST_RELABELLED:
            return position
        orders = list(permutations(range(faces)))
        return orders[self.variant[0] % len(orders)][position]

    def _random(self) -> float:
        position, faces, _ = self._peek()
        self._advance()
        return (self._relabelled(position, faces) + 0.5) / faces if faces else float(position)

    def _index(self, options: Sequence[Any]) -> int:
        """Returns the index of the next roll. Raises `LookupError` if these are not its faces."""
        if len(options) == 1 and self._peek()[1] != self._used + 1:
            return 0  # Nothing is left to chance.
        position, faces, name = self._peek()
        if not faces:
            return int(self._random() * len(options))
        index = _named(options, name)
        if index is None:
            is_numbers = isinstance(options, range) or all(type(each) is int for each in options)
            index = self._placed(position, faces, len(options), is_numbers)
            if is_numbers:
                ordered = options if isinstance(options, range) else sorted(options)
                index = options.index(ordered[index])
        self._advance()
        return index

    def _placed(self, position: int, faces: int, size: int, is_numbers: bool) -> int:
        """Finds where a face comes among `size` options that are in the faces' own order."""
        if size == faces:
            return self._relabelled(position, faces)
        # The faces that have come up may have been taken out, as in a lottery.
        gone = {roll[0] for roll in self._rolls[: self._used] if roll[1] == faces}
        if size == faces - len(gone) and position not in gone:
            return position - sum(each < position for each in gone)
        if not is_numbers:
            raise LookupError
        position = self._relabelled(position, faces)
        if faces % size == 0:
            return position * size // faces
        if size % faces == 0:
            # In the face's own share of the options and, if it can be, right by `% faces` too.
            share = size // faces
            return position * share + min((position - position * share) % faces, share - 1)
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
        return [pool.pop(self._index(pool)) for _ in range(k)]

    def _shuffle(self, really_shuffle: Callable[[Any], None], x: Any) -> None:
        """Puts the coming rolls on top. It uses up one, in case the next draw shuffles again."""
        pool, top, used = list(x), [], self._used
        really_shuffle(x)
        self._note(SHUFFLED)
        try:
            for _ in range(min(len(pool), len(self._rolls) - used % len(self._rolls))):
                top.append(pool.pop(self._index(pool)))
        except (LookupError, WrongDice):
            pass
        self._used = used + bool(top)
        really_shuffle(pool)
        x[:] = (top + pool)[::-1] if self.variant[1] else top + pool


def _named(options: Sequence[Any], name: str) -> int | None:
    """Finds the option that is called as the face is, wherever the student has listed it."""
    if name and not isinstance(options, range):
        for index, option in enumerate(options):
            if isinstance(option, str) and option.casefold() == name.casefold():
                return index
    return None


DICE = Dice()
