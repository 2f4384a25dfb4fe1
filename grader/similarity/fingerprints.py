"""Short runs of tokens, hashed in ways that a change of names leaves alone."""

from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from zlib import crc32

from grader.similarity.tokens import Token

_NAME, _STRING = -100, -101
_NEARBY, _LONGEST = 12, 10


def runs_of(tokens: Sequence[Token]) -> Iterator[tuple[int, list[int]]]:
    """Yields each length of run, with the hash of the run that starts at every token."""
    wording, structure = _wording(tokens), _structure(tokens)
    # Short runs outlast inserted lines, and long ones seldom match by chance.
    for length, view in (5, wording), (_LONGEST, wording), (8, structure):
        yield length, list(map(hash, zip(*(view[start:] for start in range(length)), strict=False)))


def fingerprints_of(tokens: Sequence[Token]) -> set[int]:
    return set[int]().union(*(hashes for _, hashes in runs_of(tokens)))


def starter_tokens(tokens: Sequence[Token], starter: Set[int]) -> set[int]:
    """Finds the positions of the tokens that lie in a long run of the starter's."""
    found: set[int] = set()
    for length, hashes in runs_of(tokens) if starter else ():
        if length == _LONGEST:
            starts = (start for start, run in enumerate(hashes) if run in starter)
            found.update(index for start in starts for index in range(start, start + length))
    return found


def _wording(tokens: Sequence[Token]) -> list[int]:
    """Masks the names that a student chooses. Strings, numbers and members' names stay."""
    previous = ["", *(token.text for token in tokens)]
    return [
        _NAME if token.kind == "name" and before != "." else _code(token.text)
        for before, token in zip(previous, tokens, strict=False)
    ]


def _structure(tokens: Sequence[Token]) -> list[int]:
    """Masks strings, and gives each name as how far back it was last used, if that is near."""
    last_seen: dict[str, int] = {}
    view = []
    for index, (kind, text, _, _) in enumerate(tokens):
        if kind == "name":
            distance = index - last_seen.get(text, -_NEARBY - 1)
            last_seen[text] = index
            view.append(distance if distance <= _NEARBY else _NAME)
        else:
            view.append(_STRING if kind == "string" else _code(text))
    return view


@lru_cache(maxsize=10_000)
def _code(text: str) -> int:
    """Numbers a token. Python's own hash of a string differs from run to run."""
    return crc32(text.encode(errors="replace"))
