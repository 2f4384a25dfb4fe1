def median(numbers):
    """Returns the middle number, or the mean of the middle two.

    >>> median([3, 1, 2])
    2
    >>> median([5])
    5
    """
    ordered, middle = sorted(numbers), len(numbers) // 2
    if len(numbers) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2
