"""One submission's result for a terminal. `click.echo` drops the colour in a pipe."""

from collections.abc import Iterator
from decimal import Decimal
from textwrap import indent

from click import style

from grader.results.model import CheckResult, Failure, SubmissionResult
from grader.values.text import printable

_WIDTH = 52
_LONGEST_VALUE = 300
_LOOKS = {
    "passed": ("✓", "green"),
    "partial": ("◐", "yellow"),
    "failed": ("✗", "red"),
    "skipped": ("-", "yellow"),
    "grader_error": ("!", "magenta"),
}


def submission_text(result: SubmissionResult, max_score: Decimal) -> str:
    lines = [f"Note: {repair.message}" for repair in result.repairs]
    for check in result.checks:
        sign, colour = _LOOKS[check.status]
        score = "?" if check.status == "grader_error" else check.score
        title = printable(check.title or check.id)
        lines.append(f"{style(sign, colour)} {title:<{_WIDTH}} {score} / {check.max_score}")
        lines += [indent(detail, "    ") for detail in _details(check, result)]
    lines += [f"  {each.reason:<{_WIDTH}} {each.change:+}" for each in result.adjustments]
    if result.score is None:
        lines.append(style(f"Not graded. {result.reason}", bold=True))
    else:
        lines.append(style(f"  {'Total':<{_WIDTH}} {result.score} / {max_score}", bold=True))
    return "\n".join(lines)


def _details(check: CheckResult, result: SubmissionResult) -> Iterator[str]:
    if check.failure:
        yield from _failure(check.failure, result)
    elif check.message:
        yield check.message
    if check.hint:
        yield printable(check.hint)


def _failure(failure: Failure, result: SubmissionResult) -> Iterator[str]:
    if failure.call:
        yield printable(failure.call, _LONGEST_VALUE)
    values = {
        "input": repr(failure.stdin) if failure.stdin is not None else "",
        "expected": failure.expected,
        "returned": failure.returned,
        "raised": failure.raised,
    }
    for label, value in values.items():
        if value:
            text = printable(value, _LONGEST_VALUE).replace("\n", "\n" + " " * 12)
            yield f"  {label:<10}{text}"
    if failure.diff:
        yield indent(failure.diff, "  ")
    yield failure.summary
    for place in failure.places[-1:]:
        line = "".join(result.sources.get(place.file, "").split("\n")[place.line - 1 : place.line])
        yield style(printable(f"{place.file}:{place.line}: {line.strip()}", 200), dim=True)
