"""The mistake groups, and one group's members side by side."""

from collections import Counter
from dataclasses import dataclass

from grader.core.results.model import SubmissionResult
from grader.records.adjustments.decisions import Comment, Override
from grader.reports.hand_in.blocks import Section
from grader.reports.hand_in.files import WorkFile
from grader.reports.mistakes import Group
from grader.reports.student_page import listing_values
from grader.review.actions.groups import version_of
from grader.review.anonymous import anonymised
from grader.review.classroom import Classroom
from grader.review.labels import label_of
from grader.review.presence import Viewer
from grader.review.screens.base import draw, hider, page_of
from grader.review.screens.work import sections_of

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
    files: list[tuple[WorkFile, list[Section]]]
    notes: dict[tuple[str, int], list[str]]
    overrides: dict[str, Override]
    comments: int


@dataclass(frozen=True)
class Given:
    """A comment or a mark that some members have on one of the group's checks."""

    check: str
    text: str
    count: int
    is_editable: bool
    wording: str = ""
    marks: str = ""


def groups_screen(room: Classroom, viewer: Viewer, page: int) -> str:
    listed = page_of(list(room.run.groups.values()), page, _GROUPS)
    rows = [_group_row(room, viewer, group) for group in listed.rows]
    return draw("groups.html", room, viewer, page=listed, rows=rows)


def group_screen(room: Classroom, viewer: Viewer, group: Group, page: int) -> str:
    by_id = {member.id: member for member in group.members}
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
        given=_given_to_members(room, viewer, group),
        members=[_member(room, viewer, member) for member in listed.rows],
    )


def _given_to_members(room: Classroom, viewer: Viewer, group: Group) -> list[Given]:
    checks, decisions = group.check_ids, room.decisions
    counts, authors = Counter[tuple[str, str, str, str]](), {}
    for member in group.members:
        had = [
            (comment.check, decisions.text_of(comment), comment.wording, "")
            for comment in decisions.all(Comment, member.id).values()
        ]
        overrides = decisions.all(Override, member.id).items()
        had += [
            (check, made.reason, "", str(made.marks)) for check, made in overrides if made.group
        ]
        counts.update(entry for entry in had if entry[0] in checks)
        authors.update(dict.fromkeys(had, member))
    given = []
    for entry, count in counts.most_common():
        check, text, wording, marks = entry
        shown = hider(room, viewer, authors[entry])(text)
        given.append(Given(check, shown, count, shown == text, wording, marks))
    return given


def _group_row(room: Classroom, viewer: Viewer, group: Group) -> GroupRow:
    checks, decisions = group.check_ids, room.decisions
    commented = overridden = 0
    for member in group.members:
        commented += any(c.check in checks for c in decisions.all(Comment, member.id).values())
        overridden += bool(checks & decisions.all(Override, member.id).keys())
    title = hider(room, viewer, group.clearest[0])(group.title)
    return GroupRow(group, title, commented, overridden)


def _member(room: Classroom, viewer: Viewer, result: SubmissionResult) -> GroupMember:
    shown = anonymised(result, hider(room, viewer, result)) if viewer.anonymous else result
    return GroupMember(
        room.run.handle(result.id),
        label_of(room, viewer, result),
        [
            (
                WorkFile(n, name, None, None),
                sections_of(room.run, result.id, n, viewer.anonymous, True),
            )
            for n, name in enumerate(shown.sources)
        ],
        listing_values(shown)["notes"],
        room.decisions.all(Override, result.id),
        len(room.decisions.all(Comment, result.id)),
    )
