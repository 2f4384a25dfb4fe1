from pathlib import Path

import click

from grader.authoring.init.courses.reading import read_course
from grader.authoring.init.courses.writing import write_course
from grader.authoring.init.draft import write_draft
from grader.authoring.init.draft_by_running import is_drafted_by_running, write_draft_by_running
from grader.authoring.init.draft_text import SCHEME_FILE
from grader.core.values.text import plural, printable


@click.command()
@click.argument("reference", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Where the draft goes.")
@click.option(
    "--tests",
    type=click.Path(path_type=Path),
    help="The course's unittest, pytest, doctest, OK or JUnit tests, or its .in and .out files.",
)
@click.option(
    "--file",
    metavar="NAME",
    default="",
    help="What students hand in.  [default: what the tests import, or the reference's name]",
)
@click.option(
    "--add-checks",
    is_flag=True,
    help="With --tests, also compare the tested functions on generated inputs, for more marks.",
)
def init(reference: Path, out: Path, tests: Path | None, file: str, add_checks: bool) -> None:
    """Draft a working scheme and a starter file from a model answer, or its folder.

    An Otter or nbgrader source notebook is imported, and so are OK-format --tests. Running it again
    brings such an import up to date.
    """
    is_inside = not Path(file).is_absolute() and ".." not in Path(file).parts
    if file and not (file.endswith((".py", ".ipynb", reference.suffix or ".py")) and is_inside):
        advice = "give a name such as lab.py, src/lab.py or lab.ipynb"
        raise click.BadParameter(advice, param_hint="--file")
    if add_checks and not tests:
        raise click.UsageError(
            "--add-checks goes with --tests. Without tests, every check is drafted."
        )
    file = Path(file).as_posix() if file else ""
    if course := read_course(reference, tests, file):
        if add_checks:
            raise click.UsageError("--add-checks goes with unittest, pytest or doctest files.")
        draft = write_course(course, out)
    elif not is_drafted_by_running(reference, tests):
        draft = write_draft(reference, out, tests, file, add_checks)
    elif add_checks:
        raise click.UsageError("--add-checks goes with tests in Python.")
    else:
        draft = write_draft_by_running(reference, out, tests, file)
    starter = ", and the starter 0" if draft.starter_earns_nothing else ""
    lines = [
        *(f"Wrote {path}" for path in draft.files),
        f"{plural(draft.checks, 'check')}: the reference earns {draft.marks} / {draft.marks}"
        f"{starter}.",
        *(f"To do: {note}" for note in draft.notes),
        f"Next, read the draft, then run: grader audit {out / SCHEME_FILE}",
    ]
    click.echo(printable("\n".join(lines)))
