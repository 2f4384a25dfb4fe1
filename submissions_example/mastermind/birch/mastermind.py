import itertools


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


def solve(ask):
    possible = [list(code) for code in itertools.product(range(1, 7), repeat=4)]
    while True:
        guess = possible[0]
        answer = ask(guess)
        if answer == (4, 0):
            return guess
        possible = [code for code in possible if score(code, guess) == answer]
