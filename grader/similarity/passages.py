"""The stretches of code that two submissions share, for showing side by side."""

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

from grader.similarity.fingerprints import runs_of
from grader.similarity.tokens import Token

_SHORTEST = 8
_MAX_PLACES = 20


class Passage(NamedTuple):
    a: Sequence[Token]
    b: Sequence[Token]


def shared_passages(
    a: Sequence[Token], b: Sequence[Token], counts: Callable[[int], bool], given: Set[int]
) -> list[Passage]:
    """Finds the longest stretches first, each token in at most one. `counts` accepts a run.

    The tokens of `a` at the `given` positions are the starter's, and are in no passage.
    """
    # Matching tokens, by how much further on they are in `b`.
    diagonals: dict[int, set[int]] = {}
    for (length, ours), (_, theirs) in zip(runs_of(a), runs_of(b), strict=True):
        places: dict[int, list[int]] = {}
        for index, run in enumerate(theirs):
            places.setdefault(run, []).append(index)
        for index, run in enumerate(ours):
            if run in places and counts(run):
                for other in places[run][:_MAX_PLACES]:
                    diagonals.setdefault(other - index, set()).update(range(index, index + length))
    stretches = [(stretch, shift) for shift, own in diagonals.items() for stretch in _unbroken(own)]
    used_a, used_b, found = set(given), set[int](), []
    for stretch, shift in sorted(stretches, key=lambda pair: (-len(pair[0]), pair[0].start)):
        free = {index for index in stretch if index not in used_a and index + shift not in used_b}
        for part in _unbroken(free):
            if len(part) >= _SHORTEST:
                used_a.update(part)
                used_b.update(index + shift for index in part)
                found.append((part.start, part.stop, shift))
    return [Passage(a[i:j], b[i + shift : j + shift]) for i, j, shift in sorted(found)]


def _unbroken(indexes: set[int]) -> list[range]:
    starts = sorted(index for index in indexes if index - 1 not in indexes)
    stops = sorted(index + 1 for index in indexes if index + 1 not in indexes)
    return list(map(range, starts, stops))
