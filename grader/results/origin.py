"""Whose work a submission is, and when it came."""

from datetime import datetime

from msgspec import Struct


class Person(Struct, frozen=True, omit_defaults=True):
    name: str = ""
    ids: dict[str, str] = {}
    """By kind, such as `email`. They are text, so leading zeros are kept."""


class Origin(Struct, frozen=True, omit_defaults=True):
    source: str = ""
    """The LMS, or `git`."""
    people: tuple[Person, ...] = ()
    submitted: datetime | None = None
    """It has no time zone if the LMS gave none."""
    late: bool = False
    """The LMS says so, perhaps without saying by how much."""
