"""The order in which staff see a class: by name, as a person would sort it."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from grader.core.results.model import SubmissionResult


def by_name(submissions: Iterable[SubmissionResult]) -> list[SubmissionResult]:
    return sorted(submissions, key=lambda result: (_sort_key(result.label), result.id))


@lru_cache(maxsize=20_000)
def _sort_key(label: str) -> str:
    """Ignores case and accents, and pads numbers so that 9 comes before 10."""
    letters = without_accents(label).casefold()
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), letters)


def without_accents(text: str) -> str:
    return (
        text if text.isascii() else "".join(map(_base_letter, unicodedata.normalize("NFKD", text)))
    )


def _base_letter(character: str) -> str:
    """Drops an accent. Unicode does not decompose a letter such as Ł, so its name is read."""
    if unicodedata.combining(character):
        return ""
    named = re.fullmatch(r"LATIN \w+ LETTER (\w) WITH .*", unicodedata.name(character, ""))
    return named[1] if named else character
