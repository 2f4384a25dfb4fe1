def letter(mark):
    """The grade for a mark out of 100.

    >>> letter(85)
    'A'
    >>> letter(12)
    'F'
    """
    if mark >= 70:
        return "A"
    return "B" if mark >= 50 else "F"
