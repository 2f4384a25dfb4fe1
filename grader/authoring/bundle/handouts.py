"""The course's own files in a bundle: the starter, the handout, and those under `provide`."""

from collections.abc import Iterator
from pathlib import Path
from posixpath import basename, dirname, join, normpath

from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.checks.suites.plan import PlannedSuite
from grader.core.notebook_file import SUFFIX, is_notebook, new_notebook, without_outputs
from grader.core.results.model import SubmissionResult
from grader.core.values.decoding import decode_text
from grader.languages.answer_files import course_modules, starter_files
from grader.languages.api import Submission
from grader.languages.registry import PYTHON
from grader.marking.marker import mark
from grader.planning.survey import Survey
from grader.scheme.backups import is_backup
from grader.scheme.checks import SuiteCheck
from grader.scheme.file import SchemeFile
from grader.scheme.model import Scheme
from grader.scheme.project import file_of, home_of, project_files


def starters_of(source: SchemeFile, plan: Plan) -> dict[str, bytes]:
    """Returns the files that students fill in."""
    scheme = source.scheme
    wanted = dict.fromkeys([scheme.file, *project_files(scheme)])
    files = {file: _in_form_of(file, b"") for file in wanted if file not in plan.provided}
    for name, path in starter_files(scheme, source.folder).items():
        if not is_backup(name):
            data = path.read_bytes()
            files[name] = without_outputs(decode_text(data)).encode() if is_notebook(data) else data
    if scheme.starter:
        # One that was made from the model may show its answers.
        files[scheme.file] = _in_form_of(scheme.file, without_outputs(plan.starter).encode())
    return files


def _in_form_of(file: str, data: bytes) -> bytes:
    """Returns the starter as a notebook or as plain Python, whichever the file's name says."""
    if file.endswith(SUFFIX) == is_notebook(data):
        return data
    return (
        new_notebook([data.decode()]) if file.endswith(SUFFIX) else PYTHON.reader.code_in(data)
    ).encode()


def handout_name(source: SchemeFile) -> str | None:
    return source.scheme.handout and f"handout{Path(source.scheme.handout).suffix}"


def other_handouts(source: SchemeFile, provided: dict[str, bytes]) -> dict[str, bytes]:
    scheme, files = source.scheme, dict(provided)
    # Work in a folder finds them beside it in marking, and so must at home.
    for home in {
        home_of(file_of(check, scheme))
        for check in scheme.checks
        if not isinstance(check, SuiteCheck)
    }:
        files |= {join(home, name): data for name, data in provided.items()}
    if scheme.handout:
        files[str(handout_name(source))] = (source.folder / scheme.handout).read_bytes()
    return files


def withheld_files(source: SchemeFile, plan: Plan, survey: Survey) -> dict[str, str]:
    """Finds the provided files that stay with staff, and the reason for each."""
    scheme = source.scheme
    named = [name for name in (scheme.reference, scheme.starter, scheme.handout) if name]
    task = b"\n".join((source.folder / name).read_bytes() for name in named)
    withheld = {}
    for name in plan.provided:
        is_in_task = name.endswith(".py") or basename(name).encode() in task
        if is_backup(name):
            withheld[name] = "it is a checkpoint, a backup or an editor's own file"
        elif _is_withheld(name, scheme):
            withheld[name] = "it is under `withhold`"
        elif survey.hidden.names(name) and not survey.public.opens(name) and not is_in_task:
            withheld[name] = "only hidden checks use it, and the handout does not name it"
    return withheld


def _is_withheld(name: str, scheme: Scheme) -> bool:
    paths = (normpath(join(dirname(normpath(top)), name)) for top in scheme.provide)
    return any(f"{p}/".startswith(f"{normpath(top)}/") for p in paths for top in scheme.withhold)


def modules_left_to_the_course(source: SchemeFile) -> Iterator[str]:
    """Names each module of the reference that students get only because `hand_in` omits it."""
    for name in course_modules(source.scheme, source.folder):
        yield (
            f"Students get {name}, which the reference imports. If it is part of the answer, add "
            "it to `hand_in` and run `bundle` again. If not, list it under `provide`."
        )


def mark_starters(starters: dict[str, bytes], staff: Context) -> SubmissionResult:
    return mark(Submission("starter", starters), staff)


def hidden_marks_of(result: SubmissionResult, plan: Plan) -> Iterator[str]:
    """Names each hidden check, or hidden test of a suite, on which the starter earns something."""
    for check, outcome in zip(plan.checks, result.checks, strict=False):
        tests = check.suite.tests if isinstance(check, PlannedSuite) else ()
        hidden = {test.id for test in tests if test.visibility != "visible"}
        passed = [test.id for test in outcome.tests if test.id in hidden and not test.failure]
        if check.spec.hidden and outcome.score:
            earned = f"earns {outcome.score} of {outcome.max_score} on the hidden check"
        elif passed:
            earned = f"passes the hidden test {passed[0]} of"
        else:
            continue
        yield (
            f"The starter, {plan.scheme.starter}, {earned} `{check.spec.id}`. "
            "Either it holds some of the answer, or the check asks too little."
        )
