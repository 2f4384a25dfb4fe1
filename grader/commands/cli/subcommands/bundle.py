from decimal import Decimal
from pathlib import Path

import click

from grader.authoring.bundle.destination import check_bundle_folder
from grader.authoring.bundle.writing import prove_bundle, write_bundle
from grader.commands.cli.options import parse_marks, require_reachable
from grader.commands.cli.output import writing_to
from grader.core.values.text import plural, printable
from grader.planning.load import load_scheme


@click.command()
@click.argument("scheme", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="A folder to write.")
@click.option(
    "--ci",
    multiple=True,
    type=click.Choice(["github", "gitlab"]),
    help="Add a file that checks every push.",
)
@click.option(
    "--pass-mark", callback=parse_marks, metavar="MARKS", help="With --ci: what a push must earn."
)
@click.option(
    "--similar-starter",
    is_flag=True,
    help="The starter is meant to be close to the reference, as in a debugging exercise.",
)
def bundle(
    scheme: Path, out: Path, ci: tuple[str, ...], pass_mark: Decimal | None, similar_starter: bool
) -> None:
    """Write what students receive, without the answers."""
    if pass_mark is not None and not ci:
        raise click.UsageError("--pass-mark has no effect without --ci.")
    source = load_scheme(scheme)
    check_bundle_folder(source, out)
    proved = prove_bundle(source, out, similar_starter)
    selection = proved.selection
    checks, marks = selection.bundle.checks, selection.bundle.marks
    require_reachable(pass_mark, selection.bundle.plan().highest_score)
    with writing_to(out):
        launcher = write_bundle(source, proved, out, ci, pass_mark)
    out_of = selection.bundle.max_score
    lines = [
        *proved.notes,
        f"Wrote {out}: {plural(len(checks), 'public check')}, worth {marks} of {out_of} marks.",
        f"Hand out the whole folder, with its hidden files. Students run: python {launcher}",
    ]
    click.echo(printable("\n".join(lines)))
