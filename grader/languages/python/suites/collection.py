"""Asks pytest which files of a folder it collects, under the course's settings and conftests."""

from collections.abc import Iterator
from posixpath import basename, dirname

from grader.languages.capabilities.testing import SuiteRequest
from grader.languages.python.build import PythonBuild
from grader.languages.python.suites import layout
from grader.languages.python.suites.causes import load_error
from grader.languages.python.suites.course_files import CourseFiles
from grader.languages.python.suites.running import SuiteRunner
from grader.languages.python.suites.workspace import Workspace
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.targets import Test, named_in

_PYTESTS_NAMES = ("test_*.py", "*_test.py")


def collected_by_pytest(
    reference: PythonBuild, request: SuiteRequest, plugins: tuple[str, ...]
) -> tuple[list[Test], set[str]]:
    """Returns the check's targets, with test files for each folder, and the paths looked at."""
    targets: list[Test] = []
    consulted: set[str] = set()
    for named in named_in(request.spec):
        if not (request.folder / named.file).is_dir():
            targets.append(named)
            continue
        course = CourseFiles(request.spec, request.scheme_path, reference.assignment)
        found = _files_in(named.file, course, reference, request, plugins)
        consulted |= course.consulted
        # Where pytest would find nothing, the course's own runner must be unittest.
        by_name = layout.expanded(named, request.folder)
        targets += (
            map(Test, found) if found else (t for t in by_name if not course.is_answer(t.file))
        )
    return list(dict.fromkeys(targets)), consulted


def _files_in(
    name: str,
    course: CourseFiles,
    reference: PythonBuild,
    request: SuiteRequest,
    plugins: tuple[str, ...],
) -> list[str]:
    assignment = reference.assignment
    names = [
        file for file in layout.files_under(name, assignment.folder) if not course.is_answer(file)
    ]
    course.consulted.update(f"{dirname(file) or '.'}/" for file in names)
    for file in (*layout.companions_of([Test(f"{name}/any.py")], assignment.folder), *names):
        if basename(file) in layout.LOADED_UNASKED and file != "__init__.py":
            course.fetch(file, "file")
    # Only the names matter to pytest. The survey fills in any file that a conftest reads.
    blanks = {file: b"" for file in names if file not in ("__init__.py", *assignment.provided)}
    files = {f"{name}/": b""} | blanks | course.files
    # A bare `.` follows `testpaths`, as pytest does only when it is run beside its settings.
    target = f"{name}/" if course.settings != course.settings_path else name
    suite = FrozenSuite("pytest", (target,), files, settings=course.settings, plugins=plugins)
    workspace = Workspace(reference)
    run = SuiteRunner(suite, workspace, request.limits, fetch=course.fetch, finds_files=True).run()
    for file in run.not_loaded:
        raise request.error(*load_error(file, run, course, assignment))
    found = []
    for collector in run.collected.tests if run.collected else ():
        if collector.title == "DoctestModule" and collector.id in workspace.project.modules:
            cause = (
                f"the option --doctest-modules runs the docstrings of the student's {collector.id}"
            )
            advice = "A student can rewrite those. Remove the option, and add a `doctests` check."
            raise request.error(cause, advice)
        # pytest takes any test*.txt for doctests, though most are data.
        is_data = collector.title == "DoctestTextfile" and collector.id in names
        if is_data and b">>>" not in (assignment.folder / collector.id).read_bytes():
            continue
        if collector.id in names:
            found.append(collector.id)
    return found


def warn_of_uncollected(request: SuiteRequest, course: CourseFiles) -> Iterator[str]:
    """Warns of each file of tests that unittest would find, and pytest's default names miss."""
    folder = request.folder
    if layout.python_files(course.settings_path, folder):
        return
    for test in layout.targets_of(request.spec, folder):
        if test in course.targets or layout.is_test_file(test.file, _PYTESTS_NAMES):
            continue
        if b"def test" in (folder / test.file).read_bytes():
            yield (
                f"In `{request.spec.id}`, pytest does not collect {test.file}. To count its tests, "
                "name it under `suite`."
            )
