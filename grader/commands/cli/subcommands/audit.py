from pathlib import Path

import click

from grader.authoring.audit.audit import audit_scheme
from grader.authoring.audit.audit_text import audit_text
from grader.commands.cli.main import FAILED, NOT_GRADED
from grader.commands.cli.progress import track
from grader.marking.executors.pool import available_cores
from grader.planning.load import load_scheme


@click.command()
@click.argument("scheme", type=click.Path(path_type=Path))
@click.option("--jobs", type=click.IntRange(min=1), help="How many at once.  [default: every core]")
def audit(scheme: Path, jobs: int | None) -> int:
    """Test a scheme: can a wrong answer earn full marks?

    Marks the reference, the starter and the scheme's samples, and then mutants of the reference.
    """
    found = audit_scheme(load_scheme(scheme), jobs or available_cores(), track)
    click.echo(audit_text(found))
    if any(known.result.score is None for known in found.known):
        return NOT_GRADED
    return 0 if found.passed else FAILED
