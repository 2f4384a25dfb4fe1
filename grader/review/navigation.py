"""Which submission a key leads to."""

from collections.abc import Container
from typing import Literal

from grader.review.classroom import Classroom, Standing
from grader.review.presence import Viewer

Way = Literal["next", "previous", "unmarked", "queued"]


def destination(
    room: Classroom, viewer: Viewer, start: str, way: Way, only: str, taken: Container[str]
) -> str | None:
    """Finds the first submission that way, in the marker's share, which nobody else is on.

    The search for work to do wraps round. `only` limits it to one criterion.
    """
    order = room.run.order(viewer.anonymous)
    share = set(room.share_of(viewer.marker, viewer.anonymous))
    at = order.index(start) if start else -1
    if way == "previous":
        candidates = order[:at][::-1]
    elif way == "next":
        candidates = order[at + 1 :]
    else:
        candidates = order[at + 1 :] + order[: max(at, 0)]
    wanted = (name for name in candidates if _is_wanted(room.standings[name], way, only))
    return next((name for name in wanted if name in share and name not in taken), None)


def _is_wanted(standing: Standing, way: Way, only: str) -> bool:
    if way == "unmarked":
        return only in standing.unmarked if only else bool(standing.unmarked)
    return standing.is_queued if way == "queued" else True
