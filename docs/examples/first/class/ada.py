def letter(mark):
    if mark < 50:
        return "F"
    return "B" if mark < 70 else "A"
