from lab import dearest


def test_first():
    assert dearest([9, 1]) == 9


def test_last():
    assert dearest([1, 7]) == 7
