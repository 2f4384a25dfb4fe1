"""The parts of a mark that people decide: manual criteria and the late policy."""

from decimal import Decimal

from grader.scheme.section import Section


class Criterion(Section, frozen=True, kw_only=True):
    id: str
    marks: Decimal
    title: str = ""


class LatePolicy(Section, frozen=True, kw_only=True):
    deadline: str
