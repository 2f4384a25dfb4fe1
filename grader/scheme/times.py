"""Times and lengths of time, as staff type them and as spreadsheets rewrite them.

Each function raises ValueError, with the cause, unless the text can mean only one thing.
"""

import re
from datetime import datetime, time, timedelta, timezone, tzinfo

from grader.errors import closest

_MONTHS = (
    "january february march april may june july august september october november december".split()
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? *")
_CLOCK = re.compile(
    r"(?:t|,? at |,? +)(?P<hour>\d{1,2})(?=:| ?[ap]m)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r" ?(?P<half>[ap]m)? ?(?P<offset>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
)
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)?")
_LENGTH = re.compile(r"(\d{1,5}(?:[.,]\d{1,2})?) ?(weeks?|days?|hours?|hrs?|min(?:ute)?s?|[wdh]) ?")
_MINUTES_IN = {"w": 7 * 24 * 60, "d": 24 * 60, "h": 60, "m": 1}


def parse_time(text: str, needs_clock: bool = False) -> datetime:
    """A date alone means the end of that day."""
    plain = _WEEKDAY.sub("", " ".join(text.lower().split()))
    clock = _CLOCK.search(plain)
    year, month, day = _date(plain[: clock.start()] if clock else plain, text)
    if needs_clock and not clock:
        raise ValueError(f"`{text}` has no time of day")
    try:
        at = _time_of_day(clock) if clock else time(23, 59)
        return datetime.combine(datetime(year + 2000 * (year < 100), month, day), at)
    except ValueError:
        raise ValueError(f"`{text}` is not a date and time that exists") from None


def _time_of_day(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    zone = parse_zone(clock["offset"]) if clock["offset"] else None
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), tzinfo=zone)


def _date(plain: str, text: str) -> tuple[int, int, int]:
    parts = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", plain))
    numbers = [int(part) for part in parts if part.isdecimal() and len(part) in (1, 2, 4)]
    named = [
        number
        for part in parts
        for number, name in enumerate(_MONTHS, 1)
        if len(part) > 2 and name.startswith(part)
    ]
    if len(parts) == 3 and len(numbers) == 2 and named:
        day, year = numbers[::-1] if numbers[0] > 31 else numbers
        return year, named[0], day
    if len(parts) != 3 or len(numbers) != 3:
        raise ValueError(f"`{text}` is not a date such as `2026-03-09 17:00`")
    first, second, last = numbers
    if first > 99:
        return first, second, last
    if "." in plain or first > 12 or first == second:
        return last, second, first
    if second > 12:
        return last, first, second
    if not first or not second:
        raise ValueError(f"`{text}` is not a date and time that exists")
    one, other = (f"{d} {_MONTHS[m - 1].title()}" for d, m in [(first, second), (second, first)])
    raise ValueError(f"`{text}` could be {one} or {other}")


def parse_length(text: str) -> timedelta:
    """Such as `2 days`, `36h` or `1 hour 30 minutes`."""
    plain = " ".join(text.lower().split()).removeprefix("+")
    parts = list(_LENGTH.finditer(plain))
    if plain != "0" and (not parts or "".join(match[0] for match in parts) != plain):
        raise ValueError(f"`{text}` is not a length of time such as `2 days` or `15 minutes`")
    return timedelta(
        minutes=sum(float(p[1].replace(",", ".")) * _MINUTES_IN[p[2][0]] for p in parts)
    )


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
