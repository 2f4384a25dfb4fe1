"""Extra credit: marks that add to a score, and not to what it is out of."""

from collections.abc import Iterable
from decimal import Decimal

from grader.core.results.model import Adjustment, total
from grader.core.values.text import plural

CAP = "extra_cap"
"""The kind of the adjustment that takes back whatever is over the cap."""


def capped(marks: Iterable[Decimal], cap: Decimal | None) -> Decimal:
    extra = total(marks)
    return extra if cap is None else min(extra, total([cap]))


def over_the_cap(earned: Iterable[Decimal], cap: Decimal | None) -> tuple[Adjustment, ...]:
    """Takes the extra marks that were earned. Returns the adjustment for them, if there is one."""
    extra = total(earned)
    if cap is None or extra <= cap:
        return ()
    reason = f"Extra credit is capped at {plural(total([cap]), 'mark')}"
    return (Adjustment(CAP, reason, total([cap, -extra])),)
