def half(n):
    return float(n) / 2


if __name__ == "__main__":
    print(half(int(input())))
