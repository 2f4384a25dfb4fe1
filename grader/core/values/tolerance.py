"""Whether a number is near enough to the expected one. The arithmetic is exact."""

import cmath
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

# Float arithmetic is trusted where the answer is no nearer to the edge than this share.
_DOUBT = 1e-14


def is_within(expected: Any, returned: Any, absolute: float, relative: float) -> bool:
    """Tells whether the difference is at most `absolute`, or at most `relative` of `expected`."""
    if _is_nan(expected):
        return _is_nan(returned)
    if not (_is_finite(expected) and _is_finite(returned)):
        return False
    if cmath.isinf(absolute) or cmath.isinf(relative):
        return True
    if type(expected) is float is type(returned):
        spare = max(absolute, relative * abs(expected)) - abs(returned - expected)
        if 1e-300 + _DOUBT * (abs(expected) + abs(returned)) < abs(spare) < cmath.inf:
            return spare > 0
    # As floats, 1.1 is a little over 0.1 from 1.0. As they are written, it is on the edge.
    return any(
        _exactly_within(expected, returned, absolute, relative, exact)
        for exact in (_as_written, Fraction)
    )


def _exactly_within(
    expected: Any, returned: Any, absolute: float, relative: float, exact: Callable[[Any], Fraction]
) -> bool:
    # Squares are compared, so that complex numbers need no square root.
    real, imaginary = exact(expected.real), exact(expected.imag)
    distance = (exact(returned.real) - real) ** 2 + (exact(returned.imag) - imaginary) ** 2
    size = real**2 + imaginary**2
    return distance <= max(_as_written(absolute) ** 2, _as_written(relative) ** 2 * size)


def _as_written(number: Any) -> Fraction:
    return Fraction(repr(number) if isinstance(number, float) else number)


def _is_nan(number: Any) -> bool:
    if isinstance(number, Decimal):
        return number.is_nan()
    return isinstance(number, float | complex) and cmath.isnan(number)


def _is_finite(number: Any) -> bool:
    if isinstance(number, Decimal):
        return number.is_finite()
    return not isinstance(number, float | complex) or cmath.isfinite(number)
