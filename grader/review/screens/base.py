"""What all screens share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any, Generic, TypeVar

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader

from grader.core.results.model import SubmissionResult, tidy
from grader.records.adjustments.decisions import Comment
from grader.reports.hand_in.files import Work
from grader.reports.rendering import environment
from grader.review.anonymous import Hide
from grader.review.classroom import Classroom
from grader.review.presence import Viewer

Listed = TypeVar("Listed")


@dataclass(frozen=True)
class Page(Generic[Listed]):
    """A part of a long list."""

    rows: Sequence[Listed]
    number: int
    pages: int
    count: int


def page_of(rows: Sequence[Listed], number: int, size: int) -> Page[Listed]:
    pages = max(ceil(len(rows) / size), 1)
    number = min(max(number, 1), pages)
    return Page(rows[(number - 1) * size : number * size], number, pages, len(rows))


def team_of(result: SubmissionResult, viewer: Viewer) -> str:
    """Names the people of a team, whom its label does not."""
    if viewer.anonymous or not result.origin or not result.origin.group:
        return ""
    return ", ".join(person.label for person in result.origin.people)


def hider(room: Classroom, viewer: Viewer, result: SubmissionResult) -> Hide:
    """Returns what to apply to a submission's texts before this viewer has them."""
    if not viewer.anonymous:
        return str
    hide = room.run.anonymiser.hider_for(result)
    if not (names := _former_file_names(room, result)):
        return hide
    former = re.compile(rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, names))})(?![\w/])")
    return lambda text: hide(former.sub("a former file", text))


def _former_file_names(room: Classroom, result: SubmissionResult) -> list[str]:
    """Lists the files that have a comment and are no longer in the work, the longest name first."""
    comments, work = room.decisions.all(Comment, result.id), Work(result, room.run.hand_ins)
    anchors = (comment.anchor or comment.spot_anchor for comment in comments.values())
    names = {anchor.file for anchor in anchors if anchor and not work.named(anchor.file)}
    return sorted(names, key=len, reverse=True)


@cache
def _environment() -> Environment:
    """Adds the app's templates to those of the pages, whose macros it shows results with."""
    pages = environment()
    assert pages.loader
    ours = PrefixLoader({"review": FileSystemLoader(Path(__file__).parents[1] / "templates")})
    return pages.overlay(loader=ChoiceLoader([ours, pages.loader]))


def draw(template: str, room: Classroom, viewer: Viewer, **values: Any) -> str:
    shared = {
        "course": room.run.course,
        "tidy": tidy,
        "viewer": viewer,
        "context": {"seen": len(room.decisions.changes), "reading": room.readings},
    }
    return _environment().get_template(f"review/{template}").render(shared | values)
