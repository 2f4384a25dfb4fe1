"""A suite worker's folder: the student's work at the scheme's `file`, and the course's tests."""

import re
from collections.abc import Mapping
from dataclasses import replace
from posixpath import basename, dirname

from grader.languages.api import USUAL, Assignment, StartOptions
from grader.languages.protocol.worker import Worker
from grader.languages.python.build import PythonBuild
from grader.languages.python.loading.checkpoints import Start
from grader.languages.python.loading.project import without_clashes
from grader.languages.suites.frozen import FrozenSuite
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.scheme.hand_in import is_handed_in
from grader.scheme.project import home_of

_ENTRY = "grader.languages.python.worker.suites.main"
_PYTEST_ENTRY = "grader.languages.python.worker.suites.pytest_main"
_LAZY_PYTEST_ENTRY = "grader.languages.python.worker.suites.pytest_lazy_main"


class Workspace:
    """Starts workers in which the work is imported as it is, until `repair` is called."""

    def __init__(
        self, build: PythonBuild, options: StartOptions = USUAL, may_repair: bool = False
    ) -> None:
        self.build, self._options = build, options
        self.project = build.project
        self.may_repair = may_repair
        self._repair_top_level: bool | None = None

    def repair(self, top_level: bool) -> None:
        """Has later workers use the repaired modules, with or without running them first."""
        self.may_repair, self._repair_top_level = False, top_level

    def student_modules(self, suite: FrozenSuite) -> list[str]:
        own = self._own_files(suite, self._course_files(suite))
        return [name for name in own if name.endswith(".py")]

    def runs_work_first(self, suite: FrozenSuite) -> bool:
        """Returns True if the work is a notebook that nothing in the tests imports or runs."""
        name = self.build.assignment.scheme.file_name
        if not name.endswith(".ipynb") or suite.docstrings:
            return False
        stem = re.escape(name.removesuffix(".ipynb"))
        uses = re.compile(rf"""(import|from)\b.*\b{stem}\b|["'/]{stem}(\.py)?["']|\bsubmission\b""")
        texts = (data for file, data in suite.files.items() if file.endswith((".py", ".txt")))
        return not any(uses.search(data.decode(errors="replace")) for data in texts)

    def files(self, suite: FrozenSuite) -> dict[str, bytes]:
        """Returns all that a worker's folder starts with."""
        course = self._course_files(suite)
        return self._own_files(suite, course) | course

    def start(self, suite: FrozenSuite, limits: ResolvedLimits) -> Worker:
        course, files = self._course_files(suite), self.files(suite)
        environment = {"GRADER_NOTEBOOK": "1"} if self.build.has_notebook else {}
        launch = replace(_launch(suite.runner == "pytest"), environment=environment, files=files)
        deep = self.build.recurses_deeply
        deep |= any(b"setrecursionlimit" in data for data in course.values())
        launch = replace(launch, preload=self.build.libraries, recurses_deeply=deep)
        if self._repair_top_level is None:
            self.build.refuse_unwanted_repairs()
            return Start(self.build.sandbox, launch, limits).fresh_worker()
        launch = replace(launch, environment=environment | {"GRADER_LOADS_FIRST": "1"})
        return self.build.start_worker(launch, limits, self._options, self._repair_top_level)

    def _course_files(self, suite: FrozenSuite) -> dict[str, bytes]:
        files = provided_files(self.build.assignment) | suite.files
        return {name: files[name] for name in files if basename(name) and name != self.project.file}

    def _own_files(self, suite: FrozenSuite, course: Mapping[str, bytes]) -> dict[str, bytes]:
        """Returns the student's files, less any that could pass for one of the course's."""
        work = self.project.file
        # Modules beside the tests come first on their path, and an __init__.py there is loaded.
        closed = {dirname(name) for name in course if name.endswith(".py")}
        closed = {folder for folder in closed if folder and not work.startswith(f"{folder}/")}
        helpers = {name.partition("/")[2] for name in course if dirname(name) in closed}

        def could_mislead(name: str) -> bool:
            if name.endswith(".py"):
                return dirname(name) in closed or name in helpers
            return name in suite.outputs  # From a run at home, it would pass for the work's.

        own = without_clashes(self.project.files, course)
        return {
            name: data
            for name, data in own.items()
            if name not in course
            and (
                name in self.project.modules
                or is_handed_in(name, self.build.assignment.scheme)
                or not could_mislead(name)
            )
        }


def _launch(runs_pytest: bool) -> Launch:
    if runs_pytest:
        return Launch(_PYTEST_ENTRY, lazy_entry=_LAZY_PYTEST_ENTRY, own_template=True)
    return Launch(_ENTRY, own_template=True)


def provided_files(assignment: Assignment) -> dict[str, bytes]:
    """Returns the provided files by their paths in a worker: at the top, and beside the work."""
    home = home_of(assignment.scheme.file)
    files = {name: data for name, data in assignment.provided.items() if name != "__init__.py"}
    for name, data in assignment.provided.items():
        if home and not name.startswith(f"{home}/"):
            files.setdefault(f"{home}/{name}", data)
    return files
