"""Finds the words that say whose work it is, and leaves the code's own words alone.

An id, or a name that is written in full, is always hidden. One word of a name may also be an
ordinary word, as Black and Max are, so that is hidden only where it is used as a name.
"""

import builtins
import html
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, permutations

from grader.core.results.model import SubmissionResult
from grader.core.results.origin import Person
from grader.lms.tables import name_key
from grader.reports.order import without_accents

HIDDEN = "[hidden]"
FEWEST_TO_BE_COMMON = 3
"""A word, or a file's name, that this many students use singles none of them out."""

_SAMPLE = 200
_TOKEN = re.compile(r"[^\W_]+")
_PART = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*|\d+")
_JOINS = re.compile(r"[ ._,'\u2019-]{0,2}")
_CUE = re.compile(r"(?i)\b(?:by|thanks(?: to)?|thank you|worked with|i am|i'm|name is),? $")
_USED_AS_CODE = re.compile(r"""\b([a-z]+)(?= ?[-+]?= |[(\[])|["']([a-z]+)["']""")
_CONSTANT = re.compile(r"\b[A-Z]+(?= ?= )")
_PYTHON_WORDS = {word.casefold() for word in (*keyword.kwlist, *dir(builtins))}
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_HOME = re.compile(r"((?:/home/|/Users/|\\Users\\{1,2}|github\.com/))[\w.-]+")
_WITH_ENTITY = re.compile(r"(?<!\w)\w*(?:&#?\w+;\w*)+")
# A byline gives a name away even if no roster has it.
_BYLINE = re.compile(
    r"""^([ \t]*(?:
        (?:\#|//|/?\*|"{3}|'{3})+[ \t]*
            (?i:(?:student[ ]|full[ ])?name|student(?:[ ]id|[ ]number)?|authors?|(?:written[ ])?by)
            (?:\*\*)?:(?:\*\*)?
        | (?:Student[ ])?Name: | Authors?: | [\#/*]*[ \t]*@author | __author__[ ]*=[ ]*["']
    ))(?:[^"'\n]|'\w)+""",
    re.MULTILINE | re.VERBOSE,
)


class ClassNames:
    def __init__(self, results: Sequence[SubmissionResult], missing: Iterable[Person]) -> None:
        self._words: set[str] = set()
        self._whole: set[str] = set()
        """Ids, and names run together as in `adaquill` and `aquill`."""
        for person in (*missing, *(person for result in results for person in _people(result))):
            words = _words_of(person.name)
            self._words.update(words)
            for one, other in permutations(words[:5], 2):
                self._whole.update([one + other, one[0] + other] if other[3:] else [one + other])
            self._whole.add("".join(words) if words[1:] or not person.name.isascii() else "")
            for value in person.ids.values():
                login = value.partition("@")[0]
                key = plain_key(login)
                if key.isalpha() and (key in words or not words):  # A folder called `max`.
                    self._words.add(key)
                elif len(key) > 3 or not key.isdecimal():  # A short number is also a constant.
                    self._whole.add(key)
                if len(spelt := _words_of(login)) > 1 or not words:  # As in `ada.quill`.
                    self._words.update(spelt)
        self._whole = {key for key in self._whole if len(key) > 1} - _PYTHON_WORDS
        self._common = _PYTHON_WORDS | _common_words(results[:: len(results) // _SAMPLE + 1])

    def hide(self, text: str, own: set[str], ordinary: set[str]) -> str:
        """Hides names. `own` are the words of the author's, and `ordinary` those of their code."""
        text = _HOME.sub(rf"\1{HIDDEN}", _BYLINE.sub(rf"\1 {HIDDEN}", text))
        text = _EMAIL.sub(HIDDEN, text) if "@" in text else text
        text = _WITH_ENTITY.sub(self._decode_entities, text) if "&" in text else text
        pieces, done = [], 0
        for start, end in self._spans(text, own, ordinary):
            if start >= done:
                pieces += [text[done:start], HIDDEN]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def is_name(self, word: str) -> bool:
        return plain_key(word) in self._words and plain_key(word) not in self._common

    def _decode_entities(self, word: re.Match[str]) -> str:
        """Reads a name as an LMS's editor saves it, `Zo&euml;`. Any other word stays as it is."""
        plain = html.unescape(word[0])
        is_markup = any(character in plain for character in "<>&\"'\n")
        return plain if not is_markup and any(map(self.is_name, parts_of(plain))) else word[0]

    def _spans(self, text: str, own: set[str], ordinary: set[str]) -> Iterator[tuple[int, int]]:
        parts = list(_PART.finditer(text))
        keys = [plain_key(part[0]) for part in parts]
        for index, (part, key) in enumerate(zip(parts, keys, strict=True)):
            start, joined = part.start(), ""
            for last in range(index, min(index + 4, len(parts))):
                joined += keys[last]
                if joined not in self._whole or ordinary.issuperset(keys[index : last + 1]):
                    continue
                if self._is_whole_name(text, parts[index : last + 1]):
                    yield start, parts[last].end()
            if key in self._words and key not in self._common and key not in ordinary:
                is_alone = not _is_inside_word(text, part)
                is_upper = part[0].isupper() and part[0] not in ordinary
                is_capitalised = part[0].istitle() or is_upper or not part[0].isascii()
                if (is_capitalised and (is_alone or key in own)) or (
                    is_alone and _CUE.search(text[max(start - 14, 0) : start])
                ):
                    yield part.span()
            elif not key.isascii() and part[0].lower() == part[0].upper():
                # Chinese and Japanese have no spaces round a name.
                pieces = (key[at : at + size] for at in range(len(key)) for size in (2, 3, 4, 5))
                if any(piece in self._whole for piece in pieces):
                    yield part.span()

    def _is_whole_name(self, text: str, parts: list[re.Match[str]]) -> bool:
        """Returns False if the parts only happen to spell one, as `list_one` does Li Stone."""
        gaps = [text[one.end() : other.start()] for one, other in pairwise(parts)]
        if not all(map(_JOINS.fullmatch, gaps)):
            return False
        if len(parts) == 1:
            is_decimal = re.search(r"\d\.$", text[max(parts[0].start() - 2, 0) : parts[0].start()])
            return not (is_decimal and parts[0][0].isdecimal()) and (
                plain_key(parts[0][0]) not in self._common
            )
        if all(part[0].isalpha() for part in parts):
            words = [plain_key(part[0]) for part in parts]
            if not all(word in self._words or not word[1:] for word in words):
                return False
        is_spaced = any(gap.strip("._-") for gap in gaps)
        is_loose = any(part[0].isdecimal() or not part[0][1:] for part in parts)
        is_sum = all(part[0].isdecimal() for part in parts)
        # Nor is `a black` A. Black, or `12.34` the id 1234.
        return not is_sum and not (is_spaced and is_loose and not parts[0][0].isupper())


def own_words(result: SubmissionResult) -> set[str]:
    """Returns the words of the names of a submission's authors."""
    names = [person.name or " ".join(person.ids.values()) for person in _people(result)]
    return {word for name in names for word in _words_of(name)}


def code_words(result: SubmissionResult) -> set[str]:
    """Returns the words that the work uses as variables, functions, values or constants."""
    found = (pair for text in result.sources.values() for pair in _USED_AS_CODE.findall(text))
    constants = (word for text in result.sources.values() for word in _CONSTANT.findall(text))
    return {*(variable or value for variable, value in found), *constants}


def parts_of(text: str) -> list[str]:
    """Splits text into words, even those of `AdaQuill` or `ada_quill`, in one spelling."""
    return list(map(plain_key, _PART.findall(text)))


def _people(result: SubmissionResult) -> list[Person]:
    origin = result.origin
    people = list(origin.people) if origin else []
    if origin and origin.group:
        people.append(Person(origin.group))
    return [*people, Person(result.name, {"id": result.id})]


def _common_words(results: Sequence[SubmissionResult]) -> set[str]:
    """Returns the words that much of the class uses, as those of the task and the starter."""
    uses = Counter[str]()
    for result in results:
        parts = set(_PART.findall("\n".join(result.sources.values())))
        uses.update(set(map(plain_key, parts)) - own_words(result))
    fewest = max(FEWEST_TO_BE_COMMON, len(results) // 4)
    return {word for word, count in uses.items() if count >= fewest}


def _is_inside_word(text: str, part: re.Match[str]) -> bool:
    beside = text[max(part.start() - 1, 0) : part.start()] + text[part.end() : part.end() + 1]
    return any(character.isalpha() or character == "_" for character in beside)


def _words_of(name: str) -> list[str]:
    return [
        key for word in _TOKEN.findall(name) if len(key := plain_key(word)) > 1 and key.isalpha()
    ]


@lru_cache(maxsize=50_000)
def plain_key(word: str) -> str:
    """Reduces a word so that case, punctuation and accents, even that of Ł, do not count."""
    return name_key(without_accents(word))
