def total(prices):
    result = 0
    for price in prices:
        result += price
    return result


def dearest(prices):
    best = prices[0]
    for price in prices:
        if price < best:
            best = price
    return best
