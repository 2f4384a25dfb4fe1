"""How far the marking has got, how the markers compare, and every change that was made."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from grader.core.results.model import CriterionInfo, tidy
from grader.core.results.storage import ADJUSTMENTS
from grader.records.adjustments.decisions import CLASS, Mark, ReviewChange
from grader.review.actions.undo import undone
from grader.review.classroom import Classroom
from grader.review.labels import name_owners
from grader.review.presence import Viewer
from grader.review.screens.base import draw, page_of

_CHANGES = 50


@dataclass(frozen=True)
class Tally:
    count: int
    mean: Decimal | None


@dataclass(frozen=True)
class Progress:
    criterion: CriterionInfo
    left: int
    everyone: Tally
    by_marker: dict[str, Tally]


@dataclass(frozen=True)
class HistoryRow:
    change: ReviewChange
    is_undone: bool
    handle: str
    label: str


def progress_screen(room: Classroom, viewer: Viewer) -> str:
    standings = room.standings.values()
    return draw(
        "progress.html",
        room,
        viewer,
        criteria=[_progress(room, criterion) for criterion in room.run.course.manual],
        final=_tally(
            [standing.final.score for standing in standings if standing.final.score is not None]
        ),
        queued=room.count_left(),
    )


def history_screen(room: Classroom, viewer: Viewer, page: int) -> str:
    listed, gone = page_of(room.decisions.changes[::-1], page, _CHANGES), undone(room.decisions)
    rows = []
    for change in listed.rows:
        owners = {slot.owner for slot in change.entries} - {CLASS}
        rows.append(
            HistoryRow(change, change.number in gone, *_handle_and_label(room, viewer, owners))
        )
    return draw("history.html", room, viewer, page=listed, rows=rows)


def _handle_and_label(room: Classroom, viewer: Viewer, owners: set[str]) -> tuple[str, str]:
    """Names the owners, after the handle of their submission if they have just one."""
    ids = {result.id for result in map(room.run.by_owner.get, owners) if result}
    return room.run.handle(*ids) if len(ids) == 1 else "", name_owners(room, viewer, owners)


def _progress(room: Classroom, criterion: CriterionInfo) -> Progress:
    given: dict[str, list[Decimal]] = {}
    for name, standing in room.standings.items():
        if (marks := standing.given.manual.get(criterion.id)) is not None:
            mark = room.decisions.get(Mark, name, criterion.id)
            marker = room.spelling_of(mark.marker) if mark else ADJUSTMENTS
            given.setdefault(marker, []).append(marks)
    everyone = _tally([marks for own in given.values() for marks in own])
    by_marker = {marker: _tally(given[marker]) for marker in sorted(given, key=str.casefold)}
    return Progress(criterion, room.count_left(criterion.id), everyone, by_marker)


def _tally(marks: Sequence[Decimal]) -> Tally:
    mean = tidy(round(sum(marks) / Decimal(len(marks)), 2)) if marks else None
    return Tally(len(marks), mean)
