"""The knight's tour.

A position is a pair (x, y), counted from 0. A path is a tuple of positions, newest first.
"""


def is_legal(dim, path, x):
    """Is x on the dim by dim board, and not yet in the path?"""
    raise NotImplementedError


def legal_moves(dim, path, x):
    """The legal squares a knight's move from x, clockwise from 12 o'clock."""
    raise NotImplementedError


def count_tours(dim, path):
    """How many tours continue the path."""
    raise NotImplementedError


def enum_tours(dim, path):
    """A list of the tours that continue the path."""
    raise NotImplementedError


def first(xs, f):
    """The first f(x) that is not None, or else None."""
    raise NotImplementedError


def first_tour(dim, path):
    """A tour that continues the path, or None. Build it on first."""
    raise NotImplementedError


def ordered_moves(dim, path, x):
    """The legal moves from x, those with the fewest onward moves first."""
    raise NotImplementedError


def first_closed_tour_heuristic(dim, path):
    """A closed tour that continues the path, or None."""
    raise NotImplementedError


def first_tour_heuristic(dim, path):
    """A tour that continues the path, or None, on boards up to 40 by 40."""
    raise NotImplementedError
