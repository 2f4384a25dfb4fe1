"""What every screen says about the whole: progress, and anything that is amiss."""

from typing import Any

from grader.core.results.storage import to_json
from grader.core.values.digest import short_digest
from grader.records.adjustments.decisions import Item, Start
from grader.review.actions.base import version_shown
from grader.review.classroom import Classroom
from grader.review.presence import Viewer


def status_of(
    room: Classroom, viewer: Viewer, only: str, publishing_trouble: str
) -> dict[str, Any]:
    trouble, warning = room.trouble or publishing_trouble, ""
    if room.is_regrading:
        warning = (
            "A run of `grader grade` is under way, or has failed. You can go on: your decisions "
            "are saved, and reach the pages once a run finishes."
        )
    elif trouble:
        cause = "The message may name a student, so it is hidden." if viewer.anonymous else trouble
        warning = f"Your decisions are saved, but the pages cannot be brought up to date. {cause}"
    share = room.share_of(viewer.marker, viewer.anonymous)
    queued, count = room.count_left(among=share), len(share)
    left = room.count_left(only, share) if only else queued
    return {"warning": warning, "queued": queued, "done": count - left, "count": count}


def marks_shown(room: Classroom, submission_id: str) -> str:
    """Names all that a submission's screen says about its mark."""
    rubrics = [(rubric.items, rubric.starts_full) for rubric in room.merger.rubrics.values()]
    final = room.standings[submission_id].final
    return short_digest(to_json((final, rubrics, room.run.course.max_score)))


def news_of(room: Classroom, handle: str, version: str, shown: str, seen: int) -> str:
    """Says what has happened to a submission since its screen was drawn.

    The screen is not redrawn unasked, or a key might land on something that its marker never saw.
    """
    result = room.run.by_handle.get(handle)
    if not result:
        return "The last regrade did not find this submission."
    if version_shown(result) != version:
        return "A regrade has changed this submission."
    if marks_shown(room, result.id) == shown:
        return ""
    for change in reversed(room.decisions.changes[seen:]):
        if any(slot.is_of(Item, Start) or slot.owner == result.id for slot in change.entries):
            return f"{change.marker}: {change.summary}."
    return "A regrade, or an edit to adjustments.csv, has changed the marks here."
