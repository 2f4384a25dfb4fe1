"""Dates, times and durations as lists of plain parts. `datetime` is imported only for one."""

import sys
from typing import Any


def time_parts(value: Any) -> list[Any] | None:
    """Returns None for any other value, which includes one of a subclass."""
    module = sys.modules.get("_datetime") or sys.modules.get("datetime")
    kind = type(value)
    if kind is not getattr(module, kind.__name__, None):
        return None
    if kind.__name__ == "timedelta":
        return ["timedelta", value.days, value.seconds, value.microseconds]
    if kind.__name__ == "date":
        return ["date", value.isoformat()]
    if kind.__name__ in ("datetime", "time"):
        return [kind.__name__, value.isoformat(), getattr(value.tzinfo, "key", None) or ""]
    return None


def time_from_parts(parts: list[Any]) -> Any:
    import datetime

    match parts:
        case ["timedelta", int(days), int(seconds), int(microseconds)]:
            return datetime.timedelta(days, seconds, microseconds)
        case ["date", str(text)]:
            return datetime.date.fromisoformat(text)
        case ["time", str(text), str(zone)]:
            time = datetime.time.fromisoformat(text)
            return time.replace(tzinfo=_zone(zone) or time.tzinfo)
        case ["datetime", str(text), str(zone)]:
            moment, place = datetime.datetime.fromisoformat(text), _zone(zone)
            if not place:
                return moment
            local = moment.replace(tzinfo=place)
            # When the clocks go back an hour comes twice, and the offset says which is meant.
            return local if local.utcoffset() == moment.utcoffset() else local.replace(fold=1)
    raise ValueError("it is not a date or a time")


def _zone(name: str) -> Any:
    """Returns the time zone, or None if this machine does not know it."""
    if not name:
        return None
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return None
