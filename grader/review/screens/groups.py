"""The mistake groups, and one group's members side by side."""

from dataclasses import dataclass
from typing import Any

from grader.core.results.model import SubmissionResult
from grader.records.adjustments.decisions import Comment, Override
from grader.reports.mistakes import Group
from grader.reports.student_page import listing_values
from grader.review.actions.groups import version_of
from grader.review.anonymous import anonymised
from grader.review.classroom import Classroom
from grader.review.presence import Viewer
from grader.review.screens.base import draw, hider, label_of, page_of

_GROUPS, _MEMBERS = 50, 12


@dataclass(frozen=True)
class GroupRow:
    group: Group
    title: str
    commented: int
    overridden: int
    """How many members have a comment on its check, and how many a mark for it."""


@dataclass(frozen=True)
class GroupMember:
    handle: str
    label: str
    listing: dict[str, Any]
    overrides: dict[str, Override]
    comments: int


def groups_screen(room: Classroom, viewer: Viewer, page: int) -> str:
    listed = page_of(list(room.run.groups.values()), page, _GROUPS)
    rows = [_group_row(room, viewer, each) for each in listed.rows]
    return draw("groups.html", room, viewer, page=listed, rows=rows)


def group_screen(room: Classroom, viewer: Viewer, group: Group, page: int) -> str:
    by_id = {each.id: each for each in group.members}
    members = [by_id[name] for name in room.run.order(viewer.anonymous) if name in by_id]
    listed, (clearest, check) = page_of(members, page, _MEMBERS), group.clearest
    hide = hider(room, viewer, clearest)
    return draw(
        "group.html",
        room,
        viewer,
        row=_group_row(room, viewer, group),
        version=version_of(group),
        check=anonymised(check, hide),
        page=listed,
        members=[_member(room, viewer, each) for each in listed.rows],
    )


def _group_row(room: Classroom, viewer: Viewer, group: Group) -> GroupRow:
    checks, decisions = {each.id for each in (group.checks[0], *group.also)}, room.decisions
    commented = overridden = 0
    for member in group.members:
        commented += any(c.check in checks for c in decisions.all(Comment, member.id).values())
        overridden += bool(checks & decisions.all(Override, member.id).keys())
    title = hider(room, viewer, group.clearest[0], group.title)(group.title)
    return GroupRow(group, title, commented, overridden)


def _member(room: Classroom, viewer: Viewer, result: SubmissionResult) -> GroupMember:
    shown = anonymised(result, hider(room, viewer, result)) if viewer.anonymous else result
    return GroupMember(
        room.run.handle(result.id),
        label_of(room, viewer, result),
        listing_values(shown),
        room.decisions.all(Override, result.id),
        len(room.decisions.all(Comment, result.id)),
    )
