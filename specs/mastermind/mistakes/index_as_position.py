def score(secret, guess):
    found = [n for n in guess if n in secret]
    black = sum(secret.index(n) == guess.index(n) for n in found)
    return black, len(found) - black
