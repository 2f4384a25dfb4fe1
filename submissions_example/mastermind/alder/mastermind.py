import itertools
from collections import Counter
from functools import cache

CODES = list(itertools.product(range(1, 7), repeat=4))


def score(secret, guess):
    black = 0
    secret_left, guess_left = [], []
    for s, g in zip(secret, guess):
        if s == g:
            black += 1
        else:
            secret_left.append(s)
            guess_left.append(g)
    white = 0
    for g in guess_left:
        if g in secret_left:
            secret_left.remove(g)
            white += 1
    return black, white


@cache
def choose(possible):
    """Minimax. Remembered, because the same positions come up in game after game."""

    def worst(guess):
        return max(Counter(score(code, guess) for code in possible).values())

    return min(CODES, key=lambda guess: (worst(guess), guess not in possible))


def solve(ask):
    possible, guess = CODES, (1, 1, 2, 2)
    while (answer := ask(list(guess))) != (4, 0):
        possible = tuple(code for code in possible if score(code, guess) == answer)
        guess = choose(possible)
    return list(guess)
