def score(secret, guess):
    black = 0
    white = 0
    for i in range(len(guess)):
        if guess[i] == secret[i]:
            black = black + 1
        elif guess[i] in secret:
            white = white + 1
    return (black, white)


def solve(ask):
    raise NotImplementedError
