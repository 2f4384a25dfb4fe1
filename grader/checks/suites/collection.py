"""Asks pytest which files of a folder it collects, under the course's settings and conftests."""

from collections.abc import Iterator
from posixpath import basename, dirname

from grader.checks.kind import Test
from grader.checks.reference import Reference
from grader.checks.suites import layout
from grader.checks.suites.causes import load_error
from grader.checks.suites.course_files import CourseFiles
from grader.checks.suites.frozen import FrozenSuite
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.running import Runner
from grader.checks.suites.workspace import Workspace
from grader.scheme.yaml_file import Key

_LOADED_UNASKED = ("conftest.py", "__init__.py")
_PYTESTS_NAMES = ("test_*.py", "*_test.py")


def collected_by_pytest(
    check: PlannedSuite, reference: Reference, key: Key, plugins: tuple[str, ...]
) -> tuple[list[Test], set[str]]:
    """Returns the check's targets, with test files for each folder, and the paths looked at."""
    targets: list[Test] = []
    consulted: set[str] = set()
    for named in layout.named_in(check.spec):
        if not (reference.context.folder / named.file).is_dir():
            targets.append(named)
            continue
        course = CourseFiles(check.spec, reference.source.locations.path, reference.context)
        found = _files_in(named.file, course, check, reference, key, plugins)
        consulted |= course.consulted
        # Where pytest would find nothing, the course's own runner must be unittest.
        by_name = layout.expanded(named, reference.context.folder)
        targets += (
            map(Test, found) if found else (t for t in by_name if not course.is_answer(t.file))
        )
    return list(dict.fromkeys(targets)), consulted


def _files_in(
    name: str,
    course: CourseFiles,
    check: PlannedSuite,
    reference: Reference,
    key: Key,
    plugins: tuple[str, ...],
) -> list[str]:
    context = reference.context
    names = [
        file for file in layout.files_under(name, context.folder) if not course.is_answer(file)
    ]
    course.consulted.update(f"{dirname(file) or '.'}/" for file in names)
    for file in (*layout.companions_of([Test(f"{name}/any.py")], context.folder), *names):
        if basename(file) in _LOADED_UNASKED and file != "__init__.py":
            course.fetch(file, "file")
    # Only the names matter to pytest. The survey fills in any file that a conftest reads.
    blanks = {file: b"" for file in names if file not in ("__init__.py", *context.plan.provided)}
    files = {f"{name}/": b""} | blanks | course.files
    # A bare `.` follows `testpaths`, as pytest does only when it is run beside its settings.
    target = f"{name}/" if course.settings != course.settings_path else name
    suite = FrozenSuite("pytest", (target,), files, settings=course.settings, plugins=plugins)
    workspace = Workspace(context.reference, context)
    workspace.may_repair = False
    run = Runner(suite, workspace, check.limits, fetch=course.fetch, finds_files=True).run()
    for file in run.not_loaded:
        raise reference.error(key, *load_error(file, run, course, context))
    found = []
    for collector in run.collected.tests if run.collected else ():
        if collector.title == "DoctestModule" and collector.id in workspace.project.modules:
            cause = (
                f"the option --doctest-modules runs the docstrings of the student's {collector.id}"
            )
            advice = "A student can rewrite those. Remove the option, and add a `doctests` check."
            raise reference.error(key, cause, advice)
        # pytest takes any test*.txt for doctests, though most are data.
        is_data = collector.title == "DoctestTextfile" and collector.id in names
        if is_data and b">>>" not in (context.folder / collector.id).read_bytes():
            continue
        if collector.id in names:
            found.append(collector.id)
    return found


def passed_over(check: PlannedSuite, course: CourseFiles, reference: Reference) -> Iterator[str]:
    """Warns of each file of tests that unittest would find, and pytest's default names miss."""
    folder = reference.context.folder
    if layout.python_files(course.settings_path, folder):
        return
    for test in layout.targets_of(check.spec, folder):
        is_missed = test not in course.targets and not layout.is_test_file(
            test.file, _PYTESTS_NAMES
        )
        if is_missed and b"def test" in (folder / test.file).read_bytes():
            yield (
                f"In `{check.spec.id}`, pytest does not collect {test.file}. To count its tests, "
                "name it under `suite`."
            )
