def score(secret, guess):
    black = 0
    i = 0
    while i < 4:
        if secret[i] == guess[i]:
            black += 1
            i += 1
    return black, len(set(secret) & set(guess)) - black
