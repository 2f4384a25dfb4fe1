"""What a marker can do. Each action works out a `PendingChange`, which `perform` saves.

An action states the result that the marker wants, and never a step from whatever is there. Sent
twice, or by two markers, it therefore leaves the same result.
"""

import dataclasses

import msgspec

from grader.review.actions import comments, groups, marks, rubrics, shares, times, undo
from grader.review.actions.base import Action, PendingChange, Refusal, agree
from grader.review.classroom import Classroom
from grader.review.presence import Viewer

_AnyAction = (
    marks.SetItems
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
    | shares.ShareEvenly
    | shares.ShareByColumn
    | undo.Undo
    | undo.Redo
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
    now = {slot: room.decisions.at(slot) for slot in edit.entries}
    entries = {slot: new for slot, new in edit.entries.items() if not agree(now[slot], new)}
    if not entries:
        # It is recorded all the same, or the next undo would take back something earlier.
        entries = now
        edit = dataclasses.replace(edit, summary=f"{edit.summary}, which changed nothing")
    room.save(viewer.marker, edit.summary, entries, edit.undoes, edit.is_chosen)
    return edit
