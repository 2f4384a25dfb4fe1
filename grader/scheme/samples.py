"""Example submissions, with the marks that `grader audit` must give them."""

from decimal import Decimal

from grader.scheme.section import Section


class Sample(Section, frozen=True, kw_only=True):
    path: str
    marks: Decimal | dict[str, Decimal]
