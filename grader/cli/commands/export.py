from collections.abc import Sequence
from pathlib import Path

import click

from grader.adjustments.store import STORE
from grader.cli.main import NOT_GRADED
from grader.cli.options import encoding_option
from grader.cli.output import writing_to
from grader.errors import InputError
from grader.lms.feedback import feedback_folders, feedback_zip
from grader.lms.gradebook import Filled, fill
from grader.lms.roster import read_roster
from grader.results.storage import ADJUSTMENTS, RESULTS, refuse_if_open, write_atomically
from grader.runs.final_marks import current_results
from grader.values.text import plural, printable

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
@encoding_option
def export(
    folder: Path,
    gradebook: Path,
    out: Path,
    column: str | None,
    scale: bool | None,
    encoding: str | None,
) -> int:
    """Fill in a Canvas, Moodle, Blackboard or Brightspace gradebook, or a plain roster.

    DIR is the folder that `grader grade` wrote. For Moodle and Brightspace, a zip of the students'
    pages is written beside the filled-in copy.
    """
    _check_target(out, gradebook, folder)
    results, roster = current_results(folder), read_roster(gradebook, encoding)
    filled = fill(results, roster, column, scale)
    files = {out: roster.table.to_bytes()}
    feedback = out.with_name(f"{out.stem}-feedback.zip")
    folders = feedback_folders(roster.layout, filled.written)
    if folders or roster.layout == "Moodle":
        files[feedback] = feedback_zip(folder, folders)
        left_out = {each.id for _, each in filled.written} - {each.id for each in folders.values()}
        why = "the LMS's number for it is not known, so hand back its page yourself"
        filled.to_check += [f"{name} is not in {feedback.name}: {why}" for name in sorted(left_out)]
    refuse_if_open(*files)
    for path, data in files.items():
        with writing_to(path):
            write_atomically(path, data, sync=True)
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
    if feedback in files:
        click.echo(printable(f"Feedback files for {roster.layout.split()[0]}: {feedback}"))
    return NOT_GRADED if not_entered or filled.unmatched else 0


def _check_target(out: Path, gradebook: Path, folder: Path) -> None:
    advice = "Give --out the name of a new file."
    if out.is_dir():
        raise InputError("it is a folder", advice, out)
    if out.suffix.lower() in (".xlsx", ".ods", ".zip"):
        raise InputError(
            "the copy is a text file, which is what an LMS imports", "End it in .csv.", out
        )
    if out.resolve() == (folder / STORE).resolve():  # Even before the first decision is saved.
        raise InputError("that name is kept for what markers decide", advice, out)
    kept = {folder / name: "one of grader's own files" for name in (RESULTS, ADJUSTMENTS, STORE)}
    kept |= {folder / "marks.csv": "one of grader's own files", gradebook: "the gradebook itself"}
    for path, what in kept.items():
        if out.exists() and path.exists() and out.samefile(path):
            raise InputError(f"it is {what}, and would be overwritten", advice, out)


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
    }
    for label, lines in lists.items():
        for line in lines:
            click.echo(printable(f"{label}: {line}"))
