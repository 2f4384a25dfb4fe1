"""Times and lengths of time, as staff type them and as spreadsheets rewrite them.

Each function raises ValueError, with the cause, unless the text can mean only one thing.
"""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from grader.core.errors import closest
from grader.scheme.dates_in_words import readings_in_words

_SHORT_DATE = re.compile(r"\D*(\d\d)[-/.](\d\d?)[-/.](\d\d)(?!\d)")
_EARLIEST_YEAR = 2020
_A_TERM = timedelta(days=180)
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_DOTTED = re.compile(r"\D*\d+\. ?\d+\.")
# Spellings that dateutil does not know, such as `Tues` and `17:00 pm`, are cut down to one it does.
# Finnish `marraskuu` is November.
_NOISE = re.compile(
    r"^(TUE|WED|THU)[A-Z]*|(JAN|FEB|MAR(?!RAS)|APR|AUG|SEP|OCT|NOV|DEC)[A-Z]+"
    r"|(?<![:\d])((?:1[3-9]|2\d):[:\d]+) ?PM"
)
# dateutil would drop the minutes of `11.59pm`.
_DOTTED_CLOCK = re.compile(r"(?<![\d.:/-])(\d\d?)\.(\d\d)(?![\d./-])")
_SIX_DIGITS = re.compile(r"\d{6}(?!\d)")
_WESTMOST, _EASTMOST = -12 * 3600, 14 * 3600
# dateutil reads `UTC+1` as POSIX does, which is the opposite of what people mean.
_NAMED_OFFSET = re.compile(r"[A-Z]{3} ?[+-]\d+(:\d+)?$")
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)?")
_LENGTH = re.compile(r"(\d{1,5}(?:[.,]\d{1,2})?) ?(weeks?|days?|hours?|hrs?|min(?:ute)?s?|[wdh]) ?")
_MINUTES_IN = {"w": 7 * 24 * 60, "d": 24 * 60, "h": 60, "m": 1}


def parse_time(text: str, needs_clock: bool = False, near: datetime | None = None) -> datetime:
    """Reads a date and time. A date alone means the end of that day.

    `near` is a time of the same course, which shows which end of `26/03/10` is the year.
    """
    try:
        readings = _readings(" ".join(text.split()))
    except (ValueError, OverflowError):
        cause = f"`{text}` is not a date and time that exists, such as `2026-03-09 17:00`"
        raise ValueError(cause) from None
    (time, has_clock), (other, _) = readings[0], readings[-1]
    if time != other:
        raise ValueError(f"`{text}` could be {time.day} {time:%B} or {other.day} {other:%B}")
    if needs_clock and not has_clock:
        raise ValueError(f"`{text}` has no time of day")
    if other_year := with_year_first(text, time):
        time = _likelier(text, time, other_year, near)
    elif time.year < _EARLIEST_YEAR and str(time.year) not in text:
        raise ValueError(f"`{text}` would be in {time.year}; write its year in full")
    return time.replace(microsecond=0) if has_clock else time.replace(hour=23, minute=59)


def with_year_first(text: str, time: datetime) -> datetime | None:
    """Returns the other day that a date such as `26/03/10` could be, having been read as `time`."""
    if not (match := _SHORT_DATE.match(text)):
        return None
    year, month, day = map(int, match.groups())
    try:
        other = time.replace(2000 + year, month, day)
    except ValueError:
        return None
    return other if other != time and other.year >= _EARLIEST_YEAR else None


def _likelier(text: str, one: datetime, other: datetime, near: datetime | None) -> datetime:
    if near:
        likely = [time for time in (one, other) if abs(time.date() - near.date()) < _A_TERM]
        if len(likely) == 1:
            return likely[0]
    elif one.year >= _EARLIEST_YEAR:
        return one  # The year comes last, and `grade` says so if this is its deadline.
    days = " or ".join(f"{time.day} {time:%B %Y}" for time in (one, other))
    raise ValueError(f"`{text}` could be {days}")


def _readings(text: str) -> list[tuple[datetime, bool]]:
    """Reads the text in each order of day and month that its form allows."""
    plain = _NOISE.sub(r"\1\2\3", _DOTTED_CLOCK.sub(r"\1:\2", text.upper()))
    if _SIX_DIGITS.match(plain):
        raise ValueError(text)
    if _YEAR_FIRST.match(plain):
        orders = [False]
    elif _DOTTED.match(plain):
        orders = [True]
    else:
        orders = [True, False]
    try:
        return [_reading(plain, day_first) for day_first in orders]
    except ValueError:
        return readings_in_words(text)


def _reading(text: str, day_first: bool) -> tuple[datetime, bool]:
    """Returns the time, and whether the text gives a time of day."""
    from dateutil.parser import parse

    # dateutil fills what is left out from a default, so two defaults show what that was.
    time, again = (
        parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
        for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1))
    )
    if time.date() != again.date() or _NAMED_OFFSET.search(text.partition(":")[2]):
        raise ValueError(text)
    return time, time.hour == again.hour


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        if not _WESTMOST <= offset <= _EASTMOST:
            raise ValueError(offset)  # Such as the end of `17:00-18:00`.
        return timezone(timedelta(seconds=offset))
    if name:
        raise ValueError(name)  # Such as CST, which several zones share.
    return None


class Length(NamedTuple):
    """Days go by the wall clock, and hours by a stopwatch. They differ when the clocks change."""

    days: timedelta
    hours: timedelta

    def after(self, start: datetime) -> datetime:
        day = start + self.days
        return (
            (day.astimezone(UTC) + self.hours).astimezone(start.tzinfo)
            if start.tzinfo
            else day + self.hours
        )

    def total_seconds(self) -> float:
        return (self.days + self.hours).total_seconds()


def parse_length(text: str) -> Length:
    """Reads a length such as `2 days`, `36h` or `1 hour 30 minutes`."""
    plain = " ".join(text.lower().split()).removeprefix("+")
    parts = list(_LENGTH.finditer(plain))
    if plain != "0" and (not parts or "".join(match[0] for match in parts) != plain):
        raise ValueError(f"`{text}` is not a length of time such as `2 days` or `15 minutes`")

    def total(units: str) -> timedelta:
        given = [(float(p[1].replace(",", ".")), p[2][0]) for p in parts if p[2][0] in units]
        return timedelta(minutes=sum(count * _MINUTES_IN[unit] for count, unit in given))

    return Length(total("wd"), total("hm"))


def parse_zone(text: str) -> tzinfo:
    if text.lower() in ("z", "utc", "gmt"):
        return timezone(timedelta(0), "UTC")
    if match := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    from zoneinfo import ZoneInfo, available_timezones

    # Names such as EST never change for summer, which is seldom what their writer means.
    if "/" in text:
        try:
            return ZoneInfo(text)
        except (KeyError, ValueError, OSError):
            pass
    known = sorted(name for name in available_timezones() if "/" in name)
    meant = closest(text, known) or "Europe/London"
    raise ValueError(f"`{text}` is not a time zone such as `{meant}`")
