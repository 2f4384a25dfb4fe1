def has_repeat(items):
    return len(set(items)) < len(items)
