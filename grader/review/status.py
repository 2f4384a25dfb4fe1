"""What every screen says about the whole: progress, and anything that is amiss."""

from typing import Any

from grader.records.adjustments.decisions import CLASS, Wording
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
    queued, count = room.count_left(), len(room.standings)
    left = room.count_left(only) if only else queued
    return {"warning": warning, "queued": queued, "done": count - left, "count": count}


def news_of(room: Classroom, handle: str, version: str, seen: int) -> str:
    """Says what has happened to a submission since its screen was drawn.

    The screen is not redrawn unasked, or a key might land on something that its marker never saw.
    """
    result = room.run.by_handle.get(handle)
    if not result or version_shown(result) != version:
        return "A regrade has changed this submission."
    for change in reversed(room.decisions.changes[seen:]):
        for slot, decision in change.entries.items():
            is_rubric = slot.owner == CLASS and not isinstance(decision, Wording)
            if is_rubric or slot.owner == result.id:
                return f"{change.marker}: {change.summary}."
    return ""
