"""Why a check lost marks, as text for a terminal or a CI service."""

from collections.abc import Iterator
from textwrap import indent

from click import style, unstyle
from msgspec.structs import replace

from grader.core.results.model import CheckResult, Failure, Place, SubmissionResult
from grader.core.values.excerpt import Excerpt
from grader.core.values.table_view import Grid
from grader.core.values.text import plural, printable
from grader.languages.registry import language_named
from grader.reports.dialogue import dialogue_lines, given_lines

_LONGEST_VALUE = 300
_MOST_EXPLAINED = 10
_DIFF_COLOURS = {"-": "green", "+": "red"}


def title_of(check: CheckResult) -> str:
    return printable(" ".join(check.label.split()))


def explanation(
    check: CheckResult, result: SubmissionResult, paths: dict[str, str] | None = None
) -> str:
    """Explains a check in plain text. `paths` says where each of the result's sources is."""
    return unstyle("\n".join(coloured_lines(check, result, paths or {})))


def coloured_lines(
    check: CheckResult, result: SubmissionResult, paths: dict[str, str]
) -> Iterator[str]:
    failure = check.failure
    if failure and (not check.tests or failure.cause == "rule"):
        # The lines of a fix come together, after the sentence about them.
        is_fix = check.fix and check.fix.places == failure.places
        yield from failure_lines(replace(failure, places=()) if is_fix else failure, result, paths)
    elif check.message and (not check.tests or check.status == "passed"):
        yield check.message
    yield from _tests(check, result, paths)
    for finding in check.findings:
        yield f"{_at(finding.place, paths)}: {finding.text}" if finding.place else finding.text
    yield from _pointers(check, result, paths)
    if check.hint:
        yield printable(check.hint)
    # The first source is the file that was asked for; any others are its helpers.
    main = paths.get((failure and failure.file) or next(iter(result.sources), ""), "")
    if failure and (line := language_named(result.language).how_to_repeat(failure, main)):
        yield style(line, "cyan")


def _pointers(check: CheckResult, result: SubmissionResult, paths: dict[str, str]) -> Iterator[str]:
    """Yields what was found about the line to mend, with any lines that are not yet shown."""
    shown = check.failure.places if check.failure and not check.tests else ()
    places: tuple[Place, ...] = ()
    if check.fix:
        places = check.fix.places
        yield check.fix.note
    elif check.trace and check.trace.place:
        places = (check.trace.place,)
        yield (
            f"In {check.trace.test}: {check.trace.summary}"
            if check.trace.test
            else check.trace.summary
        )
    if check.fix or places != shown[-1:]:
        yield from (_quoted(place, result, paths) for place in places)
    if note := check.follow_through_note:
        yield note


def _tests(check: CheckResult, result: SubmissionResult, paths: dict[str, str]) -> Iterator[str]:
    """Yields a line for each test that failed, and the details of the first few."""
    failed = [(test, test.failure) for test in check.tests if test.failure]
    if failed:
        yield f"{len(check.tests) - len(failed)} of {plural(len(check.tests), 'test')} passed."
    explained: list[Failure] = []
    for test, failure in failed:
        points = "" if test.max_score is None else f" ({test.score} / {test.max_score})"
        yield f"{style('✗', 'red')} {' '.join(test.label.split())}{points}"
        if failure not in explained and len(explained) < _MOST_EXPLAINED:
            explained.append(failure)
            yield from (indent(line, "    ") for line in failure_lines(failure, result, paths))


def failure_lines(
    failure: Failure, result: SubmissionResult, paths: dict[str, str]
) -> Iterator[str]:
    if failure.call:
        yield printable(failure.call, _LONGEST_VALUE)
    yield from given_lines(failure)
    values = {
        "test": failure.test_code,
        **dict(zip(("compared", "with"), failure.compared, strict=False)),
        "input": repr(failure.stdin) if failure.stdin else "",
        "dice": failure.dice,
        "expected": failure.expected,
        "returned": failure.returned,
        "raised": failure.raised,
    }
    values = {label: printable(value, _LONGEST_VALUE) for label, value in values.items()}
    if point := failure.difference:
        first, second = ("compared", "with") if failure.compared else ("expected", "returned")
        values[first], values[second] = _marked(point.first, "green"), _marked(point.second, "red")
    if tables := failure.tables:
        values["expected"] = _grid(tables.expected, "green")
        values["returned"] = _grid(tables.returned, "red")
    for label, value in values.items():
        label = "yours" if label == "returned" and failure.is_variable else label
        if value:
            yield f"  {label:<10}" + value.replace("\n", "\n" + " " * 12)
    if point and point.note:
        yield f"  {point.note}"
    if tables:
        yield f"  {tables.note}"
    yield from dialogue_lines(failure.dialogues)
    for line in failure.diff.split("\n") if failure.diff and not failure.dialogues else ():
        yield style(f"  {line}", _DIFF_COLOURS.get(line[:1]))
    if not failure.self_evident:
        yield failure.summary
    yield from (_quoted(place, result, paths) for place in failure.places[-1:])


def _quoted(place: Place, result: SubmissionResult, paths: dict[str, str]) -> str:
    line = "".join(result.sources.get(place.file, "").split("\n")[place.line - 1 : place.line])
    return style(printable(f"{_at(place, paths)}: {line.strip()}", 200), dim=True)


def _at(place: Place, paths: dict[str, str]) -> str:
    file = printable(paths.get(place.file, place.file))
    return f"{file}, {place.label}" if place.cell else f"{file}:{place.line}"


def _grid(grid: Grid, colour: str) -> str:
    return "\n".join([grid.size, *(_marked(Excerpt(*line), colour) for line in grid.lines())])


def _marked(excerpt: Excerpt, colour: str) -> str:
    return excerpt.before + style(excerpt.marked, colour, underline=True) + excerpt.after
