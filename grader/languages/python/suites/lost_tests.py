"""Refuses a test that fails only in marking, whose marks would otherwise go to the other tests."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from grader.core.values.text import printable
from grader.languages.python.suites.causes import MEND, Cause
from grader.languages.python.suites.failures import summary_for_staff
from grader.languages.python.suites.outside_sandbox import passed_outside
from grader.languages.python.suites.running import WorkerReports
from grader.languages.python.suites.surveying import SLOWDOWN, Surveyor
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.targets import named_in

_LEAVE_OUT = "To mark without this test, skip it or leave it out of `suite`."
_DIFFERENCES = (
    "A worker has none of your environment variables, other programs or files outside the "
    "scheme's folder, and its time zone is UTC."
)


def require_same_as_for_staff(
    suite: FrozenSuite,
    lost: Mapping[str, str],
    causes: Mapping[str, Cause],
    survey: WorkerReports,
    surveyor: Surveyor,
) -> None:
    """Raises `InputError` unless each lost test fails for staff too. `lost` says how each ended."""
    request, workspace = surveyor.request, surveyor.workspace
    for test, cause in causes.items():
        if cause.is_ours:
            text = printable(f"{test} cannot run in marking: {lost[test]}", 1000)
            if getattr(survey.ended.get(test), "limit", "") == "CPU time":
                text += f" in planning, which is {SLOWDOWN} times its limit"
            raise request.error(text, f"{cause.advice} {_LEAVE_OUT}")
    if suite.runner == "doctest" or not (lost or survey.not_loaded):
        return
    seconds = surveyor.request.limits.seconds + SLOWDOWN * sum(survey.seconds.values())
    folder, work = request.folder, workspace.project.file
    _refuse_students_code(suite, surveyor)
    files = workspace.files(suite) | _reference_in_place(surveyor)
    for test in sorted(passed_outside(suite, files, folder, work, seconds)):
        skipped_file = survey.not_loaded.get(test.partition("::")[0])
        if test in lost or skipped_file:
            why = lost.get(test) or summary_for_staff(skipped_file)
            has_own_advice = test in causes and causes[test].advice != MEND
            advice = causes[test].advice if has_own_advice else _DIFFERENCES
            text = printable(f"{test} passes under pytest, but not in marking: {why}", 1000)
            raise request.error(text, f"{advice} {_LEAVE_OUT}")


def _reference_in_place(surveyor: Surveyor) -> dict[str, bytes]:
    """Returns the reference at its own path, for a test that is skipped if it cannot import it."""
    assignment = surveyor.assignment
    path, folder = assignment.reference_path.resolve(), assignment.folder.resolve()
    if not path.is_relative_to(folder):
        return {}
    return {path.relative_to(folder).as_posix(): path.read_bytes()}


def _refuse_students_code(suite: FrozenSuite, surveyor: Surveyor) -> None:
    """Stops before a module runs unconfined if its folder looks like a submission.

    A folder under `suite` may hold a whole class, and only `grade` is told where that lies.
    """
    assignment = surveyor.assignment
    scheme = assignment.scheme
    staffs = [(assignment.folder / n).resolve() for n in (scheme.reference, scheme.starter) if n]
    named = [PurePosixPath(test.file) for test in named_in(surveyor.request.spec)]
    for module in (PurePosixPath(name) for name in suite.files if name.endswith(".py")):
        for parent in module.parents:
            work = assignment.folder / parent / scheme.file
            is_named = any(path.is_relative_to(parent) for path in named)
            if not is_named and work.is_file() and work.resolve() not in staffs:
                cause = (
                    f"{module} lies with {parent / scheme.file}, so it may be a student's, and "
                    "cannot be run outside the sandbox to learn why a test fails on the reference"
                )
                advice = f"Name the course's own tests under `suite`, or move {parent} elsewhere."
                raise surveyor.request.error(printable(cause), advice)
