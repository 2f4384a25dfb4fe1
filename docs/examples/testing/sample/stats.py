import math


def mean(numbers):
    if len(numbers) == 0:
        raise ValueError("no numbers")
    return sum(numbers) / len(numbers)


def median(numbers):
    Sorted = sorted(numbers)  # noqa: N806
    half = len(Sorted) // 2
    if len(Sorted) % 2 == 0:
        return mean(Sorted[half - 1 : half + 1])
    return Sorted[half]
