"""Dates as an LMS writes them in any language, read with the Unicode CLDR's names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache
from typing import NamedTuple

_CLOCK = re.compile(r"(?<![\d.])(\d\d?)[:.h](\d\d)(?::(\d\d))?(?![\d.]*\d)")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_MORNING, _AFTERNOON = re.compile("am|上午|午前|오전"), re.compile("pm|下午|晚上|午後|오후")
# These come first, and need no weekday to confirm them.
_COMMON = ("en", "de", "de_AT", "fr", "es", "pt", "it", "nl")
_FILLERS = "am pm at um uhr de del as a le h alle ore om uur kl klo den d \u0433 \u0440".split()
_SHORTEST_ABBREVIATION = 3


class _Names(NamedTuple):
    months: dict[str, int]
    weekdays: dict[str, int]
    morning: str
    afternoon: str


def in_numbers(text: str) -> str:
    """Rewrites `vrijdag, 13 maart 2026, 09:04` as `2026-03-13 09:04`, or raises `ValueError`."""
    *_, clock = None, *_CLOCK.finditer(text)
    rest = text[: clock.start()] + " " + text[clock.end() :] if clock else text
    # A time zone would be lost, and so would a second time.
    if re.search(r"\b(?!AM|PM)[A-Z]{2,4}\b|[+:]\d", rest):
        raise ValueError(text)
    words = _words(rest)
    numbers = sorted(map(int, re.findall(r"\d+", rest)))
    if (match := _EAST_ASIAN.search(rest)) and len(numbers) == 3:
        day, names = date(*map(int, match.groups())), _names("en")
    else:
        day, names = _day(words, numbers, bool(clock))
    if not clock:
        return day.isoformat()
    hour = int(clock[1])
    if names.afternoon in words or any(map(_AFTERNOON.fullmatch, words)):
        hour = hour % 12 + 12
    elif hour == 12 and (names.morning in words or any(map(_MORNING.fullmatch, words))):
        hour = 0
    return f"{day} {hour:02}:{clock[2]}:{clock[3] or '00'}"


def _day(words: list[str], numbers: list[int], has_clock: bool) -> tuple[date, _Names]:
    """Finds the language by its month, and its weekday: `listopada` is two different months."""
    if len(numbers) != 2 or not 2000 <= numbers[1] < 2100:
        raise ValueError(numbers)
    readings = []
    for language in _languages():
        names = _names(language)
        months = {names.months[word] for word in words if word in names.months}
        days = [date(numbers[1], month, numbers[0]) for month in months if _exists(numbers, month)]
        weekdays = {names.weekdays[word] for word in words if word in names.weekdays}
        confirmed = [day for day in days if day.weekday() in weekdays]
        known = {*names.months, *names.weekdays, names.morning, names.afternoon, *_FILLERS}
        settled = confirmed or (days if language in _COMMON and not weekdays else [])
        if len(settled) == 1 and known.issuperset(words):
            return settled[0], names
        # A word that is left over, such as `noon` or `Pacific`, may change the time. It is let by
        # only in the full form that an LMS writes, where a translation adds words that we lack.
        if not known.issuperset(words):
            if confirmed and language == "en":
                raise ValueError(words)
            days = confirmed if has_clock else []
        # It may also be `pm` in another language that has the same month.
        for day in days:
            has_half = names.morning in words or names.afternoon in words
            readings.append(((day in confirmed, has_half), day, names))
    best = max((rank for rank, _, _ in readings), default=None)
    likeliest = {day: names for rank, day, names in readings if rank == best}
    if len(likeliest) != 1:
        raise ValueError(words)
    return likeliest.popitem()


def _exists(numbers: list[int], month: int) -> bool:
    try:
        date(numbers[1], month, numbers[0])
    except ValueError:
        return False
    return True


def _languages() -> Iterator[str]:
    from babel.localedata import locale_identifiers

    yield from _COMMON
    yield from sorted(each for each in locale_identifiers() if len(each) == 2)
    yield "sr_Latn"


@cache
def _names(language: str) -> _Names:
    from babel import Locale

    locale = Locale.parse(language)
    months: dict[str, int] = {}
    weekdays: dict[str, int] = {}
    for context in "format", "stand-alone":
        for width in "wide", "abbreviated":
            for number, name in locale.months[context][width].items():
                # Catalan's is `de març`, and Vietnamese's is only a number.
                months |= dict.fromkeys(_words(name)[-1:], number)
            weekdays |= _telling_words(locale.days[context][width])
    if language == "he":
        months |= {f"ב{name}": number for name, number in months.items()}  # "In January".
    if language in _COMMON:
        months = _abbreviations(months) | months
    halves = locale.day_periods["format"]["abbreviated"]
    return _Names(months, weekdays, *("".join(_words(halves[each])) for each in ("am", "pm")))


def _telling_words(names: Mapping[int, str]) -> dict[str, int]:
    """Picks each name's first word that no other has: Hebrew's weekdays all start with `day`."""
    uses = Counter(word for name in names.values() for word in _words(name))
    telling: dict[str, int] = {}
    for number, name in names.items():
        own = [word for word in _words(name) if uses[word] == 1]
        if own:
            telling[own[0]] = number
    return telling


def _abbreviations(months: dict[str, int]) -> dict[str, int]:
    """Lists the starts of names that fit only one month."""
    fitting: dict[str, set[int]] = {}
    for name, number in months.items():
        for length in range(_SHORTEST_ABBREVIATION, len(name)):
            fitting.setdefault(name[:length], set()).add(number)
    return {start: min(numbers) for start, numbers in fitting.items() if len(numbers) == 1}


def _words(text: str) -> list[str]:
    """Splits text into words without case or accents. `p. m.` is one word."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(c for c in letters if not unicodedata.category(c).startswith("M"))
    joined = re.sub(r"\b([^\W\d])\. ?([^\W\d])\b", r"\1\2", unicodedata.normalize("NFC", bare))
    return re.findall(r"[^\W\d_]+", joined)
