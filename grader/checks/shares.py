"""The rounding of partial credit."""

from decimal import ROUND_HALF_UP, Decimal

_HUNDREDTH = Decimal("0.01")


def share(marks: Decimal, passed: int | Decimal, total: int | Decimal) -> Decimal:
    """Works out partial credit, to the nearest hundredth. It never rounds up to full marks."""
    nearest = (marks * passed / total).quantize(_HUNDREDTH, ROUND_HALF_UP)
    return marks if passed >= total else max(min(nearest, marks - _HUNDREDTH), Decimal(0))
