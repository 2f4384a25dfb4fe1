"""Stops planning where a scheme with no `hand_in` leaves it open whose a module is."""

from pathlib import Path, PurePosixPath

from grader.core.values.text import printable
from grader.languages.answer_files import answer_files
from grader.languages.api import Assignment
from grader.languages.capabilities.testing import SuiteRequest
from grader.languages.python.analysis.tested_modules import may_be_set_work, tested_modules
from grader.languages.python.suites import layout
from grader.languages.python.suites.course_files import CourseFiles
from grader.scheme.hand_in import hand_in_line


def require_known_owners(
    course: CourseFiles, assignment: Assignment, request: SuiteRequest
) -> None:
    """Raises `InputError`, with the line to add, if the tests use a module that may be either's."""
    scheme, model = assignment.scheme, assignment.reference_path.resolve()
    if scheme.hand_in:
        return
    # A part of the reference that lies among the tests may be a helper for everyone.
    in_reference = [name for name in course.refused if (assignment.folder / name).is_file()]
    in_reference = [name for name in in_reference if (assignment.folder / name).resolve() != model]
    targets = {test.file for test in course.targets}
    modules = [name for name in course.files if name.endswith(".py") and name not in targets]
    modules = [name for name in modules if PurePosixPath(name).name != "conftest.py"]
    tested = _tested(modules, course, assignment)
    tests = [name for name in modules if _is_test_of_others(name, course)]
    helpers = [
        name
        for name in modules
        if (assignment.folder / name).resolve().parent == model.parent
        and not layout.is_test_file(name)
        and may_be_set_work(assignment.folder / name)
    ]
    doubtful = list(dict.fromkeys([*in_reference, *tested, *tests, *helpers]))
    if not doubtful:
        return
    students = [scheme.file, *_reference_modules(assignment), *tested, *tests]
    advice = [
        f"Say which files students write, by adding to the scheme:\n  {hand_in_line(students)}"
    ]
    if theirs := [name for name in doubtful if name in students]:
        advice.append(f"If the course gives {' or '.join(theirs)} to everyone, leave it out.")
    if ours := [name for name in doubtful if name not in students]:
        advice.append(f"If students write {' or '.join(ours)}, add it.")
    cause = f"the tests use {' and '.join(doubtful)}, which may be the course's or the student's"
    raise request.error(printable(cause), printable("\n".join(advice)))


def _tested(modules: list[str], course: CourseFiles, assignment: Assignment) -> list[str]:
    """Returns the modules beside the reference that have tests of their own."""
    if not modules:
        return []
    tests = [assignment.folder / test.file for test in course.targets if test.file.endswith(".py")]
    work = PurePosixPath(assignment.scheme.file).stem
    paths = set(map(Path.resolve, tested_modules(assignment.reference_path, work, tests)))
    return [name for name in modules if (assignment.folder / name).resolve() in paths]


def _is_test_of_others(name: str, course: CourseFiles) -> bool:
    """Returns True for a test file that the tests run or read, as they would a student's."""
    return layout.is_test_file(name) and name in course.run_or_read


def _reference_modules(assignment: Assignment) -> list[str]:
    scheme = assignment.scheme
    provided = [(assignment.folder / name).resolve() for name in scheme.provide]
    files = answer_files(assignment.reference_path, scheme, assignment.folder)
    return [
        name
        for name, path in files.items()
        if not any(map(path.resolve().is_relative_to, provided))
    ]
