from contextlib import closing
from pathlib import Path

import click
from msgspec.structs import replace

from grader.cli.main import NOT_GRADED
from grader.cli.progress import with_progress
from grader.errors import InputError
from grader.marking.intake import find_submissions
from grader.marking.marker import class_results
from grader.marking.planning import make_plan
from grader.marking.pool import Job, available_cores, mark_class
from grader.marking.safety import private_paths, require_isolation
from grader.reports.folder import page_paths, write_reports
from grader.results.model import Results
from grader.results.storage import write_results
from grader.sandbox.isolation import probe
from grader.sandbox.sandbox import Sandbox
from grader.scheme.load import load_scheme
from grader.values.text import plural, printable


@click.command()
@click.argument("scheme", type=click.Path(path_type=Path))
@click.argument("submissions", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Where reports go.")
@click.option("--jobs", type=click.IntRange(min=1), help="How many at once.  [default: every core]")
@click.option(
    "--allow-weak-isolation", is_flag=True, help="Mark even where the sandbox cannot guard files."
)
def grade(
    scheme: Path, submissions: Path, out: Path, jobs: int | None, allow_weak_isolation: bool
) -> int:
    """Mark a class. Each subfolder, archive or file in SUBMISSIONS is one submission."""
    results = grade_class(scheme, submissions, out, jobs, allow_weak_isolation)
    return summarise(results, out)


def grade_class(
    scheme: Path, submissions: Path, out: Path, jobs: int | None, allow_weak_isolation: bool
) -> Results:
    source = load_scheme(scheme)
    entries = find_submissions(submissions)
    _make_folder(out, submissions)
    isolation, private = probe(), private_paths(source, submissions, out)
    if not allow_weak_isolation:
        require_isolation(isolation, private)
    click.echo(f"Running the reference for {printable(source.scheme.title)}", err=True)
    with Sandbox(private, isolation) as sandbox:
        plan = make_plan(source, sandbox)
    job = Job(plan, source.folder, private, isolation)
    work = (entry.read(plan.scheme.file) for entry in entries)
    pages = page_paths(entry.id for entry in entries)
    with closing(mark_class(job, work, min(jobs or available_cores(), len(entries)))) as marking:
        marked = [
            replace(result, report=pages[result.id])
            for result in with_progress(marking, len(entries), "Marking")
        ]
    results = class_results(plan, isolation, marked)
    write_results(out, results)
    write_reports(results, out)
    return results


def _make_folder(out: Path, submissions: Path) -> None:
    if out.resolve().is_relative_to(submissions.resolve()):
        cause = "the reports would be among the submissions, and be marked as one next time"
        raise InputError(cause, "Choose another folder for --out.", out)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        advice = "Choose another folder for --out."
        raise InputError(f"cannot be made: {error.strerror}", advice, out) from error


def summarise(results: Results, out: Path) -> int:
    unmarked = [each for each in results.submissions if each.status == "not_graded"]
    flagged = sum(bool(each.flags) for each in results.submissions if each.status == "graded")
    for each in unmarked:
        click.echo(f"Not graded: {each.id}: {each.reason}")
    graded = plural(len(results.submissions) - len(unmarked), "submission")
    click.echo(f"Graded {graded} ({flagged} flagged); {len(unmarked)} not graded.")
    click.echo(f"Isolation: {results.isolation}\nReport: {out / 'index.html'}")
    return NOT_GRADED if unmarked else 0
