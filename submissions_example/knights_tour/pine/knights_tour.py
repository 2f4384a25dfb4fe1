JUMPS = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]


def is_legal(dim, path, x):
    return x[0] in range(dim) and x[1] in range(dim) and x not in path


def legal_moves(dim, path, x):
    targets = [(x[0] + a, x[1] + b) for a, b in JUMPS]
    return [t for t in targets if is_legal(dim, path, t)]


def count_tours(dim, path):
    return len(enum_tours(dim, path))


def enum_tours(dim, path):
    if len(path) == dim**2:
        return [path]
    return sum((enum_tours(dim, (m,) + path) for m in legal_moves(dim, path, path[0])), [])


def first(xs, f):
    if not xs:
        return None
    found = f(xs[0])
    return found or first(xs[1:], f)


def first_tour(dim, path):
    if len(path) == dim**2:
        return path
    return first(legal_moves(dim, path, path[0]), lambda m: first_tour(dim, (m,) + path))


def ordered_moves(dim, path, x):
    moves = legal_moves(dim, path, x)
    return [m for _, m in sorted((len(legal_moves(dim, path, m)), m) for m in moves)]


def first_closed_tour_heuristic(dim, path):
    if len(path) == dim**2:
        return path
    moves = ordered_moves(dim, path, path[0])
    return first(moves, lambda m: first_closed_tour_heuristic(dim, (m,) + path))


def first_tour_heuristic(dim, path):
    while len(path) < dim**2:
        moves = ordered_moves(dim, path, path[0])
        if not moves:
            return None
        path = (moves[0],) + path
    return path
