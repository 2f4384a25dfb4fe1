import re
from datetime import datetime
from pathlib import Path

import click

from grader.commands.cli import progress
from grader.commands.cli.options import encoding_option
from grader.commands.cli.summary import summarise
from grader.commands.grade_class import Options, grade_class
from grader.records.run_inputs import OPTIONAL, Request
from grader.scheme.times import parse_time


def _last_moment(text: str) -> datetime:
    """Reads a time. 17:00 takes in 17:00:59, as a scheme's deadline does."""
    time = parse_time(text, needs_clock=True)
    return time if re.search(r":\d\d:\d\d", text) else time.replace(second=59)


@click.command()
@click.argument("scheme", type=click.Path(path_type=Path), required=False)
@click.argument("submissions", type=click.Path(path_type=Path), required=False)
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="This assignment's own marks folder.",
)
@click.option(
    "--roster",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A class list or gradebook, so that those who handed in nothing are listed.",
)
@click.option(
    "--before",
    type=_last_moment,
    metavar="TIME",
    help="Take each student's last commit or attempt up to this time, or their extension.",
)
@click.option("--jobs", type=click.IntRange(min=1), help="How many at once.  [default: every core]")
@click.option("--dask", metavar="ADDRESS", help="Mark on the Dask cluster with this scheduler.")
@click.option("--fresh", is_flag=True, help="Mark everything again, changed or not.")
@click.option(
    "--allow-weak-isolation", is_flag=True, help="Mark even where the sandbox cannot guard files."
)
@encoding_option
@click.option(
    "--forget",
    multiple=True,
    type=click.Choice(OPTIONAL),
    help="Go without this option, though the last run had it.",
)
@click.option(
    "--same-assignment",
    is_flag=True,
    help="Say that the scheme and the download, however changed, are this folder's assignment.",
)
def grade(
    scheme: Path | None,
    submissions: Path | None,
    out: Path,
    roster: Path | None,
    before: datetime | None,
    jobs: int | None,
    dask: str | None,
    fresh: bool,
    allow_weak_isolation: bool,
    encoding: str | None,
    forget: tuple[str, ...],
    same_assignment: bool,
) -> int:
    """Mark a class.

    SUBMISSIONS is an LMS's download, or a folder in which each subfolder, archive or file is one
    submission. Run it again to resume, to mark what has changed, or to apply adjustments.csv.
    The folder remembers both, with --roster, --before and --encoding, so `grader grade --out DIR`
    repeats the last run.
    """
    if scheme and not submissions and scheme.suffix.lower() not in (".yaml", ".yml"):
        scheme, submissions = None, scheme
    request = Request(scheme, submissions, roster, before, encoding, forget)
    options = Options(request, out, jobs, allow_weak_isolation, fresh, dask, same_assignment)
    return summarise(grade_class(options, progress), out)
