def add(numbers):
    return numbers[0] + add(numbers[1:]) if numbers else 0


def counts(numbers):
    return {n: (n, numbers.count(n)) for n in numbers}


if __name__ == "__main__":
    print(add([int(word) for word in input().split()]))
