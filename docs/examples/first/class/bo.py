def letter(mark):
    if mark > 70:
        return "A"
    return "B" if mark >= 50 else "F"
