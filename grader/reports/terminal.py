"""One submission's result as text. `click.echo` drops the colour in a pipe."""

from collections.abc import Iterator
from textwrap import indent

from click import style, unstyle

from grader.reports.checked import Checked
from grader.reports.repeat import how_to_repeat
from grader.results.model import CheckResult, Failure, SubmissionResult
from grader.values.text import printable

_WIDTH = 52
_LONGEST_VALUE = 300
_LOOKS = {
    "passed": ("✓", "+", "green"),
    "partial": ("◐", "~", "yellow"),
    "failed": ("✗", "x", "red"),
    "skipped": ("-", "-", "yellow"),
    "grader_error": ("!", "!", "magenta"),
}


def checked_text(checked: Checked, encoding: str = "utf-8") -> str:
    """`encoding` is the terminal's. An old Windows console has no ticks or crosses."""
    result, has_signs = (
        checked.result,
        "?" not in "✓◐✗".encode(encoding, "replace").decode(encoding),
    )
    lines = [style(f"{checked.results.title}: {checked.work}", bold=True)]
    lines += [f"Note: {repair.message}" for repair in result.repairs]
    for check in result.checks:
        sign, plain_sign, colour = _LOOKS[check.status]
        score = "?" if check.status == "grader_error" else check.score
        sign = style(sign if has_signs else plain_sign, colour)
        lines.append(f"{sign} {title_of(check):<{_WIDTH}} {score} / {check.max_score}")
        lines += [indent(detail, "    ") for detail in _details(check, result, checked.paths)]
    lines += [f"  {each.reason:<{_WIDTH}} {each.change:+}" for each in result.adjustments]
    if result.score is not None:
        label = "Total of those tried" if checked.not_tried else "Total"
        lines.append(style(f"  {label:<{_WIDTH}} {result.score} / {checked.tried}", bold=True))
    return "\n".join([*lines, *(f"  {line}" for line in checked.summary())])


def title_of(check: CheckResult) -> str:
    return printable(" ".join((check.title or check.id).split()))


def explanation(
    check: CheckResult, result: SubmissionResult, paths: dict[str, str] | None = None
) -> str:
    """Why the check lost marks, without colour."""
    return unstyle("\n".join(_details(check, result, paths or {})))


def _details(check: CheckResult, result: SubmissionResult, paths: dict[str, str]) -> Iterator[str]:
    failure = check.failure
    if failure:
        yield from _failure(failure, result, paths)
    elif check.message:
        yield check.message
    if check.hint:
        yield printable(check.hint)
    # The first source is the file that was asked for; any others are its helpers.
    main = paths.get(next(iter(result.sources), ""), "")
    if failure and main and not main.endswith(".scala") and _worth_repeating(failure):
        yield from (style(line, "cyan") for line in [how_to_repeat(failure, main)] if line)


def _worth_repeating(failure: Failure) -> bool:
    return not failure.raised.startswith(("NotImplementedError", "SyntaxError"))


def _failure(failure: Failure, result: SubmissionResult, paths: dict[str, str]) -> Iterator[str]:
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
    if not failure.summary.endswith("` returned the wrong answer."):
        yield failure.summary
    for place in failure.places[-1:]:
        line = "".join(result.sources.get(place.file, "").split("\n")[place.line - 1 : place.line])
        file = paths.get(place.file, place.file)
        yield style(printable(f"{file}:{place.line}: {line.strip()}", 200), dim=True)
