from pathlib import Path

import click

from grader.commands.cli import progress
from grader.commands.cli.summary import summarise
from grader.commands.grade_class import Options, grade_class
from grader.core.errors import InputError
from grader.core.results.model import Results
from grader.core.results.storage import contents, write_atomically
from grader.core.version import PACKAGE
from grader.languages.registry import is_available, language_named
from grader.records.run_inputs import Request
from grader.reports.demo_page import demo_class_page, demo_page

_OWN_TITLE = b"<title>grader demo</title>"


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
    if out.is_file() or ((page := contents(out / "index.html")) and _OWN_TITLE not in page):
        raise InputError("the demo would overwrite something else", "Choose another --out.", out)
    root = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
    classes, status = {}, 0
    for scheme in sorted((root / "specs").glob("*.yaml"), reverse=True):
        name = scheme.stem
        # These submissions are our own, so any isolation will do.
        submissions = root / "submissions_example" / name
        options = Options(Request(scheme, submissions), out / name, allow_weak_isolation=True)
        classes[name] = results = grade_class(options, progress)
        write_atomically(out / name / "index.html", demo_class_page(results).encode())
        outcome = summarise(results, out / name)
        if outcome and _only_a_toolchain_is_lacking(results):
            click.echo("That language is optional, and the rest of the class was marked.")
        else:
            status = max(status, outcome)
    write_atomically(out / "index.html", demo_page(classes).encode())
    click.echo(f"\nOpen {out / 'index.html'}")
    return status


def _only_a_toolchain_is_lacking(results: Results) -> bool:
    unmarked = {
        submission.language
        for submission in results.submissions
        if submission.status == "not_graded"
    }
    return not any(is_available(language_named(name)) for name in unmarked)
