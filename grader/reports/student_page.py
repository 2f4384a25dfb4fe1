"""One submission's page. The student's copy leaves out what is hidden; the staff's has it all."""

import re
from typing import Any, NamedTuple

from msgspec.structs import replace

from grader.core.results.model import Place, Results, SubmissionResult, total
from grader.core.results.student_view import for_student, has_more_for_staff
from grader.languages.registry import language_named
from grader.reports.rendering import render
from grader.reports.source import highlighted_lines


class Link(NamedTuple):
    path: str
    label: str


Neighbours = tuple[Link | None, Link | None]


def student_page(results: Results, submission: SubmissionResult) -> str:
    shown = for_student(submission)
    if shown.report:
        # A reason gives its cause, and then what to do about it, which in a class is for staff.
        shown = replace(shown, reason=re.split(r"(?<=\.) (?=[A-Z])", shown.reason)[0])
    return _page(results, shown, for_staff=False)


def both_pages(
    results: Results, submission: SubmissionResult, neighbours: Neighbours = (None, None)
) -> tuple[str, str]:
    """Returns the student's page and the staff's, which mostly differs only by its banner."""
    own = whole = student_page(results, submission)
    if has_more_for_staff(submission):
        whole = _page(results, submission, for_staff=True)
    banner = render("for_staff.html", submission=submission, neighbours=neighbours)
    return own, whole.replace("</header>\n", f"</header>\n{banner}", 1)


def _page(results: Results, shown: SubmissionResult, for_staff: bool) -> str:
    return render(
        "student.html",
        results=results,
        submission=shown,
        for_staff=for_staff,
        automatic_most=total([results.max_score, *(-each.max_score for each in results.manual)]),
        **listing_values(shown),
    )


def listing_values(shown: SubmissionResult) -> dict[str, Any]:
    """Returns what check.html and listing.html need: highlighted sources, and lines to point at."""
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
        for test in check.tests:
            for place in test.failure.places[-1:] if test.failure else ():
                note(place, check.title or check.id)
    language = language_named(shown.language).key
    sources = {file: highlighted_lines(text, language) for file, text in shown.sources.items()}
    file_numbers = {file: number for number, file in enumerate(sources)}
    values = {"sources": sources, "file_numbers": file_numbers, "notes": notes}
    return values | {"line_labels": _line_labels(shown)}


def _line_labels(shown: SubmissionResult) -> dict[tuple[str, int], str]:
    """Numbers a notebook's lines as feedback does, so that `7:2` is cell 7, line 2."""
    # In one pass, since `shown.place` would go through every cell for each line.
    edges = {(edge.file, edge.line): edge for edge in shown.cell_edges}
    labels = {}
    for file in {edge.file for edge in shown.cell_edges}:
        edge = Place(file, 1)
        for line in range(1, shown.sources.get(file, "").count("\n") + 2):
            edge = edges.get((file, line), edge)
            within = edge.cell_line + line - edge.line
            labels[file, line] = f"{edge.cell}:{within}" if edge.cell else ""
    return labels


def staff_page_path(submission: SubmissionResult) -> str:
    """Returns where the staff's copy goes, or nothing if the submission has no page."""
    return (submission.report or "").replace("students/", "staff/", 1)
