import itertools


def tally(code):
    counts = [0] * 6
    for number in code:
        counts[number] += 1
    return counts


def score(secret, guess):
    black = sum(s == g for s, g in zip(secret, guess))
    shared = sum(map(min, tally(secret), tally(guess)))
    return black, shared - black


def solve(ask):
    possible = [list(code) for code in itertools.product(range(1, 7), repeat=4)]
    while True:
        guess = possible[0]
        answer = ask(guess)
        if answer == (4, 0):
            return guess
        possible = [code for code in possible if score(code, guess) == answer]
