from stats import mean, median


def test_mean():
    assert mean([1, 2]) == 1.5


def test_median():
    assert median([3, 1, 2]) == 2


def test_even_length():
    assert median([1, 2, 3, 4]) == 3
