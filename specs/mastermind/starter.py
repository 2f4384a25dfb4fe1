"""Mastermind. A code is a list of four numbers from 1 to 6, such as [1, 2, 4, 6]."""


def score(secret, guess):
    """Return (black, white): the pegs that the guess earns against the secret."""
    raise NotImplementedError


def solve(ask):
    """Find the secret and return it. ask(guess) gives (black, white) for a guess."""
    raise NotImplementedError
