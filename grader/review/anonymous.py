"""Hides whose work is on the screen: in its name, its files' names, its code and its feedback."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from grader.core.results.model import Failure, SubmissionResult
from grader.core.results.origin import Person
from grader.reports.order import without_accents
from grader.similarity.corpus import Author
from grader.similarity.names import ClassNames

Value = TypeVar("Value")
Hide = Callable[[str], str]

HIDDEN = "[hidden]"
# Fields that staff wrote, or that templates decide by. A student called Rule must not alter them.
_KEPT = set(
    "id status cause kind check criterion colour shape visibility language title hint digest "
    "awaiting fingerprint mistake error_type origin style sign".split()
)
# A byline gives a name away even if no roster has it.
_BYLINE = re.compile(
    r"""^([ \t]*(?:
        (?:\#|//|/?\*|"{3}|'{3})+[ \t]*
            (?i:(?:student[ ]|full[ ])?name|student(?:[ ]id|[ ]number)?|authors?|(?:written[ ])?by):
        | (?:Student[ ])?Name: | Authors?: | \*?[ ]?@author | __author__[ ]*=[ ]*["']
    ))(?:[^"'\n]|'\w)+""",
    re.MULTILINE | re.VERBOSE,
)
_SHORTEST_IN_A_WORD = 4


class Anonymiser:
    def __init__(self, everyone: Iterable[SubmissionResult]) -> None:
        self._names = ClassNames(map(_author, everyone))

    def hider_for(self, result: SubmissionResult, *more: object) -> Hide:
        """Returns a function that hides the names in a result's texts, and in `more`."""
        pattern = self._names.pattern([_author(result)], "\n".join(_texts((result, more))))
        words = re.findall(r"[^\W\d_]+", f"{result.name} {without_accents(result.name)}")
        # As in `QuillSolver`, where no boundary shows the end of the name.
        inside = [f"{word.title()}(?![a-z])" for word in words if len(word) >= _SHORTEST_IN_A_WORD]

        def hide(text: str) -> str:
            text = pattern.sub(HIDDEN, _BYLINE.sub(rf"\1 {HIDDEN}", text))
            return re.sub("|".join(inside), HIDDEN, text) if inside else text

        files: dict[str, str] = {}
        for number, file in enumerate(result.sources, 1):
            shown = hide(file)
            files[file] = f"{shown} ({number})" if shown in files.values() else shown
        return lambda text: files.get(text) or hide(text)

    def names_someone(self, text: str) -> bool:
        return bool(self._names.pattern([], text).search(text))


def alias(handle: str) -> str:
    return f"Student {handle[:6].upper()}"


def anonymised(value: Value, hide: Hide) -> Value:
    """Copies a result, or any part of one, with `hide` applied to its texts."""
    copy: Any = value
    if isinstance(value, str):
        copy = hide(value)
    elif isinstance(value, Failure) and _may_split_a_name(value, hide):
        copy = anonymised(replace(value, difference=None, dialogues=()), hide)
    elif isinstance(value, Struct):
        fields = asdict(value).items()
        copy = replace(value, **{k: anonymised(v, hide) for k, v in fields if k not in _KEPT})
    elif isinstance(value, dict):
        copy = {anonymised(key, hide): anonymised(each, hide) for key, each in value.items()}
    elif isinstance(value, list | tuple):
        copy = tuple(anonymised(each, hide) for each in value)
    result: Value = copy
    return result


def _may_split_a_name(failure: Failure, hide: Hide) -> bool:
    """Returns True if highlighting a difference could cut a name in two, and so let it show."""
    texts = failure.expected, failure.returned, failure.diff, *failure.compared
    return bool(failure.difference or failure.dialogues) and any(hide(t) != t for t in texts)


def _texts(value: object) -> list[str]:
    found: list[str] = []

    def collect(text: str) -> str:
        found.append(text)
        return text

    anonymised(value, collect)
    return found


def _author(result: SubmissionResult) -> Author:
    """Describes whose work it is, with each name also as it is typed without its accents."""
    people = result.origin.people if result.origin else ()
    plain = tuple(Person(without_accents(each.name)) for each in people if not each.name.isascii())
    return Author(result.id, result.origin, dict, listed=plain)
