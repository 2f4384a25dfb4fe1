import math


def distance(x, y):
    return math.hypot(x, y)


def divisors(n):
    return [d for d in range(1, n + 1) if n % d == 0]


def percent(part, whole):
    if whole == 0:
        raise ValueError("the whole is nothing")
    return 100 * part // whole


def powers(base):
    power = 1
    while True:
        yield power
        power *= base


def shout(text, marks=1):
    return text.upper() + "!" * marks


def smallest(items, count):
    return sorted(items)[:count]


def rotate(items):
    items.append(items.pop(0))
