from .tax import vat


def total(prices):
    return sum(prices) + vat(sum(prices))
