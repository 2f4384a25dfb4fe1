def score(secret, guess):
    rest = [(s, g) for s, g in zip(secret, guess, strict=True) if s != g]
    return 4 - len(rest), len({s for s, _ in rest} & {g for _, g in rest})
