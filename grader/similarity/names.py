"""What to hide in a pair's code. A copy may still carry the name of a third student."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from grader.core.results.origin import Origin, Person
from grader.lms.tables import name_key
from grader.similarity.corpus import Author

_WORD = re.compile(r"[^\W_]+")
_ID = re.compile(r"[^\W_]+(?:[._-][^\W_]+)*")
_PART = re.compile(r"[^\W\d_][^\W\dA-Z_]*")
_EMAIL = r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
_SHORTEST, _SHORTEST_OWN = 3, 2


class ClassNames:
    def __init__(self, everyone: Iterable[Author]) -> None:
        self._words: set[str] = set()
        self._whole: set[str] = set()
        """Ids and full names, without spaces or punctuation."""
        for author in everyone:
            own_id = author.id.rpartition("/")[2]
            people = _people(author)
            for name in own_id, *author.names, *(person.name for person in people):
                self._words.update(map(name_key, _PART.findall(name)))
                self._whole.add(name_key(name))
            ids = (value for person in people for value in person.ids.values())
            self._whole.update(name_key(value.partition("@")[0]) for value in ids)

    def pattern(self, pair: Iterable[Author], code: str) -> re.Pattern[str]:
        """Matches whatever names the pair, and what in their `code` names anyone else."""
        origins = {
            author.id: Origin(
                people=_people(author), group=author.origin.group if author.origin else ""
            )
            for author in pair
        }
        found = Origin(people=tuple(Person(ids={"word": word}) for word in {*self._names_in(code)}))
        return _identifying_words(origins | {"": found})

    def _names_in(self, code: str) -> Iterator[str]:
        for word in {*_WORD.findall(code), *_ID.findall(code)}:
            key = name_key(word)
            # A classmate called Max is no reason to hide `max`.
            is_name = key in self._whole or (word[0].isupper() and key in self._words)
            if is_name and len(key) >= _SHORTEST:
                yield word
        # Canvas spells Ada Quill `quillada`, and she may call a class `AdaQuillLab`.
        parts = [(part, word) for word in _WORD.findall(code) for part in _PART.findall(word)]
        for (one, word), (other, next_word) in set(pairwise(parts)):
            if {name_key(one + other), name_key(other + one)} & self._whole:
                yield from (word, next_word)


def _people(author: Author) -> tuple[Person, ...]:
    return (*(author.origin.people if author.origin else ()), *author.listed)


def _identifying_words(origins: Mapping[str, Origin | None]) -> re.Pattern[str]:
    """Matches these students' ids, each word of their names, and any email address."""
    words = set()
    for submission_id, origin in origins.items():
        origin = origin or Origin()
        names = [origin.group, *(person.name for person in origin.people)]
        ids = [submission_id, *(value for person in origin.people for value in person.ids.values())]
        # A short number is also an ordinary constant.
        words |= {key.partition("@")[0] for key in ids if len(key) > 3 or not key.isdecimal()}
        words |= {
            word for name in (*names, submission_id) for word in re.findall(r"[^\W\d_]{3,}", name)
        }
        words |= {word for name in names for word in re.findall(r"[^\W\d_]+", name)}
    words |= {
        unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode() for word in words
    }
    longest_first = sorted(
        (w for w in words if len(w) >= _SHORTEST_OWN), key=lambda w: (-len(w), w)
    )
    spelt = "".join(f"|(?<![^\\W_]){re.escape(word)}(?![^\\W_])" for word in longest_first)
    return re.compile(_EMAIL + spelt, re.IGNORECASE)
