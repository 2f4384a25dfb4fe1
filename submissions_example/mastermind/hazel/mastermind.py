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
    print(black, white)
