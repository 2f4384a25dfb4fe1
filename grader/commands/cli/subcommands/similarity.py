from pathlib import Path

import click

from grader.core.values.text import plural, printable

_PATH = click.Path(path_type=Path)
_MAX_LINES = 20


@click.command()
@click.argument("path", type=_PATH)
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="Where the report goes.")
@click.option(
    "--top", default=50, show_default=True, type=click.IntRange(min=1), help="How many pairs."
)
@click.option("--starter", "starters", multiple=True, type=_PATH, help="Code that was given out.")
@click.option("--against", multiple=True, type=_PATH, help="An earlier class. May be repeated.")
@click.option("--roster", type=_PATH, metavar="FILE", help="A class list with a column of teams.")
@click.option("--anonymous", is_flag=True, help="Leave all names and ids out of the report.")
@click.option(
    "--key",
    type=_PATH,
    metavar="FILE",
    help="With --anonymous, where to write who is who.  [default: DIR-key.csv]",
)
def similarity(
    path: Path,
    out: Path,
    top: int,
    starters: tuple[Path, ...],
    against: tuple[Path, ...],
    roster: Path | None,
    anonymous: bool,
    key: Path | None,
) -> None:
    """Find work that may have been copied. It changes no mark.

    PATH is a download, a folder of submissions, or a folder that `grader grade` wrote.
    """
    # Here, so that listing the commands does not wait for SciPy.
    from grader.commands.compare_class import Options, compare_class
    from grader.similarity.report import warnings_for

    if key and not anonymous:
        raise click.UsageError("--key goes with --anonymous.")
    options = Options(path, out, top, starters, against, roster, anonymous, key)
    corpus, pairs = compare_class(options)
    lines = [f"Not compared: {author.label}: {why}" for author, why in corpus.left_out[:_MAX_LINES]]
    if anonymous and lines:
        lines = [f"Not compared: {plural(len(corpus.left_out), 'submission')}. The key says why."]
    lines += [f"Notice: {warning}" for warning in warnings_for(corpus)]
    compared = plural(len(corpus.authors), "submission")
    lines.append(f"Compared {compared}, and listed {plural(len(pairs[:top]), 'pair')}.")
    if options.key_file:
        lines.append(f"Key, to keep apart from the report: {options.key_file}")
    click.echo(printable("\n".join([*lines, f"Report: {out / 'index.html'}"])))
