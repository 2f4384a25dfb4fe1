def longest_run(items):
    best = run = 0
    for index, item in enumerate(items):
        run = run + 1 if index > 0 and item == items[index - 1] else 1
        best = max(best, run)
    return best


def grade(mark):
    if mark < 0 or mark > 100:
        raise ValueError("not a mark")
    return "pass" if mark >= 40 else "fail"
