"""A `style` check, with the linter's settings frozen."""

from grader.checks.planned import PlannedCheck
from grader.scheme.checks import StyleCheck


class PlannedStyle(PlannedCheck, frozen=True, kw_only=True):
    spec: StyleCheck
    settings: dict[str, bytes] = {}
    """By their names in the linter's folder."""
