"""The knight's pictures tell right, missing, extra and misplaced moves apart, and draw the path."""

import runpy

import pytest

from grader.checks.hooks import CallRecord
from helpers import ROOT

pytestmark = pytest.mark.slow

SUPPORT = runpy.run_path(str(ROOT / "specs" / "knights_tour_support.py"))
LEGAL = [(1, 2), (2, 1)]


def drawn(function, args, returned, expected=None):
    picture = SUPPORT["draw"](CallRecord(function, args, {}, returned, expected))
    rows = list(enumerate(reversed(picture.rows)))
    cells = {(x, y): (cell.text, cell.colour) for y, row in rows for x, cell in enumerate(row)}
    return picture, cells


def test_a_move_that_was_left_out_is_not_shown_as_right():
    picture, cells = drawn("legal_moves", (5, (), (0, 0)), [(2, 1), (1, 1), (-1, 2)], LEGAL)
    assert [cells[x] for x in (*LEGAL, (1, 1))] == [("?", "yellow"), ("1", "green"), ("✗", "red")]
    assert "(-1, 2) is off the board" in picture.caption


def test_wrong_order_is_numbered():
    _, cells = drawn("legal_moves", (5, (), (0, 0)), LEGAL[::-1], LEGAL)
    assert [cells[x] for x in LEGAL] == [("2", "orange"), ("1", "orange")]


def test_a_large_tour_is_a_line_from_its_first_square():
    tour = ((4, 2), (2, 1), (0, 0))
    picture, cells = drawn("first_tour_heuristic", (20, tour[-1:]), tour)
    assert picture.path == [(19, 0), (18, 2), (17, 4)]
    assert [cells[x][1] for x in ((0, 0), (4, 2), (9, 9))] == ["green", "blue", "yellow"]
