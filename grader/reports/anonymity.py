"""The words in a student's work that say whose it is."""

import re
import unicodedata
from collections.abc import Mapping

from grader.core.results.origin import Origin

_SHORTEST = 2
_EMAIL = r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"


def identifying_words(origins: Mapping[str, Origin | None]) -> re.Pattern[str]:
    """Matches these students' ids, each word of their names, and any email address."""
    words = set()
    for submission_id, origin in origins.items():
        origin = origin or Origin()
        names = [origin.group, *(person.name for person in origin.people)]
        ids = [submission_id, *(value for person in origin.people for value in person.ids.values())]
        # A short number is also an ordinary constant.
        words |= {each.partition("@")[0] for each in ids if len(each) > 3 or not each.isdecimal()}
        words |= {
            word for name in (*names, submission_id) for word in re.findall(r"[^\W\d_]{3,}", name)
        }
        words |= {word for name in names for word in re.findall(r"[^\W\d_]+", name)}
    words |= {
        unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode() for word in words
    }
    longest_first = sorted((w for w in words if len(w) >= _SHORTEST), key=lambda w: (-len(w), w))
    spelt = "".join(f"|(?<![^\\W_]){re.escape(word)}(?![^\\W_])" for word in longest_first)
    return re.compile(_EMAIL + spelt, re.IGNORECASE)
