"""A suite worker's folder: the student's work at the scheme's `file`, and the course's tests."""

from posixpath import basename, dirname, join

from grader.checks.context import Context
from grader.checks.suites.frozen import FrozenSuite
from grader.languages.base import Program
from grader.languages.worker import Worker
from grader.sandbox.channel import Launch, ResolvedLimits

_ENTRY = "grader.languages.python.worker.suites"
_START_SECONDS = 60


class Workspace:
    def __init__(self, program: Program, context: Context) -> None:
        self.program, self._context = program, context
        self.file = context.plan.scheme.file
        main, *helpers = program.sources
        self.modules = {self.file: main} | {join(dirname(self.file), h): h for h in helpers}
        """The name that reports give each of the student's modules, by its path in the folder."""
        self.may_repair = False

    def repair(self, top_level: bool) -> None:
        self.may_repair = False

    def start(self, suite: FrozenSuite, bounds: ResolvedLimits) -> Worker:
        sources = self.program.sources
        files = {path: sources[name].encode() for path, name in self.modules.items()}
        files = self._context.plan.provided | files | suite.files
        files = {(n if basename(n) else f"{n}.keep"): data for n, data in files.items()}
        entry = f"{_ENTRY}.pytest_main" if suite.runner == "pytest" else f"{_ENTRY}.main"
        process = self._context.sandbox.start(Launch(entry, files=files), bounds)
        process.allow(_START_SECONDS)
        return Worker(process)
