def score(secret, guess):
    left, black, white = list(secret), 0, 0
    for s, g in zip(secret, guess, strict=True):
        black += s == g
        white += s != g and g in left
        if g in left:
            left.remove(g)
    return black, white
