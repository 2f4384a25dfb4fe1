def score(secret, guess):
    pairs = list(zip(secret, guess, strict=True))
    return sum(s == g for s, g in pairs), sum(s != g and g in secret for s, g in pairs)
