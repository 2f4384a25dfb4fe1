"""The oracles against published figures: Knuth (1977) and OEIS A165134."""

from collections import Counter
from itertools import pairwise, product

import pytest

from grader.scheme.staff_code import load_module
from helpers import ROOT

pytestmark = pytest.mark.slow

mastermind = load_module(ROOT / "reference/mastermind.py")
knight = load_module(ROOT / "reference/knights_tour.py")
support = load_module(ROOT / "specs/knights_tour_support.py")
CODES = [list(code) for code in product(range(1, 7), repeat=4)]


def test_1122_splits_the_secrets_as_published():
    split = Counter("{}{}".format(*mastermind.score(code, [1, 1, 2, 2])) for code in CODES)
    assert split == {
        "00": 256,
        "01": 256,
        "02": 96,
        "03": 16,
        "04": 1,
        "10": 256,
        "11": 208,
        "12": 36,
        "20": 114,
        "21": 32,
        "22": 4,
        "30": 20,
        "40": 1,
    }


def guesses_for(secret):
    asked = []
    found = mastermind.solve(lambda guess: asked.append(guess) or mastermind.score(secret, guess))
    assert found == asked[-1] == secret
    return len(asked)


@pytest.mark.thorough
def test_minimax_takes_5801_guesses_and_never_more_than_five():
    lengths = Counter(map(guesses_for, CODES))
    assert lengths == {1: 1, 2: 6, 3: 62, 4: 533, 5: 694}
    assert sum(length * games for length, games in lengths.items()) == 5801


def test_moves_go_clockwise():
    centre = [(3, 4), (4, 3), (4, 1), (3, 0), (1, 0), (0, 1), (0, 3), (1, 4)]
    assert knight.legal_moves(8, (), (2, 2)) == centre
    assert knight.legal_moves(8, (), (7, 7)) == [(6, 5), (5, 6)]


@pytest.mark.thorough
def test_five_by_five_has_64_tours_from_its_centre():
    # Of the 1,728 in all. The other starts take the reference most of a minute.
    assert knight.count_tours(5, ((2, 2),)) == 64


@pytest.mark.parametrize("dim", [2, 3, 4])
def test_small_boards_have_no_tours(dim):
    assert not any(knight.enum_tours(dim, (x,)) for x in product(range(dim), repeat=2))


def assert_tour(dim, tour, start):
    assert sorted(tour) == list(product(range(dim), repeat=2))
    assert all({abs(a - c), abs(b - d)} == {1, 2} for (a, b), (c, d) in pairwise(tour))
    assert tour[-1] == start


def test_tours_are_found():
    assert_tour(5, knight.first_tour(5, ((0, 0),)), (0, 0))
    assert_tour(40, knight.first_tour_heuristic(40, ((0, 0),)), (0, 0))
    closed = knight.first_closed_tour_heuristic(6, ((3, 3),))
    assert_tour(6, closed, (3, 3))
    assert {abs(closed[0][0] - 3), abs(closed[0][1] - 3)} == {1, 2}


def tree_size(dim, path):
    return 1 + sum(tree_size(dim, (x, *path)) for x in knight.legal_moves(dim, path, path[0]))


def test_started_tours_are_quick_in_any_move_order():
    paths = list(support.started_tours(8))
    assert max(tree_size(*each) for each in paths) < 3000
    assert {knight.first_tour(*each) is None for each in paths} == {True, False}


def warnsdorf_succeeds(dim, square, moves):
    def around(x):
        return [y for dx, dy in moves if (y := (x[0] + dx, x[1] + dy)) in free]

    free = set(product(range(dim), repeat=2)) - {square}
    while options := around(square):
        free.remove(square := min(options, key=lambda x: len(around(x))))
    return not free


def test_large_boards_do_not_depend_on_the_tie_break():
    moves = list(knight.CLOCKWISE)
    orders = [moves[turn:] + moves[:turn] for turn in range(8)] + [sorted(moves)]
    for order in orders + [each[::-1] for each in orders]:
        assert all(warnsdorf_succeeds(dim, path[0], order) for dim, path in support.large_boards)
