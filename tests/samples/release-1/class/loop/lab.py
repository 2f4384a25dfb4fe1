def total(numbers):
    found = 0
    for n in numbers:
        found += n
    return found


def counts(numbers):
    return {n: (n, numbers.count(n)) for n in numbers}


if __name__ == "__main__":
    print(total([int(word) for word in input().split()]))
