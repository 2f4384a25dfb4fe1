"""One submission's page. The student's copy leaves out what is hidden; the staff's has it all."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from grader.core.results.model import Place, Results, SubmissionResult
from grader.core.results.student_view import for_student, has_more_for_staff
from grader.languages.registry import language_named
from grader.marking.hand_ins import HandIns
from grader.reports.hand_in.blocks import End, Section, comments_by_end
from grader.reports.hand_in.documents import Document, data_address
from grader.reports.hand_in.files import Work, WorkFile
from grader.reports.hand_in.pdf import page_png
from grader.reports.rendering import render, script_hash
from grader.reports.source import highlighted_lines


class Link(NamedTuple):
    path: str
    label: str


Neighbours = tuple[Link | None, Link | None]


def student_page(
    results: Results, submission: SubmissionResult, hand_ins: HandIns | None = None
) -> str:
    shown = for_student(submission)
    if shown.report:
        # A reason gives its cause, and then what to do about it, which in a class is for staff.
        shown = replace(shown, reason=re.split(r"(?<=\.) (?=[A-Z])", shown.reason)[0])
    return _page(results, shown, hand_ins, for_staff=False)


def both_pages(
    results: Results,
    submission: SubmissionResult,
    neighbours: Neighbours = (None, None),
    hand_ins: HandIns | None = None,
) -> tuple[str, str]:
    """Returns the student's page and the staff's, which mostly differs only by its banner."""
    own = whole = student_page(results, submission, hand_ins)
    if has_more_for_staff(submission):
        whole = _page(results, submission, hand_ins, for_staff=True)
    banner = render("for_staff.html", submission=submission, neighbours=neighbours)
    # Only the staff's page may run a script, and only the banner's.
    whole = whole.replace("; img-src", f"; script-src '{script_hash('steps.js')}'; img-src", 1)
    return own, whole.replace("</header>\n", f"</header>\n{banner}", 1)


def _page(
    results: Results, shown: SubmissionResult, hand_ins: HandIns | None, for_staff: bool
) -> str:
    return render(
        "student.html",
        results=results,
        submission=shown,
        for_staff=for_staff,
        automatic_most=results.automatic_max_score,
        files=list(_files(shown, hand_ins)),
        **listing_values(shown),
    )


def _files(
    shown: SubmissionResult, hand_ins: HandIns | None
) -> Iterator[tuple[WorkFile, list[Section], dict[End, list[int]]]]:
    """Yields the code that was marked, and the whole of any file that has a comment."""
    commented = {comment.file for comment in shown.placed_comments if comment.has_place}
    work = Work(shown, hand_ins if commented or shown.cell_edges else None)
    for file in work.files:
        if file.source is not None or file.name in commented:
            sections = Document(work, file, only_code=file.name not in commented).sections()
            after = comments_by_end(shown.placed_comments, file.name, sections, shown)
            yield file, [_with_pages_drawn(part, work, file, after) for part in sections], after


def _with_pages_drawn(
    section: Section, work: Work, file: WorkFile, after: dict[End, list[int]]
) -> Section:
    """Draws the pages of a PDF that have a comment, and leaves out the others."""
    blocks = []
    for block in section.blocks:
        if not (block.size and block.spot):
            blocks.append(block)
        elif (0, 0, block.spot.figure) in after:
            png = page_png(work.read(file) or b"", block.spot.figure)
            blocks.append(dataclasses.replace(block, image=data_address("image/png", png)))
    return Section(section.cell, blocks)


def listing_values(shown: SubmissionResult) -> dict[str, Any]:
    """Returns what check.html and hand_in.html need: highlighted sources, and lines to point at."""
    notes: dict[tuple[str, int], list[str]] = {}

    def note(place: Place, text: str) -> None:
        notes.setdefault((place.file, place.line), []).append(text)

    for repair in shown.repairs:
        if repair.place:
            note(repair.place, "Repaired to load")
    for check in shown.checks:
        if failure := check.failure:
            for place in failure.places if failure.cause == "rule" else failure.places[-1:]:
                note(place, check.title or check.id)
        for place in check.fix.places if check.fix else ():
            note(place, check.title or check.id)
        for finding in check.findings:
            if finding.place:
                note(finding.place, finding.text)
        for test in check.tests:
            for place in test.failure.places[-1:] if test.failure else ():
                note(place, check.title or check.id)
    language = language_named(shown.language).key
    sources = {file: highlighted_lines(text, language) for file, text in shown.sources.items()}
    file_numbers = {file: number for number, file in enumerate(sources)}
    return {"sources": sources, "file_numbers": file_numbers, "notes": notes}


def staff_page_path(submission: SubmissionResult) -> str:
    """Returns where the staff's copy goes, or nothing if the submission has no page."""
    return (submission.report or "").replace("students/", "staff/", 1)
