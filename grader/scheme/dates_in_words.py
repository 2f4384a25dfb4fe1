"""Dates whose month is a word in another language than English, read by dateparser."""

import re
import unicodedata
from datetime import datetime
from functools import cache

_CLOCK = re.compile(r"(?<![\d.])\d\d?[:.h]\d\d(?![\d.]*\d)")
_FULL_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_ALL_NUMBERS = re.compile(r"\d[-/.] ?\d\d?[-/.] ?\d")
# What dateparser stumbles on: Spanish `p. m.`, Portuguese `17h30`, a Japanese Monday, and Baltic,
# Danish and Galician fillers.
_SPACED_HALF = re.compile(r"\b([ap])\. m\.")
_HOUR_SIGN = re.compile(r"(?<=\d)h(?=\d\d)")
_FILLERS = re.compile(r"(?<=\d日)|(?<=\d{4}) m\.|(?<!\S)d\.| gada\b| de(?= (\D|\d{4}))")
# dateutil reads English. In Luba-Katanga, Poland's February is September.
_LEFT_OUT = ("en", "lu")


def readings_in_words(text: str) -> list[tuple[datetime, bool]]:
    """Returns each time that the text means in some language, and whether it has a time of day.

    `listopada` gives two, since it is November in Polish and October in Croatian.
    """
    if _ALL_NUMBERS.search(text) or not _FULL_YEAR.search(text):
        raise ValueError(text)
    text = unicodedata.normalize("NFC", text)
    plain = _FILLERS.sub(" ", _SPACED_HALF.sub(r"\1m", _HOUR_SIGN.sub(":", text)))
    # With its digits all alike, one search of the languages serves many of a class's dates.
    languages = _languages_that_read(re.sub(r"\d", "1", plain))
    times = {time for language in languages if (time := _read(plain, language))}
    # Zones share their abbreviations.
    if not times or any(time.tzinfo for time in times):
        raise ValueError(text)
    return [(time, bool(_CLOCK.search(plain))) for time in sorted(times)]


@cache
def _languages_that_read(text: str) -> list[str]:
    from dateparser.data.languages_info import language_order

    # Languages with a three-letter code are rare, and would only cast doubt on the others.
    common = [name for name in language_order if len(name.partition("-")[0]) == 2]
    return [name for name in common if name not in _LEFT_OUT and _read(text, name)]


def _read(text: str, language: str) -> datetime | None:
    from dateparser.date import DateDataParser

    found = DateDataParser(
        [language],
        settings={
            "STRICT_PARSING": True,
            "PARSERS": ["absolute-time"],
            "RETURN_TIME_AS_PERIOD": True,
            # Normalising drops the marks that tell Thai's January from its March.
            "NORMALIZE": text.isascii(),
        },
    ).get_date_data(text)
    # A time of day must be in digits, since a word such as `Mitternacht` may mean either end.
    return found.date_obj if (found.period == "time") == bool(_CLOCK.search(text)) else None
