"""What the support file's hooks are given, and the call of `draw`."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from grader.checks.context import Context
from grader.core.results.picture import Picture
from grader.core.values.text import printable

MAX_CELLS = 2500


@dataclass(frozen=True)
class CallRecord:
    """One call of the student's, as validators and the `draw` hook see it."""

    function: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    returned: Any = None
    expected: Any = None
    callbacks: list[tuple[tuple[Any, ...], Any]] = field(default_factory=list)
    """The arguments and the result of each call that it made to a function that it was given."""
    written: dict[str, str | bytes] = field(default_factory=dict)
    """The files that a run of a whole program made or changed."""


def draw(record: CallRecord, context: Context) -> Picture | None:
    """Asks the hook for a picture. It is only a help, so a failure here costs no mark."""
    if not context.explain_fully:
        return None
    hook = getattr(context.support, "draw", None)
    try:
        picture = hook(record) if hook else None
        picture = msgspec.convert(msgspec.to_builtins(picture), Picture)
    except Exception:
        # The hook is handed whatever the student returned, and need not guard against nonsense.
        return None
    if sum(max(len(row), 1) for row in picture.rows) > MAX_CELLS:
        return None
    rows = [
        [replace(c, text=printable(c.text, 60), label=printable(c.label, 100)) for c in row]
        for row in picture.rows
    ]
    return Picture(printable(picture.caption, 300), rows, tuple(picture.path[: 2 * MAX_CELLS]))
