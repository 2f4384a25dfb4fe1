"""One submission: its code, its automatic results and the rubric."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from grader.core.results.model import SubmissionResult, total
from grader.core.results.staff_feedback import PlacedComment
from grader.core.values.digest import short_digest
from grader.records.adjustments.apply import submitted_at
from grader.records.adjustments.decisions import Comment, Mark, Override, Submitted
from grader.records.adjustments.extensions import extensions_for
from grader.records.adjustments.merge import placed_comment
from grader.records.adjustments.rubrics import Rubric
from grader.reports.hand_in.blocks import comments_by_end
from grader.reports.hand_in.files import Work
from grader.reports.student_page import listing_values
from grader.review.actions.base import version_shown
from grader.review.anonymous import Hide, anonymised
from grader.review.classroom import Classroom
from grader.review.labels import label_of
from grader.review.presence import Viewer
from grader.review.screens.base import draw, hider, team_of
from grader.review.screens.work import Opening, opening_of, sections_of, tree_of
from grader.review.status import marks_shown

_RECENT_CHANGES = 5


@dataclass(frozen=True)
class CriterionView:
    rubric: Rubric
    mark: Mark | None
    """As given in the app."""
    marks: Decimal | None
    """What counts, from the app or from adjustments.csv."""
    is_unmarked: bool
    holders: dict[str, int]
    """How many submissions have each item."""
    opening: Opening | None


@dataclass(frozen=True)
class Focus:
    """What a tab is looking at."""

    only: str = ""
    """The one criterion that the marker is going through the class with, if any."""
    file: int | None = None
    drawn: str = ""
    """Names the file's pane as the tab has it. If that still holds, it is not sent again."""


@dataclass(frozen=True)
class CommentView:
    id: str
    placed: PlacedComment
    marker: str
    uses: int
    is_editable: bool
    """An anonymous screen must not save its `[hidden]` in place of a name."""


def submission_screen(
    room: Classroom, viewer: Viewer, result: SubmissionResult, focus: Focus, other_marker: str
) -> str:
    standing, decisions = room.standings[result.id], room.decisions
    overrides = decisions.all(Override, result.id)
    hide = hider(room, viewer, standing.final)
    shown = anonymised(standing.final, hide) if viewer.anonymous else standing.final
    changes = [part.change for part in standing.final.adjustments]
    handed_in = submitted_at(result, standing.given)
    work, listing = Work(result, room.run.hand_ins), listing_values(shown)
    criteria = [_criterion(room, result, rubric) for rubric in room.merger.rubrics.values()]
    comments = _comments(room, work, hide)
    share = room.share_of(viewer.marker, viewer.anonymous)
    number = focus.file if focus.file is not None else _first_file(criteria, focus.only)
    return draw(
        "submission.html",
        room,
        viewer,
        submission=shown,
        label=label_of(room, viewer, result),
        team=team_of(result, viewer),
        handle=room.run.handle(result.id),
        version=version_shown(result),
        marks_shown=marks_shown(room, result.id),
        position=f"{share.index(result.id) + 1} of {len(share)}" if result.id in share else "",
        sharer=room.marker_of(result.id),
        only=focus.only,
        work=work,
        tree=list(tree_of(work, hide)),
        hide=hide,
        pane=_pane(room, viewer, work, number, shown, comments, listing, focus.drawn),
        other_marker=other_marker,
        so_far=total([shown.automatic or Decimal(0), *changes]),
        to_settle=standing.flags_to_settle and short_digest(standing.flags_to_settle),
        criteria=criteria,
        comments=comments,
        sheet_comments=[hide(text) for text in _from_the_sheet(room, result)],
        overrides={name: anonymised(override, hide) for name, override in overrides.items()},
        extension=next(iter(extensions_for(decisions, result.id, result.origin).values()), None),
        submitted=decisions.get(Submitted, result.id),
        handed_in=room.merger.time_in_words(handed_in) if handed_in else "",
        has_deadline=room.merger.has_deadline,
        groups={check.id: room.run.group_of.get((result.id, check.id)) for check in result.checks},
        changes=decisions.history(result.id)[: -_RECENT_CHANGES - 1 : -1],
        **listing,
    )


def _first_file(criteria: list[CriterionView], only: str) -> int:
    """Chooses the file to open: that of the criterion to be marked, or else the marked code."""
    wanted = [view for view in criteria if view.rubric.criterion.id == only]
    wanted += [*(view for view in criteria if view.is_unmarked), *criteria]
    opening = wanted[0].opening if wanted else None
    return opening.file if opening and opening.file is not None else 0


def _pane(
    room: Classroom,
    viewer: Viewer,
    work: Work,
    number: int,
    shown: SubmissionResult,
    comments: list[CommentView],
    listing: dict[str, Any],
    drawn: str,
) -> dict[str, Any] | None:
    if not work.files:
        return None
    file = work.files[number if 0 <= number < len(work.files) else 0]
    result, anonymous = work.result, viewer.anonymous
    state = result.id, version_shown(result), file.number, anonymous, comments, listing["notes"]
    pane = {"file": replace(file, name=hider(room, viewer, result)(file.name))}
    if (digest := short_digest(state)) == drawn:
        return pane | {"digest": digest, "sections": None}
    sections = sections_of(room.run, result.id, file.number, anonymous)
    placed = [comment.placed for comment in comments]
    after = comments_by_end(placed, pane["file"].name, sections, shown)
    return pane | {"digest": digest, "sections": sections, "after": after}


def _criterion(room: Classroom, result: SubmissionResult, rubric: Rubric) -> CriterionView:
    name, standing = rubric.criterion.id, room.standings[result.id]
    mark, marks = room.decisions.get(Mark, result.id, name), standing.given.manual.get(name)
    holders = {item: room.decisions.item_uses[name, item] for item in rubric.items}
    tied = (opening_of(room.run, result.id, c) for c in room.run.automatic.criteria if c.id == name)
    return CriterionView(rubric, mark, marks, name in standing.unmarked, holders, next(tied, None))


def _comments(room: Classroom, work: Work, hide: Hide) -> list[CommentView]:
    views, comments = [], room.decisions.all(Comment, work.result.id)
    uses_by_text = room.decisions.uses_by_text() if comments else {}
    for name, comment in comments.items():
        text = room.decisions.text_of(comment)
        placed, uses = anonymised(placed_comment(text, comment, work), hide), uses_by_text[text]
        views.append(CommentView(name, placed, comment.marker, uses, placed.text == text))
    return views


def _from_the_sheet(room: Classroom, result: SubmissionResult) -> list[str]:
    ours = set(map(room.decisions.text_of, room.decisions.all(Comment, result.id).values()))
    return [text for text in room.standings[result.id].final.comments if text not in ours]
