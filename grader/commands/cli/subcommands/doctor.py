import sys

import click

from grader import __version__
from grader.languages.registry import LANGUAGES, PYTHON, describe
from grader.sandbox.isolation import LACKS, Isolation
from grader.sandbox.known_loop import share_counted
from grader.sandbox.sandbox import Sandbox

_MEANING = {
    "full": (
        "Submissions cannot read your files or use the network. Each has its own processes, /tmp "
        "and localhost."
    ),
    "landlock": "Submissions cannot read your files or use the network.",
    "seccomp": (
        "Submissions cannot use the network, but without Landlock only file permissions guard "
        "your files."
    ),
    "portable": (
        "Fine for checking your own work. Submissions can reach your files and the network, so "
        "`grade` needs --allow-weak-isolation. Full isolation needs Linux 5.13 or later, with "
        "Landlock on, and libseccomp2."
    ),
}
_AS_ROOT = "`grade` needs the scheme, reference, submissions and reports closed to other users."
_AS_USER = "They run as you, so `grade` needs --allow-weak-isolation, or to be run as root."
_MOST_ERROR = 0.2
_WRONG_CLOCK = (
    "Time limits cannot be trusted here, so do not give marks on this machine. On a Mac with Apple "
    "silicon, use an arm64 Python and not one under Rosetta, or run `pip install -U psutil`."
)


@click.command()
def doctor() -> None:
    """Say which isolation and languages this machine has."""
    with Sandbox() as sandbox:
        click.echo(f"grader {__version__} ({sys.executable})\nIsolation: {sandbox.isolation}")
        click.echo(f"  {_MEANING[sandbox.isolation.tier]}")
        if sandbox.isolation.tier == "seccomp":
            click.echo(f"  {_AS_ROOT if sandbox.isolation.separate_user else _AS_USER}")
        _say_what_is_missing(sandbox.isolation)
        with PYTHON.start_empty_worker(sandbox):
            click.echo("  A trial worker started.")
    counted = share_counted()
    click.echo(f"CPU clock: it counted {counted:.0%} of a known loop's time.")
    if abs(counted - 1) > _MOST_ERROR:
        click.echo(f"  {_WRONG_CLOCK}")
    for language in LANGUAGES:
        click.echo(f"{language.name}: {describe(language)}")


def _say_what_is_missing(isolation: Isolation) -> None:
    by_advice: dict[str, list[str]] = {}
    for what, advice in map(LACKS.__getitem__, isolation.missing):
        by_advice.setdefault(advice, []).append(what)
    for advice, missing in by_advice.items():
        click.echo(f"  Missing: {'; '.join(missing)}. {advice}")
    if by_advice:
        click.echo("  Work that reaches for what is missing, and loses marks, is not graded.")
