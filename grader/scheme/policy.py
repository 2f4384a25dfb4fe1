"""The parts of a mark that people decide: manual criteria and the late policy."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct

from grader.scheme.locations import Locations
from grader.scheme.section import Section
from grader.scheme.times import parse_length, parse_time, parse_zone

COLUMNS = ("id", "name", "version", "override", "reason", "comment", "extension", "submitted")
"""Those of the adjustments file, in which each manual criterion has a column too."""

_AMOUNT = re.compile(r"(\d{1,6}(?:\.\d{1,4})?) ?(%|marks?|points?)")
_RATE = re.compile(r"(.+?)(?: ?(?:per |an? |/ ?)(hour|day|week)| once)")
Parsed = TypeVar("Parsed")


class RubricItem(Section, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^\w[\w.-]*$", description="A short name that never changes")]
    title: Annotated[str, Meta(min_length=1, description="What students read")]
    marks: Annotated[Decimal, Meta(description="What it adds, or takes away if it is negative")]


class Criterion(Section, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^\w[\w.-]*$", description="Its column in adjustments.csv")]
    marks: Annotated[Decimal, Meta(description="The most that staff can give")]
    title: Annotated[str, Meta(description="What students see in place of the id")] = ""
    extra: Annotated[
        bool, Meta(description="Its marks add to the score, and not to the maximum")
    ] = False
    rubric: Annotated[
        tuple[RubricItem, ...], Meta(description="Items that markers apply in `grader review`")
    ] = ()
    start: Annotated[
        Literal["full", "zero"] | None,
        Meta(description="The mark before any item; needed if some add and others take away"),
    ] = None
    file: Annotated[str, Meta(description="The student's file that review opens for it")] = ""
    cells: Annotated[
        tuple[Annotated[str, Meta(pattern=r"\S")], ...],
        Meta(description="The notebook cells that review opens for it, by tag, id or heading"),
    ] = ()


class LatePolicy(Section, frozen=True, kw_only=True):
    deadline: Annotated[str, Meta(description="The last minute on time, such as 2026-03-09 17:00")]
    rate: Annotated[str, Meta(description="Such as `10% per day`, `1 mark per hour`, `20% once`")]
    timezone: Annotated[
        str | None, Meta(description="Such as Europe/London; needed unless the deadline has one")
    ] = None
    grace: Annotated[str, Meta(description="Lateness that is forgiven, such as 15 minutes")] = "0"
    cap: Annotated[str, Meta(description="The largest penalty, such as 50% or 5 marks")] = "100%"
    percent_of: Annotated[
        Literal["available", "earned"], Meta(description="The marks that a percentage is of")
    ] = "available"


class Amount(Struct, frozen=True):
    number: Decimal
    percent: bool

    def of(self, marks: Decimal) -> Decimal:
        return marks * self.number / 100 if self.percent else self.number


class LateRule(Struct, frozen=True):
    """A late policy, with its text parsed."""

    policy: LatePolicy
    deadline: datetime
    grace: timedelta
    rate: Amount
    period: str | None
    cap: Amount


def late_rule(policy: LatePolicy, at: Locations) -> LateRule:
    def read(name: str, parse: Callable[[str], Parsed]) -> Parsed:
        try:
            return parse(getattr(policy, name))
        except ValueError as error:
            raise at.error(("late", name), f"under `{name}`, {error}") from None

    deadline = read("deadline", parse_time).replace(second=0)
    if policy.timezone:
        zone = read("timezone", parse_zone)
        deadline = deadline.astimezone(zone) if deadline.tzinfo else deadline.replace(tzinfo=zone)
    elif not deadline.tzinfo:
        advice = "Add the course's own beneath it, such as `timezone: Europe/London`."
        raise at.error(("late", "deadline"), "the deadline has no time zone", advice)
    if deadline.replace(fold=0).utcoffset() != deadline.replace(fold=1).utcoffset():
        cause = f"the clocks change then, so `{policy.deadline}` comes twice or not at all"
        raise at.error(("late", "deadline"), cause, "Choose another hour.")
    grace, rate, cap = read("grace", parse_length), read("rate", _rate), read("cap", _amount)
    return LateRule(policy, deadline, grace.days + grace.hours, *rate, cap)


def _amount(text: str) -> Amount:
    match = _AMOUNT.fullmatch(" ".join(text.lower().split()))
    if not match or (match[2] == "%" and Decimal(match[1]) > 100):
        raise ValueError(f"`{text}` is not an amount such as `50%` or `5 marks`")
    return Amount(Decimal(match[1]), match[2] == "%")


def _rate(text: str) -> tuple[Amount, str | None]:
    if not (match := _RATE.fullmatch(" ".join(text.lower().split()))):
        raise ValueError(f"`{text}` is not like `10% per day`, `1 mark per hour` or `20% once`")
    return _amount(match[1]), match[2]
