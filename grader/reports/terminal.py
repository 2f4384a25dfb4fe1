"""One submission's result as text. `click.echo` drops the colour in a pipe."""

from textwrap import indent

from click import style

from grader.reports.checked import Checked
from grader.reports.explanation import coloured_lines, title_of

_WIDTH = 52
_LOOKS = {
    "passed": ("✓", "green"),
    "partial": ("◐", "yellow"),
    "failed": ("✗", "red"),
    "skipped": ("-", "yellow"),
    "grader_error": ("!", "magenta"),
}


def checked_text(checked: Checked) -> str:
    result = checked.result
    lines = [style(f"{checked.results.title}: {checked.work}", bold=True)]
    lines += [f"Note: {repair.message}" for repair in result.repairs]
    for check in result.checks:
        sign, colour = _LOOKS[check.status]
        score = "?" if check.status == "grader_error" else check.score
        sign = style(sign, colour)
        lines.append(f"{sign} {title_of(check):<{_WIDTH}} {score} / {check.max_score}")
        lines += [indent(detail, "    ") for detail in coloured_lines(check, result, checked.paths)]
    lines += [f"  {part.reason:<{_WIDTH}} {part.change:+}" for part in result.adjustments]
    if result.score is not None:
        label = "Total of those tried" if checked.not_tried else "Total"
        lines.append(style(f"  {label:<{_WIDTH}} {result.score} / {checked.tried}", bold=True))
    return "\n".join([*lines, *(f"  {line}" for line in checked.summary())])
