def distance(x, y):
    return round((x * x + y * y) ** 0.5, 1)


def divisors(n):
    return [d for d in range(1, n) if n % d == 0]


def percent(part, whole):
    return 100 * part // whole


def powers(base):
    while True:
        yield base
        base *= base


def shout(text, times=1):
    return text.upper() + "!" * times


def smallest(items, count):
    items.sort()
    return items[:count]


def rotate(items):
    items = items[1:] + items[:1]
