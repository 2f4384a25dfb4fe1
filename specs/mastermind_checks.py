"""Plays codemaker against a submission's `solve`."""

from collections import defaultdict
from itertools import product

import pytest

# Every number in every place, every pattern of repeats, and both ends of the list of codes.
SECRETS = "1111 1122 1246 2345 2663 3111 3632 4154 4442 5216 5565 6123 6464 6543 6655 6666".split()
# Minimax needs a sixth guess for one of these if it opens with 1112, 1121, 1222, 2122, 1123 or
# 1132, and the codemaker who keeps the most secrets does not lead it there.
AWKWARD = "1164 6542 3614 3641".split()
CODES = [list(code) for code in product(range(1, 7), repeat=4)]


def play(submission, reference, secrets, most_guesses):
    """With several secrets in hand, the codemaker gives whichever answer keeps the most."""
    guesses, answers = [], []

    def ask(guess):
        nonlocal secrets
        is_code = isinstance(guess, list | tuple) and list(guess) in CODES
        assert is_code, f"`solve` asked {guess!r}, which is not a list of four numbers from 1 to 6."
        assert len(guesses) < most_guesses, (
            f"`solve` asked more than {most_guesses} guesses. The secret was {secrets[-1]}."
        )
        by_answer = defaultdict(list)
        for secret in secrets:
            by_answer[reference.score(secret, guess)].append(secret)
        answer = max(by_answer, key=lambda pegs: (len(by_answer[pegs]), -pegs[0]))
        secrets = by_answer[answer]
        guesses.append(list(guess))
        answers.append(answer)
        return answer

    returned = submission.solve(ask)
    assert answers[-1:] == [(4, 0)], (
        f"The last guess that `solve` asks must be the secret, which was {secrets[-1]}."
    )
    assert returned == secrets[0], f"`solve` found the secret, {secrets[0]}, but did not return it."


@pytest.mark.parametrize("secret", SECRETS)
def test_cracks_within_ten(submission, reference, secret):
    play(submission, reference, [[int(digit) for digit in secret]], 10)


@pytest.mark.parametrize("secret", ["any", *AWKWARD, *SECRETS[3::4]])
def test_cracks_within_five(submission, reference, secret):
    play(submission, reference, CODES if secret == "any" else [list(map(int, secret))], 5)
