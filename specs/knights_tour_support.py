"""Inputs, validators and pictures for the knight's tour scheme."""

from itertools import pairwise, product

from hypothesis import strategies as st

from grader import Cell, Picture

# A tour in chess notation, and where to cut it. From each cut the whole search tree has under
# 3,000 paths, so a search finishes quickly whatever order it tries its moves in.
TOURS = [
    ("a1 b3 a5 c4 e5 d3 e1 c2 d4 e2 c1 a2 b4 d5 e3 d1 b2 a4 c5 e4 d2 b1 c3 b5 a3", (7, 11, 24)),
    ("c3 d5 e3 d1 b2 a4 c5 e4 d2 b1 a3 b5 d4 e2 c1 a2 b4 d3 e5 c4 a5 b3 a1 c2 e1", (9, 16)),
    (
        "b3 a1 c2 e1 f3 e5 c6 a5 c4 a3 b1 d2 f1 e3 f5 d6 b5 d4 e6 f4 e2 c1 a2 b4 a6 c5 d3 f2 d1 b2 "
        "a4 b6 d5 f6 e4 c3",
        (24, 28),
    ),
    (
        "c5 a6 c7 e6 g7 f5 g3 f1 d2 b1 a3 b5 a7 c6 e7 g6 f4 g2 e1 f3 g1 e2 d4 c2 a1 b3 c1 a2 b4 d3 "
        "f2 g4 e3 d1 b2 a4 c3 d5 f6 e4 g5 f7 e5 d7 b6 c4 d6 b7 a5",
        (35, 41),
    ),
    (
        "f4 h5 g7 e8 c7 a8 b6 c8 a7 b5 a3 b1 d2 f1 h2 g4 h6 g8 f6 h7 f8 d7 b8 a6 b4 a2 c1 e2 g1 h3 "
        "f2 h1 g3 e4 g5 e6 d8 f7 h8 g6 h4 g2 e1 f3 e5 d3 b2 d1 c3 a4 c5 b7 d6 c4 a5 c6 e7 d5 e3 f5 "
        "d4 c2 a1 b3",
        (50, 56),
    ),
]
TINY_BOARDS = [(1, ((0, 0),)), (2, ((0, 1),)), (3, ((0, 0),)), (3, ((1, 1),)), (4, ((1, 0),))]

# Warnsdorf's rule solves these without backing up, in any of 18 orders of breaking ties.
large_boards = [(8, ((0, 0),)), (13, ((0, 2),)), (20, ((0, 5),)), (40, ((0, 0),))]


def squares(dim):
    return list(product(range(dim), repeat=2))


def knight_apart(a, b):
    return abs((a[0] - b[0]) * (a[1] - b[1])) == 2


def started_tours(largest):
    """Each cut tour, and each way to take one more step: some lead on, and some are dead ends."""
    for notation, cuts in TOURS:
        tour = [(ord(file) - ord("a"), int(rank) - 1) for file, rank in notation.split()]
        dim = round(len(tour) ** 0.5)
        for cut in cuts if dim <= largest else ():
            path = tuple(reversed(tour[:cut]))
            yield dim, path
            yield from ((dim, (x, *path)) for x in tour[cut:] if knight_apart(x, path[0]))


def countable_paths():
    return [*TINY_BOARDS, *started_tours(5)]


def searchable_paths():
    return [*TINY_BOARDS, (5, ((0, 0),)), *started_tours(8)]


@st.composite
def walks(draw):
    dim = draw(st.integers(1, 8) | st.integers(5, 8))
    path, options = (), squares(dim)
    for _ in range(draw(st.integers(0, 20))):
        if options:
            path = (draw(st.sampled_from(options)), *path)
            options = [x for x in squares(dim) if knight_apart(x, path[0]) and x not in path]
    return dim, path


@st.composite
def any_square(draw):
    dim, path = draw(walks())
    coordinate = st.integers(0, dim - 1) | st.sampled_from([-1, dim, -2, dim + 1])
    anywhere = st.tuples(coordinate, coordinate)
    return dim, path, draw(anywhere | st.sampled_from(path) if path else anywhere)


@st.composite
def square_on_board(draw):
    dim, path = draw(walks())
    return (
        dim,
        path,
        path[0] if path and draw(st.booleans()) else draw(st.sampled_from(squares(dim))),
    )


def as_path(value):
    """The value as a tuple of pairs, or None if it is not a sequence of pairs of whole numbers."""
    if not isinstance(value, list | tuple):
        return None
    pairs = all(isinstance(x, list | tuple) and list(map(type, x)) == [int, int] for x in value)
    return tuple(map(tuple, value)) if pairs else None


def first_bad_step(dim, tour):
    """The number of the first step that breaks the rules, counted from 1, and what it does."""
    seen, previous = set(), None
    for number, x in enumerate(reversed(tour), 1):
        if not all(0 <= coordinate < dim for coordinate in x):
            return number, f"Step {number} goes to {x}, which is off the board."
        if x in seen:
            return number, f"Step {number} goes to {x} a second time."
        if previous and not knight_apart(previous, x):
            return number, f"Step {number}, from {previous} to {x}, is not a knight's move."
        seen.add(x)
        previous = x
    return None


def open_tour(call):
    dim, path = call.args
    if call.returned is None:
        return call.expected is None or "There is a tour that continues this path; you gave None."
    tour = as_path(call.returned)
    if tour is None:
        return "A tour must be a path of (x, y) pairs, or None if there is no tour."
    if bad := first_bad_step(dim, tour):
        return bad[1]
    if len(tour) != dim * dim:
        return f"A tour has {dim * dim} squares, and this has {len(tour)}."
    return tour[-len(path) :] == path or "The tour must end with the given path: newest first."


def closed_tour(call):
    verdict = open_tour(call)
    if verdict is True and call.returned and not knight_apart(call.returned[0], call.returned[-1]):
        return "The tour is not closed: its last square is not a knight's move from its first."
    return verdict


def onward_moves(dim, path, move):
    return sum(knight_apart(move, x) for x in set(squares(dim)).difference(path))


def fewest_onward_first(call):
    dim, path, _ = call.args
    moves = as_path(call.returned)
    if moves is None or sorted(moves) != sorted(call.expected):
        return "These are not exactly the legal moves."
    onward = {move: onward_moves(dim, path, move) for move in moves}
    for a, b in pairwise(moves):
        if onward[a] > onward[b]:
            return f"{a} has {onward[a]} onward moves, so it must come after {b}, with {onward[b]}."
    return True


def board(caption, dim, path, cells):
    """(0, 0) is at the bottom left, so that the first move, (1, 2), points to one o'clock."""

    def cell(x):
        return cells.get(x) or Cell("", "grey" if sum(x) % 2 == 0 else "white")

    rows = [[cell((x, y)) for x in range(dim)] for y in reversed(range(dim))]
    line = [(dim - 1 - y, x) for x, y in reversed(path) if 0 <= x < dim and 0 <= y < dim]
    return Picture(f"{caption} (0, 0) is at the bottom left.", rows, line)


def draw_moves(call):
    dim, path, knight = call.args
    moves, legal = as_path(call.returned), call.expected
    cells = {x: Cell("•", "grey", label=f"{x}: in the path") for x in path}
    cells[knight] = Cell("♞", "blue", label=f"{knight}: the knight")
    key = {}
    for x in legal:
        if x not in moves:
            cells[x] = Cell("?", "yellow", label=f"{x}: a legal move that you left out")
            key["?"] = "? is a legal move that you left out."
    for number, x in enumerate(moves, 1):
        if x not in legal:
            cells[x] = Cell("✗", "red", marked=True, label=f"{x}: not a legal move")
            is_on_board = x in squares(dim)
            key[is_on_board] = "✗ is not legal." if is_on_board else f"Your {x} is off the board."
        elif moves.count(x) > 1:
            cells[x] = Cell(f"×{moves.count(x)}", "red", marked=True, label=f"{x}: repeated")
            key["×"] = "A red count is a move that you gave more than once."
        elif sorted(moves) == sorted(legal) and is_misplaced(call, number - 1):
            cells[x] = Cell(str(number), "orange", marked=True, label=f"{x}: out of order")
            key["order"] = "Those in orange are out of order."
        else:
            cells[x] = Cell(str(number), "green", label=f"{x}: a legal move")
    numbers = ["Your legal moves are numbered in your order."] if set(moves) & set(legal) else []
    dots = ["• is the path."] if set(path) - {knight} else []
    return board(" ".join([*numbers, *key.values(), *dots]), dim, path, cells)


def is_misplaced(call, index):
    """In `ordered_moves`, moves with equally many onward moves may come in any order."""
    dim, path, _ = call.args
    given, expected = as_path(call.returned)[index], call.expected[index]
    if call.function == "legal_moves":
        return given != expected
    return onward_moves(dim, path, given) != onward_moves(dim, path, expected)


def draw_tour(dim, tour):
    bad = first_bad_step(dim, tour)
    shown = tour[-bad[0] :] if bad else tour
    cells = {x: Cell(str(number), "white") for number, x in enumerate(reversed(shown), 1)}
    caption = "Your tour, from green to blue."
    last = Cell(str(len(shown)), "blue", label="the last square")
    if bad:
        caption = f"Your tour, from green as far as step {bad[0]}, which is red."
        last = Cell(str(bad[0]), "red", marked=True, label="the bad step")
        if shown[0] not in squares(dim):
            caption = f"Your tour, from green until step {bad[0]} leaves the board."
    elif len(tour) < dim * dim:
        caption += " It never visits the yellow squares."
        cells |= {x: Cell("", "yellow") for x in squares(dim) if x not in cells}
    cells |= {shown[-1]: Cell("1", "green", label="the first square"), shown[0]: last}
    return board(caption, dim, shown, cells)


def draw(call):
    if call.function in ("legal_moves", "ordered_moves"):
        return draw_moves(call)
    if call.function.startswith("first_") and (tour := as_path(call.returned)):
        return draw_tour(call.args[0], tour)
    return None
