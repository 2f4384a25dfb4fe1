def score(secret, guess):
    unmatched = [s for s, g in zip(secret, guess, strict=True) if s != g]
    white = sum(min(unmatched.count(n), guess.count(n)) for n in set(guess))
    return 4 - len(unmatched), white
