JUMPS = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]


def is_legal(dim, path, x):
    return x[0] in range(dim) and x[1] in range(dim) and x not in path


def legalMoves(dim, path, x):
    targets = [(x[0] + a, x[1] + b) for a, b in JUMPS]
    return [t for t in targets if is_legal(dim, path, t)]


def count_tours(dim, path):
    return len(enum_tours(dim, path))


def enum_tours(dim, path):
    if len(path) == dim**2:
        return [path]
    return sum((enum_tours(dim, (m,) + path) for m in legalMoves(dim, path, path[0])), [])
