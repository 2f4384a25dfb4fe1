def total(numbers):
    return sum(numbers[1:])


def counts(numbers):
    return {n: (n, numbers[1:].count(n)) for n in numbers}
