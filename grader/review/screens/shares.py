"""Who is to mark whom, and the ways to share the class out."""

from collections import Counter

from grader.core.errors import InputError, in_sentences
from grader.review.classroom import Classroom
from grader.review.presence import Viewer
from grader.review.roster_columns import roster_columns
from grader.review.screens.base import draw


def shares_screen(room: Classroom, viewer: Viewer) -> str:
    sizes = Counter(map(room.marker_of, room.standings))
    left = Counter(room.marker_of(name) for name, work in room.standings.items() if work.is_queued)
    try:
        columns, trouble = roster_columns(room), ""
    except InputError as error:
        hidden = "The roster cannot be read, or there is none."
        columns, trouble = {}, hidden if viewer.anonymous else in_sentences(error)
    return draw(
        "shares.html",
        room,
        viewer,
        rows=[(marker, sizes[marker], left[marker]) for marker in sorted(sizes, key=str.casefold)],
        markers=sorted(filter(None, sizes), key=str.casefold),
        columns={name: sorted(set(values.values()) - {""}) for name, values in columns.items()},
        trouble=trouble,
    )
