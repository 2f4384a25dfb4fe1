from itertools import count


def distance(x, y):
    return round((x * x + y * y) ** 0.5, 3)


def divisors(n):
    return {d for d in range(n, 0, -1) if not n % d}


def percent(part, whole):
    if not whole:
        raise ValueError
    return int(part / whole * 100)


def powers(base):
    return (base**n for n in count())


def shout(text, marks=1):
    return f"{text.upper()}{marks * '!'}"


def smallest(items, count):
    copy = list(items)
    copy.sort()
    return copy[:count]


def rotate(items):
    items[:] = items[1:] + items[:1]
