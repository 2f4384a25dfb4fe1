"""The knight's tour, by plain search and by Warnsdorf's rule. Paths are newest square first."""

from collections.abc import Callable

Pos = tuple[int, int]
Path = tuple[Pos, ...]

CLOCKWISE = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))


def is_legal(dim: int, path: Path, x: Pos) -> bool:
    return 0 <= x[0] < dim and 0 <= x[1] < dim and x not in path


def legal_moves(dim: int, path: Path, x: Pos) -> list[Pos]:
    jumps = [(x[0] + dx, x[1] + dy) for dx, dy in CLOCKWISE]
    return [jump for jump in jumps if is_legal(dim, path, jump)]


def count_tours(dim: int, path: Path) -> int:
    if len(path) == dim * dim:
        return 1
    return sum(count_tours(dim, (x, *path)) for x in legal_moves(dim, path, path[0]))


def enum_tours(dim: int, path: Path) -> list[Path]:
    if len(path) == dim * dim:
        return [path]
    return [tour for x in legal_moves(dim, path, path[0]) for tour in enum_tours(dim, (x, *path))]


def first(xs: list[Pos], f: Callable[[Pos], Path | None]) -> Path | None:
    return next((result for result in map(f, xs) if result is not None), None)


def first_tour(dim: int, path: Path) -> Path | None:
    if len(path) == dim * dim:
        return path
    return first(legal_moves(dim, path, path[0]), lambda x: first_tour(dim, (x, *path)))


def ordered_moves(dim: int, path: Path, x: Pos) -> list[Pos]:
    """Warnsdorf's rule: go first where there are fewest ways on."""
    return sorted(legal_moves(dim, path, x), key=lambda move: len(legal_moves(dim, path, move)))


def first_closed_tour_heuristic(dim: int, path: Path) -> Path | None:
    if len(path) == dim * dim:
        return path if path[-1] in legal_moves(dim, (), path[0]) else None
    moves = ordered_moves(dim, path, path[0])
    return first(moves, lambda x: first_closed_tour_heuristic(dim, (x, *path)))


def first_tour_heuristic(dim: int, path: Path) -> Path | None:
    """Keeps its own stack, because 1,600 nested calls would overflow Python's."""
    untried = [path]
    while untried:
        path = untried.pop()
        if len(path) == dim * dim:
            return path
        untried += [(x, *path) for x in reversed(ordered_moves(dim, path, path[0]))]
    return None
