from pathlib import Path

import click

from grader.cli.grading import grade_class
from grader.cli.summary import summarise
from grader.errors import GraderError
from grader.reports.rendering import render
from grader.results.model import Results
from grader.results.storage import write_atomically
from grader.sandbox.interpreter import PACKAGE


@click.command()
@click.option(
    "--out",
    default="grader-demo",
    show_default=True,
    type=click.Path(path_type=Path),
    help="Where reports go.",
)
def demo(out: Path) -> int:
    """Mark the example classes of the bundled assignments."""
    root = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
    classes, status = {}, 0
    for scheme in sorted((root / "specs").glob("*.yaml"), reverse=True):
        name = scheme.stem
        # These submissions are our own, so any isolation will do.
        submissions = root / "submissions_example" / name
        classes[name] = results = grade_class(scheme, submissions, out / name, None, True)
        outcome = summarise(results, out / name)
        if outcome and _only_scala_is_lacking(results):
            click.echo("Scala is optional, and the rest of the class was marked.")
        else:
            status = max(status, outcome)
    page = render("demo.html", results=results, classes=classes)
    write_atomically(out / "index.html", page.encode())
    click.echo(f"\nOpen {out / 'index.html'}")
    return status


def _only_scala_is_lacking(results: Results) -> bool:
    from grader.languages.scala.toolchain import find_toolchain

    try:
        find_toolchain()
    except GraderError as lack:
        return all(each.reason in ("", str(lack)) for each in results.submissions)
    return False
