def test_negative(submission):
    assert submission.total([-1, -2]) == -3, "Negative numbers count too."


def test_long(submission):
    assert submission.total([1] * 9) == 9
