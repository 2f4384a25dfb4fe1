def total(prices):
    return sum(prices)


def dearest(prices):
    return max(prices)
