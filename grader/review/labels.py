"""What a submission is called, for a marker who may or may not see names."""

from collections.abc import Iterable

from grader.core.results.model import SubmissionResult
from grader.core.values.text import some_of
from grader.records.adjustments.decisions import CLASS
from grader.review.anonymous import alias
from grader.review.classroom import Classroom
from grader.review.presence import Viewer


def label_of(room: Classroom, viewer: Viewer, result: SubmissionResult) -> str:
    return alias(room.run.handle(result.id)) if viewer.anonymous else result.label


def name_owners(room: Classroom, viewer: Viewer, owners: Iterable[str]) -> str:
    """Names the first few owners of some slots, and counts the rest."""
    labels = set()
    for owner in set(owners) - {CLASS}:
        handle = room.run.handle(owner)
        if result := room.run.by_owner.get(owner):
            labels.add(label_of(room, viewer, result))
        elif viewer.anonymous:
            labels.add(alias(handle))
        else:
            labels.add(room.run.missing[handle].label if handle in room.run.missing else owner)
    return some_of(sorted(labels))
