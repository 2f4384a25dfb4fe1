"""What handing in late costs."""

import math
from datetime import UTC, datetime, timedelta
from decimal import ROUND_DOWN, Decimal

from grader.core.results.model import Adjustment, tidy
from grader.core.values.text import plural
from grader.scheme.policy import LateRule

_PERIODS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}


def local(rule: LateRule, time: datetime) -> datetime:
    """Returns the time to the minute, in the course's zone, which is assumed if it names none."""
    zone, time = rule.deadline.tzinfo, time.replace(second=0, microsecond=0)
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


def late_penalty(
    rule: LateRule, due: datetime, submitted: datetime, earned: Decimal, available: Decimal
) -> Adjustment | None:
    """Works out the penalty, or None for work that is on time. Both times are `local`."""
    elapsed = submitted.astimezone(UTC) - due.astimezone(UTC)
    if elapsed <= rule.grace:
        return None
    periods, how_late = 1, "late"
    if rule.period:
        # Days go by the clock on the wall, so the night when it changes is still one day.
        late_by = elapsed if rule.period == "hour" else submitted - due
        periods = max(math.ceil(late_by / _PERIODS[rule.period]), 1)
        how_late = f"{plural(periods, rule.period)} late"
    base = earned if rule.policy.percent_of == "earned" else available
    full, cap = rule.rate.of(base) * periods, rule.cap.of(base)
    if rule.cap.percent and cap >= base:
        cap = max(cap, earned)  # A cap of 100% does not shelter extra credit.
    cost = min(min(full, cap).quantize(Decimal("0.01"), ROUND_DOWN), earned)
    if 0 < base <= min(full, cap) and rule.rate.percent:
        cost = earned  # A penalty of 100% leaves no extra credit either.
    capped = f", capped at {rule.policy.cap}" if cap < full else ""
    reason = (
        f"Handed in {shown(submitted)}, due {shown(due)}: {how_late}, at {rule.policy.rate}{capped}"
    )
    return Adjustment("late", reason, tidy(-cost))


def shown(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}"
