"""Why a test or a test file fails on the reference, and what staff can do about it."""

import errno
import re
from collections.abc import Iterator
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from grader.core.values.text import printable
from grader.languages.api import Assignment
from grader.languages.protocol.worker import Raised
from grader.languages.python.suites.course_files import CourseFiles
from grader.languages.python.suites.failures import summary_for_staff
from grader.languages.python.suites.layout import is_test_file
from grader.languages.python.suites.protocol import Problem, TestReport
from grader.languages.python.suites.running import WorkerReports
from grader.sandbox.process import Stopped
from grader.scheme.hand_in import beside_reference, hand_in_line, is_handed_in

_NO_MODULE = re.compile(r"No module named '([\w.]+)'")
_PATH = re.compile(r"\[Errno \d+\] [^:]*: '([^']*)'")
_NO_DATABASE = re.compile(r"no such table|unable to open database")
MEND = "Mend the tests or the reference. The tests import the work by the name in `file`."
_MORE_TIME = (
    "Raise `limits`, or make the test smaller. With `limits: {seconds: 10x}` and no "
    "`call_seconds`, each test gets ten times as long as the reference's slowest."
)


class Cause(NamedTuple):
    advice: str
    is_ours: bool = False
    """True if marking is known to have caused the failure, which staff may not see at home."""


def load_error(
    file: str, run: WorkerReports, course: CourseFiles, assignment: Assignment
) -> tuple[str, str]:
    """Returns the cause and the advice for a file that the run could not load."""
    problem = run.not_loaded[file]
    why = summary_for_staff(problem)
    text = f"with the reference, {file or 'the tests'} cannot be loaded: {why}"
    advice = cause_of(problem, run.hosts.get(file), course, assignment).advice
    if advice == MEND and not file and course.targets and not getattr(problem, "test_line", None):
        advice = "If a plugin is at fault, mend it, or add `addopts = -p no:NAME` to pytest.ini."
    return printable(text, 1000), advice


def cause_of(
    ended: TestReport | Problem | Stopped | None,
    host: str | None,
    course: CourseFiles,
    assignment: Assignment,
) -> Cause:
    """Explains a failure. `host` is another machine that the test tried to reach, if any."""
    problem = ended.problem if isinstance(ended, TestReport) else ended
    if isinstance(problem, Stopped):
        if problem.limit in ("", "thread"):
            return Cause("No test may end its process, or pass the sandbox's own limits.", True)
        if problem.limit in ("CPU time", "wall-clock time"):
            return Cause(_MORE_TIME, True)
        return Cause("Raise `limits`, or make the test smaller.", True)
    raised = problem.raised if problem else None
    if host:
        refused = f"It uses the network ({printable(host, 100)}), which the sandbox refuses."
        return Cause(f"{refused} Use a mock, or a file.", is_ours=raised is not None)
    if problem and "empty parameter set" in (problem.skipped or "") and course.outside:
        return _outside("folder", course.outside[-1])
    if raised and (cause := _of_exception(raised, course, assignment)):
        return cause
    return Cause(MEND)


def _of_exception(raised: Raised, course: CourseFiles, assignment: Assignment) -> Cause | None:
    if "UsageError" in raised.types:
        settings = course.settings_path or "pytest's settings"
        if settings.startswith("../"):
            settings += ", or give the scheme's folder a pytest.ini of its own"
        if "unrecognized arguments" in raised.message or "required plugins" in raised.message:
            return Cause(f"Install that plugin beside grader, or take it out of {settings}.")
        return Cause(f"Correct or remove it in {settings}.")
    if "FixtureLookupError" in raised.types:
        return Cause("Define it in a conftest.py, or install the plugin that has it beside grader.")
    if module := _NO_MODULE.match(raised.message):
        stem = module[1].replace(".", "/")
        found = _misplaced([f"{stem}.py", f"{stem}/__init__.py"], "module", course, assignment)
        return found or Cause(
            f"Install `{module[1]}` beside grader, or list it under `provide` if it is the "
            "course's own. If it is the work, correct `file`."
        )
    if _NO_DATABASE.search(raised.message) and course.missing_databases:
        name = printable(course.missing_databases[-1])
        return _misplaced([name], "database", course, assignment) or Cause(
            f"There is no database {name} in the scheme's folder. Put it there, or have the tests "
            "make it."
        )
    path = printable(match[1], 200) if (match := _PATH.match(raised.message)) else ""
    is_absent = "FileNotFoundError" in raised.types and path.startswith("/")
    is_outside = is_absent or raised.message.startswith(f"[Errno {errno.EROFS}]")
    if is_outside or ("PermissionError" in raised.types and raised.message.startswith("[Errno")):
        if not path:
            return Cause("The sandbox refuses this system call.", True)
        advice = "A test's own files can go in `tmp_path`, or where `tempfile` puts them."
        return Cause(f"The sandbox refuses {path}, which is outside the folder. {advice}", True)
    if "FileNotFoundError" in raised.types and path:
        return _misplaced([path], "file", course, assignment) or Cause(
            f"There is no {path} in the scheme's folder. Put it there, or list it under `provide`."
        )
    return None


def _misplaced(
    names: list[str], what: str, course: CourseFiles, assignment: Assignment
) -> Cause | None:
    """Explains a file that staff have, and that the worker was not given."""
    scheme = assignment.scheme
    for name in names:
        for outside in course.outside:
            if basename(outside) == basename(name):
                return _outside(what, outside)
        for refused in course.refused:
            if basename(refused) == basename(name):
                return Cause(_refusal(refused, course, assignment), True)
        for path in _places(name, assignment):
            if path.exists() and not (assignment.folder / name).exists():
                advice = "List it under `provide`" if not is_handed_in(name, scheme) else "Move it"
                where = f"The {what} {name} lies beside the reference, where the tests do not look."
                return Cause(f"{where} {advice}.", True)
    return None


def _outside(what: str, path: str) -> Cause:
    advice = "Move the scheme up to the folder that holds it."
    return Cause(f"The {what} {printable(path)} is outside the scheme's folder. {advice}", True)


def _refusal(name: str, course: CourseFiles, assignment: Assignment) -> str:
    scheme = assignment.scheme
    if is_handed_in(name, scheme) and not course.path_of(name).exists():
        return f"{name} is under `hand_in`, so put your own version of it beside the reference."
    if not scheme.hand_in and is_test_file(name):
        line = hand_in_line([scheme.file, name])
        return (
            f"The tests use {name}, which lies with the reference. If students write it, add "
            f"`{line}` to the scheme. If it is a helper for everyone, list it under `provide`."
        )
    return (
        f"The tests use {name}, which is the reference or a part of it, and so is never put "
        "beside a student's code. If it is a helper for everyone, list it under `provide`. A "
        "`pytest` check can use the reference."
    )


def _places(name: str, assignment: Assignment) -> Iterator[Path]:
    if Path(name).is_absolute():
        return
    yield assignment.reference_path.parent / name
    if path := beside_reference(name, assignment.scheme, assignment.folder):
        yield path
