"""The queue, and the whole class."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from grader.records.adjustments.decisions import Extension
from grader.records.adjustments.extensions import owner_for
from grader.review.classroom import Classroom, Standing
from grader.review.labels import label_of
from grader.review.names import plain_key
from grader.review.presence import Viewer
from grader.review.screens.base import draw, hider, page_of, team_of

_ROWS = 50
_KINDS: dict[str, Callable[[Standing], bool]] = {
    "not graded": lambda standing: standing.final.status == "not_graded",
    "flagged": lambda standing: bool(standing.final.flags),
    "unmarked": lambda standing: bool(standing.unmarked),
}


@dataclass(frozen=True)
class SubmissionRow:
    handle: str
    label: str
    team: str
    standing: Standing
    flags: list[str]
    other_marker: str
    sharer: str


@dataclass(frozen=True)
class MissingRow:
    handle: str
    label: str
    extension: Extension | None


def queue_screen(
    room: Classroom,
    viewer: Viewer,
    kind: str,
    page: int,
    others: dict[str, str],
    everyone: bool,
    is_redrawn: bool,
) -> str:
    """Lists whatever needs a person, the most pressing kind first."""
    share = room.share_of(viewer.marker, viewer.anonymous)
    standings = _in_order(room, viewer) if everyone else map(room.standings.__getitem__, share)
    queued = [standing for standing in standings if standing.is_queued]
    queued.sort(key=lambda standing: [not is_kind(standing) for is_kind in _KINDS.values()])
    counts = Counter(
        name for standing in queued for name, is_kind in _KINDS.items() if is_kind(standing)
    )
    listed = page_of(list(filter(_KINDS[kind], queued)) if kind in _KINDS else queued, page, _ROWS)
    return draw(
        "queue.html",
        room,
        viewer,
        page=listed,
        rows=[_row(room, viewer, standing, others) for standing in listed.rows],
        kind=kind,
        everyone=everyone,
        has_share=len(share) < len(room.standings),
        counts={name: counts[name] for name in _KINDS},
        queued=len(queued),
        notices=room.notices(afresh=not is_redrawn),
    )


def class_screen(
    room: Classroom, viewer: Viewer, search: str, page: int, others: dict[str, str]
) -> str:
    """Lists the students who fit the search, the closest first, including the missing."""
    words = [plain_key(word) for word in search.replace(",", " ").split()]

    def matches(text: str) -> bool:
        text = plain_key(text)
        return all(word in text for word in words)

    def is_found(standing: Standing) -> bool:
        if viewer.anonymous:
            return matches(label_of(room, viewer, standing.final))
        # One at a time, or Tom Ash and Bo Quill's team would be found for Tom Quill.
        return any(map(matches, standing.final.known_as))

    def distance(row: Standing | MissingRow) -> int:
        """Puts Lena before Lenard, and both before Elena."""
        if viewer.anonymous:
            return 0
        known = " ".join(row.final.known_as) if isinstance(row, Standing) else row.label
        parts = set(map(plain_key, re.split(r"[\s,()-]+", known)))
        starts = [any(part.startswith(word) for part in parts) for word in words]
        return sum(word not in parts for word in words) + starts.count(False)

    found = _in_order(room, viewer)
    if words:
        found = list(filter(is_found, found))
    missing = [
        MissingRow(handle, person.label, room.decisions.get(Extension, owner_for(person)))
        for handle, person in room.run.missing.items()
        if matches(person.search_words) and not viewer.anonymous
    ]
    fitting: list[Standing | MissingRow] = [*found, *missing]
    listed = page_of(sorted(fitting, key=distance) if words else fitting, page, _ROWS)
    return draw(
        "class.html",
        room,
        viewer,
        page=listed,
        rows=[
            _row(room, viewer, row, others) if isinstance(row, Standing) else row
            for row in listed.rows
        ],
        has_deadline=room.merger.has_deadline,
        search=search,
    )


def _in_order(room: Classroom, viewer: Viewer) -> list[Standing]:
    return [room.standings[name] for name in room.run.order(viewer.anonymous)]


def _row(
    room: Classroom, viewer: Viewer, standing: Standing, others: dict[str, str]
) -> SubmissionRow:
    final = standing.final
    flags = list(map(hider(room, viewer, final), final.flags)) if final.flags else []
    label, team = label_of(room, viewer, final), team_of(final, viewer)
    return SubmissionRow(
        room.run.handle(final.id),
        label,
        team,
        standing,
        flags,
        others.get(final.id, ""),
        room.marker_of(final.id),
    )
