def has_repeat(items):
    return any(items.count(item) > 1 for item in items)
