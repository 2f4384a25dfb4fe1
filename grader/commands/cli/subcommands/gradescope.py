from pathlib import Path

import click

from grader.authoring.bundle.destination import check_autograder_path
from grader.authoring.bundle.gradescope import autograder_zip
from grader.commands.cli.output import writing_to
from grader.core.results.model import total
from grader.core.results.storage import write_atomically
from grader.core.values.text import printable
from grader.planning.load import load_scheme


@click.command()
@click.argument("scheme", type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(path_type=Path, dir_okay=False), help="A zip to write."
)
def gradescope(scheme: Path, out: Path) -> None:
    """Write an autograder to upload to Gradescope."""
    check_autograder_path(out)
    source = load_scheme(scheme)
    archive, notes = autograder_zip(source)
    with writing_to(out):
        write_atomically(out, archive)
    marks = total(check.marks for check in source.scheme.checks if not check.extra)
    for note in notes:
        click.echo(printable(note))
    click.echo(printable(f"Wrote {out}. Set the assignment's autograder points to {marks}."))
    if any(check.extra for check in source.scheme.checks):
        click.echo("Turn off the assignment's score ceiling, or it will cut off the extra credit.")
    click.echo("It holds the reference and the hidden checks, so keep it from students.")
