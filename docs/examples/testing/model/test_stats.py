import pytest

from stats import mean, median


def test_mean():
    assert mean([1, 2]) == 1.5


def test_mean_of_nothing():
    with pytest.raises(ValueError):
        mean([])


def test_median():
    assert median([3, 1, 2]) == 2
    assert median([4, 1, 3, 2]) == 2.5
