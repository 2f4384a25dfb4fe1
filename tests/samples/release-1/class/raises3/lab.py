
def total(numbers):
    return numbers[99]


def counts(numbers):
    return {n: (n, numbers.count(n)) for n in numbers}


if __name__ == "__main__":
    print(total([int(word) for word in input().split()]))
