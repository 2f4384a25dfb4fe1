"""The queue, and the whole class."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from grader.lms.tables import name_key
from grader.reports.order import without_accents
from grader.results.model import SubmissionResult
from grader.review.classroom import Classroom, Standing, handle_of
from grader.review.presence import Viewer
from grader.review.screens.base import draw, hider, label_of, page_of

_ROWS = 50
_KINDS: dict[str, Callable[[Standing], bool]] = {
    "not graded": lambda standing: standing.final.status == "not_graded",
    "flagged": lambda standing: bool(standing.final.flags),
    "unmarked": lambda standing: bool(standing.unmarked),
}


@dataclass(frozen=True)
class Row:
    handle: str
    label: str
    standing: Standing
    flags: list[str]
    other_marker: str


def queue_screen(
    room: Classroom, viewer: Viewer, kind: str, page: int, others: dict[str, str]
) -> str:
    """Lists whatever needs a person, the most pressing kind first."""
    queued = [each for each in _in_order(room, viewer) if each.is_queued]
    queued.sort(key=lambda each: [not is_kind(each) for is_kind in _KINDS.values()])
    counts = Counter(name for each in queued for name, is_kind in _KINDS.items() if is_kind(each))
    listed = page_of(list(filter(_KINDS[kind], queued)) if kind in _KINDS else queued, page, _ROWS)
    return draw(
        "queue.html",
        room,
        viewer,
        page=listed,
        rows=[_row(room, viewer, each, others) for each in listed.rows],
        kind=kind,
        counts={name: counts[name] for name in _KINDS},
        queued=len(queued),
        notices=room.notices(),
    )


def class_screen(
    room: Classroom, viewer: Viewer, search: str, page: int, others: dict[str, str]
) -> str:
    words = [_searchable(word) for word in search.replace(",", " ").split()]

    def matches(result: SubmissionResult) -> bool:
        text = _searchable(label_of(result, viewer)) if words else ""
        return all(word in text for word in words)

    listed = page_of([each for each in _in_order(room, viewer) if matches(each.final)], page, _ROWS)
    rows = [_row(room, viewer, each, others) for each in listed.rows]
    return draw("class.html", room, viewer, page=listed, rows=rows, search=search)


def _in_order(room: Classroom, viewer: Viewer) -> list[Standing]:
    return [room.standings[name] for name in room.run.order(viewer.anonymous)]


def _row(room: Classroom, viewer: Viewer, standing: Standing, others: dict[str, str]) -> Row:
    final = standing.final
    flags = list(map(hider(room, viewer, final), final.flags)) if final.flags else []
    label = label_of(final, viewer)
    return Row(handle_of(final.id), label, standing, flags, others.get(final.id, ""))


def _searchable(text: str) -> str:
    return name_key(without_accents(text))
