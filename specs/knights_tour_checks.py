"""Watches how a submission's `first` uses the function that it is given."""

from collections import Counter

import pytest

XS = [(1, 0), (2, 0), (3, 0), (4, 0)]
PATH, OTHER = ((3, 3), (1, 2)), ((0, 0),)
# Positions, and what f gives for those where it does not give None.
SEARCHES = [
    (XS, {(3, 0): PATH}),
    (XS, {(1, 0): PATH, (2, 0): OTHER}),
    (XS, {(2, 0): OTHER, (4, 0): PATH}),
    (XS, {(4, 0): PATH}),
    (XS[:1], {(1, 0): PATH}),
    (XS, {}),
    ([], {}),
]


def in_words(path):
    """Describes a result so that it reads the same in Python and in Scala."""
    if path is None:
        return "None"
    return f"the path {' '.join(map(str, path))}" if path else "an empty path"


def search(submission, xs, results):
    """Checks the result, and gives how often f was called for each position."""
    calls = Counter()

    def f(x):
        assert x in xs, f"`first` called f({x!r}), but that is not one of the positions."
        calls[tuple(x)] += 1
        return results.get(tuple(x))

    expected = next(iter(results.values()), None)
    gives = " and ".join(f"f({x}) gives {in_words(path)}" for x, path in results.items())
    returned = submission.first(xs, f)
    assert returned == expected, (
        f"Here {gives or 'f always gives None'}, so `first` should return {in_words(expected)}."
        + " An empty path is a result; only None is not." * (expected == ())
    )
    return calls


@pytest.mark.parametrize(("xs", "results"), [*SEARCHES, (XS, {(2, 0): (), (3, 0): PATH})])
def test_first_result(submission, xs, results):
    search(submission, xs, results)


@pytest.mark.parametrize(("xs", "results"), SEARCHES)
def test_first_once(submission, xs, results):
    for x, times in search(submission, xs, results).items():
        assert times == 1, f"`first` computed f({x}) {times} times. Keep the result and reuse it."
