def has_repeat(items):
    ordered = sorted(items)
    return any(a == b for a, b in zip(ordered, ordered[1:]))
