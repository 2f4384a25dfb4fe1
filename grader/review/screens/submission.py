"""One submission: its code, its automatic results and the rubric."""

from dataclasses import dataclass
from decimal import Decimal

from grader.core.results.model import SubmissionResult, total
from grader.core.results.staff_feedback import PlacedComment
from grader.core.values.digest import short_digest
from grader.records.adjustments.apply import submitted_at
from grader.records.adjustments.decisions import Comment, Mark, Override, Submitted
from grader.records.adjustments.extensions import extensions_for
from grader.records.adjustments.merge import placed_comment
from grader.records.adjustments.rubrics import Rubric
from grader.reports.student_page import listing_values
from grader.review.actions.base import version_shown
from grader.review.anonymous import Hide, anonymised
from grader.review.classroom import Classroom
from grader.review.presence import Viewer
from grader.review.screens.base import draw, hider, label_of, team_of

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


@dataclass(frozen=True)
class CommentView:
    id: str
    placed: PlacedComment
    marker: str
    uses: int
    is_editable: bool
    """An anonymous screen must not save its `[hidden]` in place of a name."""


def submission_screen(
    room: Classroom, viewer: Viewer, result: SubmissionResult, only: str, other_marker: str
) -> str:
    standing, decisions = room.standings[result.id], room.decisions
    overrides = decisions.all(Override, result.id)
    hide = hider(room, viewer, standing.final, overrides)
    shown = anonymised(standing.final, hide) if viewer.anonymous else standing.final
    parts = standing.final.adjustments
    handed_in = submitted_at(result, standing.given)
    return draw(
        "submission.html",
        room,
        viewer,
        submission=shown,
        label=label_of(room, viewer, result),
        team=team_of(result, viewer),
        handle=room.run.handle(result.id),
        version=version_shown(result),
        position=room.run.order(viewer.anonymous).index(result.id) + 1,
        only=only,
        other_marker=other_marker,
        so_far=total([shown.automatic or Decimal(0), *(each.change for each in parts)]),
        to_settle=standing.flags_to_settle and short_digest(standing.flags_to_settle),
        criteria=[_criterion(room, result, each) for each in room.merger.rubrics.values()],
        comments=_comments(room, result, hide),
        sheet_comments=[hide(text) for text in _from_the_sheet(room, result)],
        overrides={name: anonymised(each, hide) for name, each in overrides.items()},
        extension=next(iter(extensions_for(decisions, result.id, result.origin).values()), None),
        submitted=decisions.get(Submitted, result.id),
        handed_in=room.merger.time_in_words(handed_in) if handed_in else "",
        has_deadline=room.merger.has_deadline,
        groups={each.id: room.run.group_of.get((result.id, each.id)) for each in result.checks},
        changes=decisions.history(result.id)[: -_RECENT_CHANGES - 1 : -1],
        **listing_values(shown),
    )


def _criterion(room: Classroom, result: SubmissionResult, rubric: Rubric) -> CriterionView:
    name, standing = rubric.criterion.id, room.standings[result.id]
    mark, marks = room.decisions.get(Mark, result.id, name), standing.given.manual.get(name)
    holders = {item: room.decisions.item_uses[name, item] for item in rubric.items}
    return CriterionView(rubric, mark, marks, name in standing.unmarked, holders)


def _comments(room: Classroom, result: SubmissionResult, hide: Hide) -> list[CommentView]:
    views = []
    for name, comment in room.decisions.all(Comment, result.id).items():
        text, uses = room.decisions.text_of(comment), room.decisions.wording_uses[comment.wording]
        placed = anonymised(placed_comment(text, comment, result), hide)
        views.append(CommentView(name, placed, comment.marker, uses, placed.text == text))
    return views


def _from_the_sheet(room: Classroom, result: SubmissionResult) -> list[str]:
    ours = set(map(room.decisions.text_of, room.decisions.all(Comment, result.id).values()))
    return [text for text in room.standings[result.id].final.comments if text not in ours]
