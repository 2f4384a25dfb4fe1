"""The words for an answer whose container is wrong, whatever its items are."""

from typing import Any

from msgspec.structs import replace

from grader.core.values.compare import Comparison, kind_of, unlisted_in
from grader.core.values.data import Array
from grader.core.values.show import PYTHON, Notation
from grader.core.values.wire import Generated


def wrong_form(
    expected: Any, returned: Any, comparison: Comparison, notation: Notation = PYTHON
) -> str:
    """Finishes a sentence that begins "It returned". Gives "" if the container is right."""
    if comparison.items_only:
        return ""
    are_arrays = isinstance(expected, Array) and isinstance(returned, Array)
    if are_arrays and expected.shape != returned.shape and 0 in (*expected.shape, *returned.shape):
        return f"an array of shape {returned.shape}, not {expected.shape}."
    found = unlisted_in(expected, returned)
    if found is None:
        return ""
    kind = notation.word(found.name)
    wanted = notation.word(kind_of(expected) if found is returned else "a list")
    if isinstance(found, Generated) and notation is PYTHON:
        kind += " (or another iterator, such as `map`)"
    if not replace(comparison, items_only=True, strict_types=False).matches(expected, returned):
        return f"{kind}, not {wanted}." if found is returned else ""
    where = "" if found is returned else "some of them "
    advice = " Put `list(...)` round it." if notation is PYTHON else ""
    return f"the right items, but {where}in {kind} and not in {wanted}.{advice}"
