from collections.abc import Sequence
from pathlib import Path

import click

from grader.commands.cli.main import NOT_GRADED
from grader.commands.cli.options import encoding_option
from grader.commands.export_marks import export_marks
from grader.core.values.text import plural, printable
from grader.lms.gradebook import Filled

_PATH = click.Path(path_type=Path)
_MAX_INCOMPLETE = 20


@click.command()
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option(
    "--gradebook", required=True, type=_PATH, metavar="FILE", help="The LMS's export, or a roster."
)
@click.option("--out", required=True, type=_PATH, metavar="FILE", help="The filled-in copy.")
@click.option("--column", metavar="NAME", help="Where marks go.  [default: the scheme's title]")
@click.option(
    "--scale/--no-scale",
    default=None,
    help="Whether to convert marks to the column's maximum, if that is not the scheme's.",
)
@click.option("--cap", is_flag=True, help="Enter no more than the maximum, even with extra credit.")
@encoding_option
def export(
    folder: Path,
    gradebook: Path,
    out: Path,
    column: str | None,
    scale: bool | None,
    cap: bool,
    encoding: str | None,
) -> int:
    """Fill in a Canvas, Moodle, Blackboard or Brightspace gradebook, or a plain roster.

    DIR is the folder that `grader grade` wrote. For Moodle and Brightspace, a zip of the students'
    pages is written beside the filled-in copy.
    """
    exported = export_marks(folder, gradebook, out, column, scale, encoding, cap)
    results, roster, filled = exported.results, exported.roster, exported.filled
    _list_exceptions(filled, list(dict.fromkeys([*results.notices, *roster.notices])))
    marks = plural(len(filled.written), "mark")
    if scale and filled.maximum != results.max_score:
        marks += f", scaled from {results.max_score} to {filled.maximum},"
    click.echo(printable(f"Entered {marks} under `{filled.column}` in {out}"))
    not_entered = len(filled.withheld) + len(filled.incomplete)
    click.echo(
        f"{len(filled.no_submission)} with no submission; {not_entered} not entered; "
        f"{len(filled.unmatched)} unmatched."
    )
    if feedback := exported.feedback:
        click.echo(printable(f"Feedback files for {roster.layout.split()[0]}: {feedback}"))
    return NOT_GRADED if not_entered or filled.unmatched or filled.obstacles else 0


def _list_exceptions(filled: Filled, notices: Sequence[str]) -> None:
    incomplete = filled.incomplete[:_MAX_INCOMPLETE]
    if more := len(filled.incomplete) - len(incomplete):
        incomplete.append(f"and {more} more with an incomplete total, as the class page shows")
    lists = {
        "Notice": notices,
        "No submission": filled.no_submission,
        "Excused": filled.excused,
        "Check": filled.to_check,
        "Replaced": filled.replaced,
        "Not entered": [*filled.withheld, *incomplete],
        "Unmatched": filled.unmatched,
        "Upload": filled.obstacles,
    }
    for label, lines in lists.items():
        for line in lines:
            click.echo(printable(f"{label}: {line}"))
