"""What a marker can do. Each action works out a `PendingChange`, which `perform` saves."""

import msgspec

from grader.review.actions import comments, groups, marks, rubrics, times, undo
from grader.review.actions.base import Action, PendingChange, Refusal
from grader.review.classroom import Classroom
from grader.review.presence import Viewer

_AnyAction = (
    marks.ToggleItem
    | marks.TypeMark
    | marks.ClearMark
    | marks.SetOverride
    | marks.Settle
    | times.SetExtension
    | times.ExtendMissing
    | times.SetSubmitted
    | rubrics.AddItem
    | rubrics.EditItem
    | rubrics.DeleteItem
    | rubrics.SetStart
    | comments.AddComment
    | comments.EditComment
    | comments.DeleteComment
    | groups.CommentOnGroup
    | groups.MarkGroup
    | undo.Undo
)


def perform(body: bytes, room: Classroom, viewer: Viewer) -> PendingChange:
    """Does what a request asks, unless that would replace what its sender has not seen."""
    try:
        action: Action = msgspec.json.decode(body, type=_AnyAction, strict=False)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refusal(f"The request cannot be read: {error}") from error
    edit = action.edit(room, viewer)
    if edit.undoes is None:  # An undo has made its own checks.
        action.refuse_unseen(edit.entries, room, viewer)
    entries = {slot: new for slot, new in edit.entries.items() if room.decisions.at(slot) != new}
    if entries:
        room.save(viewer.marker, edit.summary, entries, edit.undoes)
    return edit
