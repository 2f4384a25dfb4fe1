"""Whose work a submission is, and when it came."""

from datetime import datetime

from msgspec import Struct

TIMED_BY_ROSTER = ("Moodle", "Canvas", "")
"""The sources whose downloads have no times of handing in."""


class Person(Struct, frozen=True, omit_defaults=True):
    name: str = ""
    """Empty if the marking is anonymous."""
    ids: dict[str, str] = {}
    """By kind, such as `email`. They are text, so leading zeros are kept."""

    @property
    def label(self) -> str:
        """Returns the name with an id, which tells apart two people of one name."""
        first = next(iter(self.ids.values()), "")
        return f"{self.name} ({first})" if self.name and first else self.name or first

    @property
    def search_words(self) -> str:
        return " ".join([self.name, *self.ids.values()])


class Origin(Struct, frozen=True, omit_defaults=True):
    source: str = ""
    """The LMS, or `git`."""
    people: tuple[Person, ...] = ()
    submitted: datetime | None = None
    """It has no time zone if the LMS gave none."""
    late: bool = False
    """The LMS says so, perhaps without saying by how much."""
    group: str = ""
    commit: str = ""
    """The one that was marked, if it was read from a clone's history."""
    flags: tuple[str, ...] = ()
    """For staff. They are kept apart from the files, whose version a roster must not change."""
    due: datetime | None = None
    """Its own deadline in the LMS, by an override or an extension."""
    unread_status: str = ""
    """What the LMS says of it in words that we cannot read, and that may excuse lateness."""
    has_unread_time: bool = False
    """The roster says when it was handed in, in a way that cannot be read beyond doubt."""
    folder: str = ""
    """The name by which the LMS knows where its feedback goes."""
