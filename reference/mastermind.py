"""Mastermind: scoring a guess, and Knuth's way of cracking any code in five."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import product

Code = list[int]
Pegs = tuple[int, int]

CODES = tuple(product(range(1, 7), repeat=4))
OPENING = (1, 1, 2, 2)


def score(secret: Code, guess: Code) -> Pegs:
    """The black and the white pegs that `guess` earns."""
    return pegs(tuple(secret), tuple(guess))


def pegs(secret: tuple[int, ...], guess: tuple[int, ...]) -> Pegs:
    secret_places, secret_copies = as_sets(secret)
    guess_places, guess_copies = as_sets(guess)
    black = len(secret_places & guess_places)
    return black, len(secret_copies & guess_copies) - black


@cache
def as_sets(code: tuple[int, ...]) -> tuple[set[tuple[int, int]], set[tuple[int, int]]]:
    """Each number with its place, and with which copy it is, so that it can match only once."""
    return set(enumerate(code)), {(n, code[:place].count(n)) for place, n in enumerate(code)}


@cache
def best_guess(possible: tuple[tuple[int, ...], ...]) -> tuple[int, ...]:
    """The guess whose worst answer leaves the fewest secrets; on a tie, one that might win."""
    secrets = [as_sets(secret) for secret in possible]

    def rank(guess: tuple[int, ...]) -> tuple[int, bool]:
        # Black pegs and all pegs tell answers apart as `pegs` does, in half the time.
        places, copies = as_sets(guess)
        answers = Counter([(len(places & p), len(copies & c)) for p, c in secrets])
        return max(answers.values()), guess not in possible

    return min(CODES, key=rank)


def solve(ask: Callable[[Code], Pegs]) -> Code:
    """Asks at most five guesses, the last of which is the secret."""

    def play(guess: tuple[int, ...], possible: tuple[tuple[int, ...], ...]) -> Code:
        answer = ask(list(guess))
        if answer == (4, 0):
            return list(guess)
        left = tuple(secret for secret in possible if pegs(secret, guess) == answer)
        return play(best_guess(left), left)

    return play(OPENING, CODES)
