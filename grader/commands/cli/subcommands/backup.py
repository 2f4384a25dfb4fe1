from datetime import datetime
from pathlib import Path

import click

from grader.commands.cli.output import writing_to
from grader.core.errors import InputError
from grader.core.results.storage import write_atomically
from grader.core.values.text import printable
from grader.records.backup import backup_zip


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A new zip.  [default: DIR-backup-TIME.zip, beside DIR]",
)
def backup(folder: Path, out: Path | None) -> None:
    """Copy every decision in a marks folder into a zip, even while `review` is open.

    To restore it, unpack the zip into the marks folder, or into a new one, and run `grader grade`.
    """
    data, place = backup_zip(folder), folder.resolve()
    out = out or place.with_name(f"{place.name}-backup-{datetime.now():%Y-%m-%d-%H%M%S}.zip")
    if out.exists() or out.suffix.lower() != ".zip":
        cause = "it exists already" if out.exists() else "a backup is a zip"
        raise InputError(cause, "Give --out a new name that ends in .zip.", out)
    with writing_to(out):
        write_atomically(out, data, sync=True)
    click.echo(printable(f"Wrote {out}"))
