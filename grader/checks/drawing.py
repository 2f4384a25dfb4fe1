"""Calls the support file's `draw` hook. A picture is a help, so a failure here costs no mark."""

import msgspec
from msgspec.structs import replace

from grader.checks.context import Attempt, Context
from grader.results.picture import Picture
from grader.values.text import printable

MAX_CELLS = 2500


def draw(attempt: Attempt, context: Context) -> Picture | None:
    hook = getattr(context.support, "draw", None)
    try:
        picture = hook(attempt) if hook else None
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
    return Picture(printable(picture.caption, 300), rows)
