"""The earlier comments to offer while a marker types."""

from itertools import islice

from grader.review.classroom import Classroom
from grader.review.presence import Viewer

_MOST = 6


def suggestions(room: Classroom, viewer: Viewer, typed: str) -> list[tuple[str, int]]:
    """Returns the texts that have every typed word, each with its uses, the most used first."""
    words = typed.casefold().split()
    found = [
        (text, uses)
        for text, uses in reversed(room.decisions.uses_by_text().items())
        if uses and text != typed and _has_all(text.casefold(), words)
    ]
    found.sort(key=lambda pair: -pair[1])
    safe = (
        (text, uses)
        for text, uses in found
        if not (viewer.anonymous and room.run.anonymiser.names_someone(text))
    )
    return list(islice(safe, _MOST))


def _has_all(text: str, words: list[str]) -> bool:
    return all(word in text for word in words)
