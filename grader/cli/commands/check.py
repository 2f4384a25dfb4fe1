from pathlib import Path

import click

from grader.checks.context import Context
from grader.cli.main import FAILED, NOT_GRADED
from grader.errors import InputError
from grader.marking.intake import Entry, id_of
from grader.marking.marker import mark
from grader.marking.planning import make_plan
from grader.marking.safety import private_paths
from grader.reports.terminal import submission_text
from grader.results.storage import to_json
from grader.sandbox.sandbox import Sandbox
from grader.scheme.load import load_scheme


@click.command()
@click.argument("scheme", type=click.Path(path_type=Path))
@click.argument("path", type=click.Path(path_type=Path), default=".")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def check(scheme: Path, path: Path, as_json: bool) -> int:
    """Mark one submission: a file, a folder or an archive."""
    source = load_scheme(scheme)
    if not path.exists():
        raise InputError("there is no such file or folder", "Check the path.", path)
    submission = Entry(id_of(path), (path.resolve(),)).read(source.scheme.file)
    with Sandbox(private_paths(source)) as sandbox:
        plan = make_plan(source, sandbox)
        result = mark(submission, Context(plan, source.folder, sandbox))
    click.echo(
        to_json(result) if as_json else submission_text(result.for_student(), plan.max_score)
    )
    if result.score is None:
        return NOT_GRADED
    return 0 if all(each.status == "passed" for each in result.checks) else FAILED
