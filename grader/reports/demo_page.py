"""The demo's front page, which picks from the marked classes one example of each thing to see."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from grader.core.results.model import CheckResult, Results, SubmissionResult
from grader.core.results.student_view import for_student
from grader.reports.class_page import class_page
from grader.reports.mistakes import group_by_mistake
from grader.reports.rendering import render
from grader.reports.student_page import listing_values

Test = Callable[[SubmissionResult, CheckResult], object]

_SIGHTS: list[tuple[str, str, Test]] = [
    (
        "One slip costs once",
        "A helper is wrong and the code that calls it is right, so that code keeps its marks.",
        lambda work, check: check.followed_through,
    ),
    (
        "The line to mend",
        "The grader found a small edit that passes. Students see the line, and staff the edit.",
        lambda work, check: check.fix and not check.hidden,
    ),
    (
        "A picture of the mistake",
        "A scheme can draw what the student's code did, such as a knight's path.",
        lambda work, check: check.failure and check.failure.picture and check.failure.picture.path,
    ),
    (
        "An accident is not a zero",
        "This file would not load as it was. It was repaired and marked, and staff got a flag.",
        lambda work, check: any(repair.kind in ("syntax", "top-level") for repair in work.repairs),
    ),
    (
        "A loop that never ends",
        "Each check has a sandbox and limits of its own, so the rest of the class is not held up.",
        lambda work, check: check.failure and check.failure.limit,
    ),
    (
        "Scala, from the same scheme",
        "One reference marks both languages, and each student reads their own notation.",
        lambda work, check: work.language == "Scala" and check.failure and check.failure.call,
    ),
]


class Example(NamedTuple):
    folder: str
    work: SubmissionResult
    check: CheckResult


def demo_page(classes: Mapping[str, Results]) -> str:
    """Writes the page. `classes` are by the names of their marks folders, which lie beside it."""
    shown: set[tuple[str, str]] = set()
    sights = []
    for title, text, test in _SIGHTS:
        found = _examples(classes, test)  # Work that is not yet shown is preferred.
        if example := min(found, key=lambda e: (e.folder, e.work.id) in shown, default=None):
            shown.add((example.folder, example.work.id))
            sights.append((title, text, example))
    pictured = _examples(classes, lambda _, c: c.failure and c.failure.picture and not c.hidden)
    lead = max(pictured, key=lambda candidate: bool(candidate.check.fix), default=None)
    return render(
        "demo.html",
        results=next(iter(classes.values())),
        classes=classes,
        mistakes={name: len(group_by_mistake(results)) for name, results in classes.items()},
        sights=sights,
        lead=lead,
        **(listing_values(lead.work) if lead else {}),
    )


def demo_class_page(results: Results) -> str:
    """Writes a class's own page, with a way back to the front page."""
    nav = '<nav aria-label="Sections">'
    return class_page(results).replace(nav, f'{nav}<a href="../index.html">← The demo</a> ', 1)


def _examples(classes: Mapping[str, Results], test: Test) -> Iterator[Example]:
    for folder, results in classes.items():
        for work in map(for_student, results.submissions):
            yield from (Example(folder, work, check) for check in work.checks if test(work, check))
