"""Runs a student's tests in forks of one pytest, which has started and holds nothing else."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from posixpath import basename
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from grader.core.errors import GraderError
from grader.core.results.model import Place
from grader.core.values.decoding import read_python
from grader.languages.api import Build, Submission
from grader.languages.capabilities.student_tests import (
    Bench,
    Ending,
    Files,
    Gap,
    OwnRun,
    RunSettings,
    TestFiles,
    Verdicts,
)
from grader.languages.protocol.worker import Worker
from grader.languages.python.build import PythonBuild
from grader.languages.python.loading.checkpoints import HOLD, START_SECONDS, Start
from grader.languages.python.loading.discovery import stem_of
from grader.languages.python.loading.project import as_source, without_clashes
from grader.languages.python.student_tests import source, versions
from grader.languages.python.suites.workspace import provided_files
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Stopped
from grader.scheme.hand_in import NEVER_LOADED, TEST_FILE

if TYPE_CHECKING:
    from grader.sandbox.checkpoint import Checkpoint

_LAUNCH = Launch("grader.languages.python.worker.student_tests.main", own_template=True)


class _Request(Struct, frozen=True):
    file: str
    targets: Sequence[str]
    left_out: list[str]
    seed: int
    salt: int
    modules: list[str]
    code: dict[str, str] = {}
    """A version's, by path. Without it the modules are the student's own, and are measured."""
    constants: str = ""
    imported: dict[str, list[str]] = {}


class _Region(Struct, frozen=True):
    """One function, as coverage.py reports it."""

    name: str
    executed_lines: list[int]
    missing_lines: list[int]
    executed_branches: list[tuple[int, int]] = []
    missing_branches: list[tuple[int, int]] = []


class _Report(Struct, frozen=True):
    """One message from the worker. The student's tests may have written it."""

    not_loaded: str | None = None
    found: list[str] | None = None
    labels: list[str] = []
    start: str | None = None
    end: Literal["passed", "failed", "skipped", "pried"] | None = None
    done: dict[str, list[_Region]] | None = None


class _Heard:
    """What one worker has reported."""

    def __init__(self) -> None:
        self.found: list[str] | None = None
        self.labels: list[str] = []
        self.ended: dict[str, Ending] = {}
        self.not_loaded: set[str] = set()
        self.regions: dict[str, list[_Region]] = {}
        self.seconds = 0.0

    def listen(self, worker: Worker, is_last: Callable[[str], bool]) -> None:
        running = None
        try:
            while (report := worker.receive(_Report)).done is None:
                if report.not_loaded is not None:
                    self.not_loaded.add(report.not_loaded)
                elif report.found is not None:
                    self.found, self.labels = report.found, report.labels
                elif report.start:
                    running = report.start
                elif report.end and running:
                    self.ended[running] = report.end
                    if report.end == "failed" and is_last(running):
                        return
                    running = None
            self.regions = report.done
            spent = worker.process.budget(0)
            self.seconds = spent.cpu_used + spent.waited  # Later runs must have time to sleep too.
        except Stopped:
            pass
        if running and running not in self.ended:
            self.ended[running] = "stopped"

    def verdicts(self, targets: Sequence[str]) -> Verdicts:
        # What failed may be a folder's conftest.py, or the process itself.
        has_failed = self.found is None or not self.not_loaded <= set(targets)
        not_loaded = set(targets) if has_failed and not self.found else self.not_loaded
        return Verdicts(self.found or [], self.ended, not_loaded & set(targets), self.seconds)


class PythonBench(Bench):
    _checkpoint: "Checkpoint | None" = None
    _can_fork = True
    _prepared: tuple[TestFiles, dict[str, bytes], dict[str, list[str]]] | None = None

    definitions = staticmethod(source.definitions)

    @staticmethod
    def looks_like_tests(path: str) -> bool:
        is_python = ".py" in basename(path).lower()
        return is_python and bool(TEST_FILE.fullmatch(f"{stem_of(path).lower()}.py"))

    @cached_property
    def _code(self) -> list[dict[str, str]]:
        return versions.compiled(self.versions)

    @cached_property
    def _constants(self) -> str:
        return versions.constants_in(self._code)

    @cached_property
    def _launch(self) -> Launch:
        """Has the template import the reference's slow libraries, as each run otherwise would."""
        if not self.versions[0]:
            return _LAUNCH
        reference, assignment = Submission("reference", self.versions[0]), self.assignment
        build = assignment.language.build(reference, assignment, self.sandbox)
        assert isinstance(build, PythonBuild)
        return dataclasses.replace(_LAUNCH, preload=build.libraries)

    def run(
        self, version: int, tests: TestFiles, settings: RunSettings, is_last: Callable[[str], bool]
    ) -> Verdicts:
        code = self._code[version]
        if not self._prepared or self._prepared[0] is not tests:
            stubs = {**self.versions[0], **{file: versions.stub_for(file) for file in code}}
            file = self.assignment.scheme.file
            paths = dict.fromkeys(tests.copies, file) | {path: path for path in code}
            imported = source.names_imported(tests.files, paths)
            self._prepared = tests, self._folder(tests, stubs, file), imported
        _, files, imported = self._prepared
        request = self._request(tests, settings, list(code))
        request = msgspec.structs.replace(
            request, code=code, constants=self._constants, imported=imported
        )
        return self._ask(request, files, settings.limits, is_last).verdicts(tests.targets)

    def can_load(self, version: int, limits: ResolvedLimits) -> bool:
        file = self.assignment.scheme.file
        name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        test = f"def test(): __import__({name!r})".encode()
        tests = TestFiles(("test_loading.py",), {"test_loading.py": test})
        verdicts = self.run(version, tests, RunSettings(limits), lambda _: False)
        return list(verdicts.ended.values()) == ["passed"]

    def measure(self, work: Build, tests: TestFiles, settings: RunSettings) -> OwnRun:
        assert isinstance(work, PythonBuild)
        project = work.project
        shown = {path: work.modules[name].file for path, name in project.modules.items()}
        files = self._folder(tests, {path: project.files[path] for path in shown}, project.file)
        request = self._request(tests, settings, list(shown))
        heard = self._ask(request, files, settings.limits, lambda _: False)
        regions = [(shown[path], part) for path in shown for part in heard.regions.get(path, ())]
        reached = sum(len(part.executed_lines) + len(part.executed_branches) for _, part in regions)
        missed = sum(len(part.missing_lines) + len(part.missing_branches) for _, part in regions)
        gaps = [gap for file, part in regions for gap in _gaps(file, part)]
        labels = dict(zip(heard.found or [], heard.labels, strict=False))
        return OwnRun(heard.verdicts(tests.targets), labels, reached, reached + missed, gaps)

    def _request(self, tests: TestFiles, settings: RunSettings, modules: list[str]) -> _Request:
        file, left_out = self.assignment.scheme.file, sorted(settings.left_out)
        return _Request(file, tests.targets, left_out, settings.seed, settings.salt, modules)

    def _folder(self, tests: TestFiles, work: Files, main: str) -> dict[str, bytes]:
        """Lays the tests out beside the work. A conftest.py is as much theirs as a test is."""
        ours = {**provided_files(self.assignment), **work}
        theirs = {
            name: as_source(read_python(data).text) if name.endswith(".py") else data
            for name, data in tests.files.items()
            if basename(name) == "conftest.py"
            or not (NEVER_LOADED.fullmatch(basename(name)) or name == "__init__.py")
        }
        for target in theirs.keys() & tests.targets:
            theirs[target] = as_source(source.without_own_runs(read_python(theirs[target]).text))
        # `import src.lab` and `import lab_v2` must reach the same code as `import lab`.
        theirs |= {copy: versions.alias_for(main, copy) for copy in self._importable_copies(tests)}
        return without_clashes(theirs, ours) | ours

    def _importable_copies(self, tests: TestFiles) -> Iterator[str]:
        """Leaves out a helper of the tests that was taken for the work, for want of any other."""
        scheme = self.assignment.scheme
        wanted = source.names_defined(self.versions[0].get(scheme.file, b""))
        for copy in tests.copies:
            if basename(copy) == "__init__.py":  # Every package has one.
                continue
            is_alike = not wanted or wanted & source.names_defined(tests.files[copy])
            if copy.endswith(".py") and (is_alike or basename(copy) == scheme.file_name):
                yield copy

    def _ask(
        self,
        request: _Request,
        files: Mapping[str, bytes],
        limits: ResolvedLimits,
        is_last: Callable[[str], bool],
    ) -> _Heard:
        heard = _Heard()
        with self._worker(files, limits) as worker:
            worker.process.allow(limits.seconds)
            worker.send(msgspec.to_builtins(request))
            heard.listen(worker, is_last)
        return heard

    def _worker(self, files: Mapping[str, bytes], limits: ResolvedLimits) -> Worker:
        sandbox, can_fork = self.sandbox, self._can_fork and self.sandbox.can_hold
        if fork := self._fork(files, limits):
            return fork
        launch = dataclasses.replace(self._launch, may_be_held=can_fork)
        worker = Start(sandbox, launch, limits).fresh_worker()
        self._checkpoint = sandbox.hold(worker.process, HOLD) if can_fork else None
        if not self._checkpoint:
            worker.process.give(files, ())
            return worker
        if fork := self._fork(files, limits):
            return fork
        self._can_fork = False
        return self._worker(files, limits)

    def _fork(self, files: Mapping[str, bytes], limits: ResolvedLimits) -> Worker | None:
        checkpoint, sandbox = self._checkpoint, self.sandbox
        if checkpoint and sandbox.can_fork(checkpoint):
            if process := sandbox.fork(checkpoint, limits, files, may_be_held=False):
                process.allow(START_SECONDS)
                with suppress(GraderError):
                    return Worker(process)
            checkpoint.close()
        return None


def _gaps(file: str, region: _Region) -> Iterator[Gap]:
    """Yields each stretch of lines that never ran, and the branches that these do not imply."""
    missing = set(region.missing_lines)
    stretch: list[int] = []
    for line in [*sorted({*region.executed_lines, *missing}), 0]:
        if line in missing:
            stretch.append(line)
        elif stretch:
            yield Gap(Place(file, stretch[0], region.name), stretch[-1])
            stretch = []
    for start, end in region.missing_branches:
        if start not in missing and end not in missing:
            yield Gap(Place(file, start, region.name), max(end, 0), is_branch=True)
