from pathlib import Path

import click

from grader.commands.cli.summary import summarise
from grader.core.values.text import printable
from grader.records import settle as settling


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--same",
    nargs=2,
    multiple=True,
    metavar="ID EARLIER",
    help="Give this submission the decisions that were made for an earlier one.",
)
@click.option(
    "--different",
    multiple=True,
    metavar="ID",
    help="Give this submission none of the decisions that are in doubt.",
)
@click.option(
    "--accept-loss",
    is_flag=True,
    help="Go on with the decisions that the folder has now, though it once had later ones.",
)
def settle(
    folder: Path, same: tuple[tuple[str, str], ...], different: tuple[str, ...], accept_loss: bool
) -> int:
    """Say whose decisions are whose, or that lost ones are meant to be gone.

    DIR is the folder that `grader grade` wrote. With no option, this lists what is in doubt and
    changes nothing.
    """
    if not (same or different or accept_loss):
        questions = "\n".join(settling.open_questions(folder))
        click.echo(printable(questions) or "Nothing to settle.")
        return 0
    if results := settling.settle(folder, accept_loss, same, different):
        return summarise(results, folder)
    click.echo("That is recorded. Run `grader grade` to finish the marks.")
    return 0
