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
    help="The course's unittest, pytest, doctest, OK or JUnit tests, or its inputs and outputs.",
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
@click.option(
    "--student-tests",
    metavar="NAME",
    default="",
    help="The tests that students write, such as test_lab.py, to be marked on generated bugs.",
)
def init(
    reference: Path, out: Path, tests: Path | None, file: str, add_checks: bool, student_tests: str
) -> None:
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
    if student_tests and not student_tests.endswith(".py"):
        advice = "give a name such as test_lab.py or tests/test_*.py"
        raise click.BadParameter(advice, param_hint="--student-tests")
    course = read_course(reference, tests, file)
    if not course and not is_drafted_by_running(reference, tests):
        draft = write_draft(reference, out, tests, file, add_checks, student_tests)
    elif add_checks:
        raise click.UsageError("--add-checks goes with unittest, pytest or doctest files.")
    elif student_tests:
        raise click.UsageError(
            "--student-tests goes with a Python module, alone or with unittest, pytest or doctest "
            "files. Otherwise add a `student_tests` check to the draft, with `bugs` of your own."
        )
    elif course:
        draft = write_course(course, out)
    else:
        draft = write_draft_by_running(reference, out, tests, file)
    starter = ", and the starter 0" if draft.starter_earns_nothing else ""
    lines = [
        *(f"Wrote {path}" for path in draft.files),
        f"{plural(draft.checks, 'check')}: the reference earns {draft.earned} / {draft.marks}"
        f"{starter}.",
        *(f"To do: {note}" for note in draft.notes),
        f"Next, read the draft, then run: grader audit {out / SCHEME_FILE}",
    ]
    click.echo(printable("\n".join(lines)))
