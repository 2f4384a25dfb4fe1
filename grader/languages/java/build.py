"""The work, compiled: a program to run, and classes for JUnit to test."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from grader.core.results.model import Place
from grader.core.values.decoding import decode_text
from grader.languages.api import (
    USUAL,
    Assignment,
    Language,
    NothingToMark,
    StartOptions,
    Submission,
)
from grader.languages.capabilities.student_tests import Bench, StudentTests
from grader.languages.capabilities.testing import FoundTests, PartFiles, SuiteRequest
from grader.languages.executable import lay_out, with_utf8_sources
from grader.languages.java import junit, test_files
from grader.languages.java.compiler import Compiled, Compiler, jar_of
from grader.languages.java.explain import one_line, own_frames
from grader.languages.java.source import (
    is_entry_point,
    names_in,
    other_packages,
    package_of,
    qualified,
    top_level_types,
    used_by,
)
from grader.languages.jvm.launching import OVERHEAD_MB, heap_options, java_command
from grader.languages.programs.build import Program
from grader.languages.programs.build_errors import compile_error
from grader.languages.protocol.runs import RunRequest, StartedRun
from grader.languages.protocol.worker import Raised
from grader.languages.suites.files import SuiteFiles
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.outcomes import SuiteOutcome
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.sandbox import Sandbox

_CLASSES = "grader-classes.jar"
_EXCEPTION = re.compile(r"([\w.$]+)(?:: (.*))?")
_FRAME = re.compile(r"^\tat (?:\S+/)?([\w.$]+)\.([\w$<>]+)\([^:\n]*:(\d+)\)", re.MULTILINE)
_QUOTED_NAME = re.compile(r'"([\w.$]+)"')
_MAIN_METHOD = b"\x00\x04main", b"([Ljava/lang/String;)V"


class JavaBuild(Program, StudentTests):
    language = "Java"
    start_up_seconds = 0.3
    overhead_mb = OVERHEAD_MB

    def __init__(
        self,
        submission: Submission,
        assignment: Assignment,
        compiler: Compiler,
        sandbox: Sandbox,
        python: Language,
    ) -> None:
        work = with_utf8_sources(
            lay_out(submission, assignment, assignment.language, other_packages)
        )
        super().__init__((), work, assignment, sandbox, python)
        self._compiler = compiler
        provided = assignment.provided.items()
        self._provided = {n: decode_text(data) for n, data in provided if n.endswith(".java")}
        self._classes = self._compiled([]).classes

    def _sources_for(self, users: Sequence[str]) -> dict[str, str]:
        """Picks the files that the work and these other sources lead to, as javac itself would.

        So a broken scratch file, or the student's own tests, cost nothing.
        """
        others = {f"/{index}": text for index, text in enumerate(users)}
        sources = {**self.sources, **self._provided, **others}
        used = used_by([self._workspace.main, *self._provided, *others], sources)
        return {name: sources[name] for name in used if name not in others}

    def _compiled(self, users: Sequence[str]) -> Compiled:
        compiled = self._compiler.compile(self._sources_for(users), self._sandbox)
        for error in compiled.errors[:1]:
            place = Place(error.file, error.line) if error.file in self.sources else None
            where = "" if place else f"in the course's {error.file or 'jars'}, "
            raise compile_error(where + one_line(error.message), place, self.sources)
        return compiled

    # As a program

    def start_run(
        self, request: RunRequest, limits: ResolvedLimits, options: StartOptions
    ) -> StartedRun:
        started = super().start_run(request, limits, options)
        return started._replace(files={**started.files, _CLASSES: self._program[1]})

    def launch(
        self, arguments: Sequence[str], files: Mapping[str, bytes], memory_mb: int
    ) -> Launch:
        compiler, (main_class, jar) = self._compiler, self._program
        java = java_command(compiler.jdk.java, _CLASSES, *self._libraries)
        argv = *java, *heap_options(memory_mb), "-Xss8m", main_class, *arguments
        return Launch(argv=argv, runnable=compiler.runnable, files={**files, _CLASSES: jar})

    @property
    def _libraries(self) -> tuple[str, ...]:
        return self._compiler.jars.classpath

    @cached_property
    def _program(self) -> tuple[str, bytes]:
        """Returns the class to start, and the jar. It may be another than the file to mark."""
        everything = {**self._provided, **self.sources}
        starts = [name for name, text in everything.items() if is_entry_point(text)]
        starts = [self._workspace.main] if self._workspace.main in starts else starts
        for file in starts:
            source = everything[file]
            classes = self._classes if file in self._sources_for([]) else None
            classes = classes or self._compiled([_naming(top_level_types(source), source)]).classes
            stem = PurePosixPath(file).stem
            for name in sorted(top_level_types(source), key=lambda name: name != stem):
                data = classes.get(f"{qualified(name, source).replace('.', '/')}.class", b"")
                if all(mark in data for mark in _MAIN_METHOD):
                    return qualified(name, source), jar_of(classes)
        raise NothingToMark("There is no `public static void main(String[] args)`.", "no main")

    def crash_in(self, errors: str, status: int) -> Raised | None:
        _, is_uncaught, trace = errors.partition('Exception in thread "main" ')
        # The last cause is the mistake, and the others only wrap it.
        trace = trace.rpartition("\nCaused by: ")[2]
        if not status or not is_uncaught or not (uncaught := _EXCEPTION.match(trace)):
            return None
        frames = [(owner, int(line), method) for owner, method, line in _FRAME.findall(trace)]
        name = re.split(r"[.$]", uncaught[1])[-1]
        return Raised([name], uncaught[2] or "", own_frames(frames, self.sources))

    # Under JUnit

    @classmethod
    def suite_files(cls) -> SuiteFiles:
        return test_files.JavaSuiteFiles()

    @classmethod
    def bench_type(cls) -> type[Bench]:
        from grader.languages.java.student_tests import JavaBench

        return JavaBench

    @property
    def compiler(self) -> Compiler:
        return self._compiler

    def find_tests(self, request: SuiteRequest) -> FoundTests:
        if request.commands or self._assignment.language.has_python_tests(self._assignment.scheme):
            return super().find_tests(request)
        suite = test_files.gather(request, self._assignment, self.sources, self._workspace.main)
        return junit.find_tests(self._runner(suite, request.limits), request)

    def run_tests(
        self,
        suite: FrozenSuite,
        limits: ResolvedLimits,
        options: StartOptions = USUAL,
        gives_up: bool = False,
    ) -> SuiteOutcome:
        if suite.runner not in ("", test_files.RUNNER):
            return super().run_tests(suite, limits, options, gives_up)
        return self._runner(suite, limits, gives_up).run()

    def files_for_tests(
        self, suite: FrozenSuite, chosen: Sequence[str], limits: ResolvedLimits
    ) -> PartFiles:
        if suite.runner != test_files.RUNNER:
            return super().files_for_tests(suite, chosen, limits)
        files = test_files.needed_by(suite.files, {test.partition("::")[0] for test in chosen})
        others = (t for t in suite.found if t not in chosen and t.partition("::")[0] in files)
        return PartFiles(files, next(others, None))

    def hollow_sources(self, says_true: bool) -> Mapping[str, str] | None:
        return self._compiler.hollow(self.sources, says_true, self._sandbox)

    def _runner(
        self, suite: FrozenSuite, limits: ResolvedLimits, gives_up: bool = False
    ) -> junit.SuiteRun:
        tests = test_files.sources_of(suite, self._assignment.scheme)
        # The tests mean only those of the student's classes that the reference has too. So a
        # scratch `Test.java` does not take the place of JUnit's `Test`.
        not_meant = {name for text in self.sources.values() for name in top_level_types(text)}
        not_meant -= set(suite.other_modules or not_meant)
        not_meant |= {name for text in tests.values() for name in top_level_types(text)}
        # A test may load a class by reflection, and name it only in a string.
        quoted = ";".join(name for text in tests.values() for name in _QUOTED_NAME.findall(text))
        users = [_naming((names_in(t) | names_in(quoted)) - not_meant, t) for t in tests.values()]
        own = self._sources_for(users)
        work = self._workspace._replace(sources={n: own[n] for n in own if n in self.sources})
        provided = {name: own[name] for name in own if name not in self.sources}
        code = junit.Code(work, provided, tests)
        return junit.SuiteRun(code, suite, limits, gives_up, self._compiler, self._sandbox)


def _naming(names: Iterable[str], source: str) -> str:
    """Writes a stand-in for a source, in its package, that uses only these names."""
    return f"package {package_of(source)};{';'.join(sorted(names))}"
