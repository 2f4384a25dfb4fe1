"""Tells staff what planning has found that does not stop marking."""

import logging
from typing import TypeVar

from msgspec.structs import replace

from grader.checks.planned import PlannedCheck

Planned = TypeVar("Planned", bound=PlannedCheck)


def with_warning(check: Planned, warning: str) -> Planned:
    """Prints the warning now, and keeps it in the check for whoever reuses the plan."""
    logging.getLogger(__name__).warning("Warning: %s", warning)
    return replace(check, warnings=(*check.warnings, warning))
