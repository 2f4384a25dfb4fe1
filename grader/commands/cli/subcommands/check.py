import time
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import click

from grader.commands.check_one import open_checker
from grader.commands.cli.check_output import Outputs, on_github
from grader.commands.cli.main import FAILED, NOT_GRADED
from grader.commands.cli.options import parse_marks, require_reachable
from grader.commands.find_work import Finder, LocalSubmission
from grader.core.errors import InputError
from grader.core.values.text import printable

_FILE = click.Path(path_type=Path, dir_okay=False)
_SECONDS_BETWEEN_LOOKS = 0.3


@click.command()
@click.argument("scheme_or_bundle", type=click.Path(path_type=Path))
@click.argument("path", type=click.Path(path_type=Path), required=False)
@click.option("--only", multiple=True, metavar="ID", help="Run this check. May be repeated.")
@click.option("--watch", is_flag=True, help="Check again after each save, until Ctrl-C.")
@click.option("--open", "open_page", is_flag=True, help="Show the HTML report in a browser.")
@click.option("--html", type=_FILE, help="Write the HTML report here.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--junit", type=_FILE, help="Write JUnit XML here.")
@click.option(
    "--pass-mark", callback=parse_marks, metavar="MARKS", help="Exit with 0 at this many marks."
)
def check(
    scheme_or_bundle: Path,
    path: Path | None,
    only: tuple[str, ...],
    watch: bool,
    open_page: bool,
    html: Path | None,
    as_json: bool,
    junit: Path | None,
    pass_mark: Decimal | None,
) -> int:
    """Mark one submission.

    PATH is a file, a folder or an archive. Without it, the work is looked for in the current
    folder. A bundle's own check.py takes PATH and the same options.
    """
    outputs = Outputs(as_json, junit, html or (Path("grader-report.html") if open_page else None))
    try:
        with open_checker(scheme_or_bundle, only) as checker:
            require_reachable(pass_mark, checker.context.plan.highest_score)
            finder = checker.finder.ignoring(outputs.junit, outputs.html)
            for work in _each_save(finder, path) if watch else [finder.read(path)]:
                checked = checker.check(work, pass_mark)
                if watch and not as_json:
                    click.clear()
                outputs.show(checked)
                if open_page and outputs.html:
                    _open_in_browser(outputs.html)
                    open_page = False
    except InputError as error:
        if not on_github():
            raise
        from grader.reports.github import defused

        # It may quote the name of a student's file.
        raise InputError(defused(str(error))) from error
    if checked.result.score is None:
        return NOT_GRADED
    return 0 if checked.passed else FAILED


def _each_save(finder: Finder, path: Path | None) -> Iterator[LocalSubmission]:
    work = finder.read(path)
    while True:
        yield work
        click.echo("Waiting for you to save. Ctrl-C stops.", err=True)
        checked = previous = work.submission.digest
        # The same twice running, so that a file is never read half-written.
        while work.submission.digest == checked or work.submission.digest != previous:
            previous = work.submission.digest
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            try:
                work = finder.read(path)
            except (InputError, OSError):
                continue  # Some editors remove a file as they save it.


def _open_in_browser(page: Path) -> None:
    import webbrowser

    opened = webbrowser.open(page.resolve().as_uri())
    advice = "" if opened else " No browser was found, so open it yourself."
    click.echo(printable(f"The report is in {page}.{advice}"), err=True)
