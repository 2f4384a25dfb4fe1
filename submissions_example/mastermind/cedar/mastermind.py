import itertools


def score(secret, guess):
    black = white = 0
    unused = []
    for i in range(4):
        if secret[i] == guess[i]:
            black += 1
        else:
            unused.append(secret[i])
    for number in guess:
        if number in unused:
            unused.remove(number)
            white += 1
    return black, white


def solve(ask):
    # Find how many of each number there are, then try their arrangements.
    numbers = []
    for n in range(1, 7):
        numbers += [n] * ask([n, n, n, n])[0]
    for code in itertools.permutations(numbers):
        if ask(list(code)) == (4, 0):
            return list(code)
