import threading
import webbrowser
from pathlib import Path

import click

from grader.core.errors import GraderError


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port on 127.0.0.1.  [default: 8770, or any that is free]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--anonymous", is_flag=True, help="Hide students' names from every marker.")
def review(folder: Path, port: int | None, no_browser: bool, anonymous: bool) -> None:
    """Mark by hand in the browser: rubrics, comments, overrides and extensions.

    DIR is the folder that `grader grade` wrote. Each change is saved there as it is made, and
    reaches the pages, marks.csv and `grader export` with no rerun.
    """
    from grader.review.server import serve  # `grader --help` need not load a web framework.

    def ready(address: str) -> None:
        click.echo(f"Review is open at {address}")
        click.echo("Anyone on this machine with that address can mark. Press Ctrl-C to stop.")
        if not no_browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    if trouble := serve(folder, port, anonymous, ready):
        raise GraderError(f"Every decision is saved, but the pages are out of date. {trouble}")
