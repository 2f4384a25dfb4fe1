"""Compiles a suite with the work, and runs it in as many JVMs as hangs and exits make it take."""

import dataclasses
import json
import math
import os
import re
import time
from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.core.errors import GraderError
from grader.core.results.model import Failure, Place
from grader.core.values.text import printable
from grader.languages.capabilities.testing import FoundTests, SuiteRequest
from grader.languages.executable import Workspace
from grader.languages.java import timeouts
from grader.languages.java.compiler import OUR_CODE, Compiled, Compiler, jar_of
from grader.languages.java.explain import Frame, does_not_compile, failed_test, in_wrong_package
from grader.languages.java.source import can_see, names_in, package_of, qualified, top_level_types
from grader.languages.java.test_files import DISABLED, needed_by
from grader.languages.jvm.launching import OVERHEAD_MB, heap_options, java_command
from grader.languages.protocol.worker import Worker
from grader.languages.suites.frozen import FrozenSuite, PlannedTest
from grader.languages.suites.outcomes import SuiteOutcome, TestOutcome
from grader.languages.suites.progress import Progress
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Process, Stopped
from grader.sandbox.sandbox import Sandbox

_RUNNER_JAR, _CLASSES_JAR = "grader-runner.jar", "grader-classes.jar"
_START_SECONDS = 20
_WARM_UP_SECONDS = 1
"""Any test may be the first in its JVM to load a library, which is not the student's doing."""
_LIBRARY_PACKAGE = re.compile(r"(grader|junit|org\.(junit|opentest4j|assertj|hamcrest))(\..*)?")
_NO_JUNIT = (
    "JUnit {version} is not on the classpath. Install it (`apt install junit{version}`), or name "
    "its jars under `java.classpath`. For JUnit 5, junit-platform-console-standalone has them all."
)


class Code(NamedTuple):
    work: Workspace
    """Its `sources` are those that the tests lead to."""
    provided: Mapping[str, str]
    tests: Mapping[str, str]


class _Report(Struct, frozen=True):
    """A line from `runner/Reports.java`."""

    key: str
    event: Literal["found", "start", "end", "done"]
    test: str
    tests: list[str] = []
    thrown: str = ""
    message: str = ""
    frames: list[Frame] = []


class SuiteRun:
    def __init__(
        self,
        code: Code,
        suite: FrozenSuite,
        limits: ResolvedLimits,
        gives_up: bool,
        compiler: Compiler,
        sandbox: Sandbox,
    ) -> None:
        self.code, self.suite, self._limits = code, suite, limits
        self._compiler, self._sandbox = compiler, sandbox
        self._progress = Progress[TestOutcome](suite, limits, gives_up)
        self._is_listed = bool(suite.tests)
        self._files = {
            qualified(name, text): file
            for file, text in code.tests.items()
            for name in top_level_types(text)
        }
        """The file of each of the tests' classes."""
        self.compile_error: Failure | None = None
        """The first reason why some or all of the tests could not be compiled."""
        self._started_at = 0.0
        self._timings: dict[str, timeouts.Timing] = {}
        self._retry_seconds: dict[str, float] = {}
        """What each test may take, while some are run again without JUnit's timeouts."""

    def run(self) -> SuiteOutcome:
        if shadow := self._shadowing():
            return SuiteOutcome({}, tampering=shadow)
        classes, not_compiled = self._compile(self.code.tests)
        progress = self._progress
        progress.not_loaded |= {file: TestOutcome(why) for file, why in not_compiled.items()}
        if classes and (progress.pending() or not self._is_listed):
            progress.run(lambda: self._run_jvm(classes))
            self._retry_starved_tests()
        outcomes = dict(progress.outcome().tests)
        for test in set(progress.tests) - outcomes.keys():
            # Its method has failed before making its invocations, or was cut out whole.
            whole = progress.ended.get(test.partition("[")[0])
            if isinstance(whole, TestOutcome) and whole.failure:
                outcomes[test] = whole
            elif self.compile_error:
                outcomes[test] = TestOutcome(self.compile_error)
        if self.compile_error and (misplaced := self._misplaced()):
            for test, outcome in outcomes.items():
                if _was_cut(outcome):
                    outcomes[test] = TestOutcome(misplaced)
        return SuiteOutcome({test: outcomes[test] for test in progress.tests if test in outcomes})

    def _retry_starved_tests(self) -> None:
        """Settles each timeout that load may have caused, or else raises `GraderError`."""
        progress = self._progress
        starved = {test: first for test, first in self._timings.items() if first.was_starved}
        if not starved:
            return
        # A timeout may cover only a part of its test, and we can time only the whole.
        reference = {test.id: test.seconds for test in self.suite.tests}
        for test, first in starved.items():
            self._retry_seconds[test] = first.timeout + reference.get(test, 0) + _WARM_UP_SECONDS
        timed_out = {test: progress.ended.pop(test) for test in starved}
        sources = {file: timeouts.without_timeouts(text) for file, text in self.code.tests.items()}
        classes, _ = self._compile(sources)
        progress.run(lambda: self._run_jvm(classes))
        for test, first in starved.items():
            again, second = progress.ended.get(test), self._timings[test]
            if (
                isinstance(again, Stopped)
                or second.slept_seconds > first.timeout
                or second.own_seconds > self._retry_seconds[test]
            ):
                progress.ended[test] = timed_out[test]
            elif (
                not again or _was_cut(again) or second.timeout or second.own_seconds > first.timeout
            ):
                raise timeouts.too_busy()

    def _misplaced(self) -> Failure | None:
        """Says so if the tests name the file to mark's class, and none looks in its package."""
        work = self.code.work
        source = work.sources[work.main]
        types = set(top_level_types(source))
        users = [test for test in self.code.tests.values() if types & names_in(test)]
        if not users or any(can_see(test, source) for test in users):
            return None
        return in_wrong_package(work.main, package_of(source))

    def _shadowing(self) -> str:
        """Names a class of the student's that the tests would get in place of a library's."""
        expected = self.suite.other_modules
        for source in self.code.work.sources.values():
            if _LIBRARY_PACKAGE.fullmatch(package := package_of(source)):
                return f"has a class in the package `{package}`"
            for name in set(top_level_types(source)).difference(expected) if expected else ():
                for test in self.code.tests.values():
                    # An import by name, or a class of the test's own, wins over the student's.
                    is_bound = re.search(rf"(import [\w.]+\.|class |enum |record ){name}\b", test)
                    is_named = name in names_in(test) and package_of(test) == package
                    if is_named and not is_bound:
                        return f"has a class `{name}`, which hides one that the tests use"
        return ""

    # Compiling

    def _compile(self, sources: Mapping[str, str]) -> tuple[dict[str, bytes], dict[str, Failure]]:
        """Returns the classes, and why for each test file that could not be compiled at all."""
        tests = dict(sources)
        not_compiled: dict[str, Failure] = {}
        while tests:
            compiled = self._compile_with(tests)
            if compiled.cuts and not self.compile_error:
                self.compile_error = does_not_compile(compiled.cuts[0].message)
            if not compiled.errors:
                return compiled.classes, not_compiled
            own = (error for error in compiled.errors if error.file not in tests)
            error = next(own, compiled.errors[0])
            is_students = error.file in self.code.work.sources
            place = Place(error.file, error.line) if is_students else None
            failure = does_not_compile(error.message, place)
            self.compile_error = self.compile_error or failure
            for file in [error.file] if error.file in tests else list(tests):
                not_compiled[file] = failure
                del tests[file]
        return {}, not_compiled

    def _compile_with(self, tests: Mapping[str, str]) -> Compiled:
        code = self.code
        if not self._runner:
            raise GraderError(_NO_JUNIT.format(version=self._version))
        # Only its signature is needed here, and the real one comes first on the classpath.
        stub = (
            "package grader; public class Reports { public static native Error broken(String m); }"
        )
        sources = {**code.work.sources, **code.provided, **tests, "grader/Reports.java": stub}
        return self._compiler.compile(sources, self._sandbox, may_cut=tests.keys())

    @cached_property
    def _version(self) -> int:
        return 5 if any("org.junit.jupiter" in text for text in self.code.tests.values()) else 4

    @cached_property
    def _runner(self) -> dict[str, bytes]:
        """Compiles our runner against the course's own JUnit. It is empty if there is none."""
        names = "Reports.java", f"JUnit{self._version}.java"
        sources = {name: (OUR_CODE / name).read_text("utf-8") for name in names}
        return self._compiler.compile(sources, self._sandbox).classes

    # Running

    def _launch(self, classes: Mapping[str, bytes]) -> Launch:
        compiler = self._compiler
        data = {n: content for n, content in self.suite.files.items() if not n.endswith(".java")}
        resources = {name.rpartition("resources/")[2]: content for name, content in data.items()}
        # The folder is not on the classpath, where a student's file could configure JUnit.
        java = java_command(compiler.jdk.java, _RUNNER_JAR, *compiler.jars.classpath, _CLASSES_JAR)
        options = [*heap_options(self._limits.memory_mb), "-Xss8m", "-ea"]
        if self._retry_seconds:
            options.append(timeouts.DISABLING_OPTION)
        jars = {_RUNNER_JAR: jar_of(self._runner), _CLASSES_JAR: jar_of({**resources, **classes})}
        return Launch(
            argv=(*java, *options, f"grader.JUnit{self._version}"),
            runnable=compiler.runnable,
            files={**self.code.work.files, **data, **jars},
        )

    def _run_jvm(self, classes: Mapping[str, bytes]) -> None:
        progress, key = self._progress, os.urandom(16).hex()
        targets = {target.partition("::")[0] for target in self.suite.targets}
        test_classes = [
            name
            for name, file in self._files.items()
            if file in targets and f"{name.replace('.', '/')}.class" in classes
        ]
        wanted = map(self._name_in_java, progress.pending())
        request = "\n".join([key, *test_classes, "", *wanted, "", ""])
        limits = dataclasses.replace(self._limits, memory_mb=self._limits.memory_mb + OVERHEAD_MB)
        with closing(self._sandbox.start(self._launch(classes), limits)) as process:
            process.allow(_START_SECONDS)
            Worker(process)  # It raises `GraderError` if the JVM does not get as far as our code.
            process.type_in(request.encode(errors="replace"))
            while (report := _receive(process, key)).event != "done":
                self._record(report, process)

    def _record(self, report: _Report, process: Process) -> None:
        progress, test = self._progress, self._id_of(report.test)
        if report.event == "found" and not self._is_listed:
            progress.tests = list(
                dict.fromkeys(filter(self._is_target, map(self._id_of, report.tests)))
            )
            self._is_listed = True
        if report.event != "found" and not progress.expects(test):
            return
        if not self.suite.tests and "[" in test and test not in progress.tests:
            self._add_invocation(test)
        seconds_allowed = math.inf
        if report.event == "start":
            progress.start(test)
            self._started_at = time.monotonic()
            seconds_allowed = self._retry_seconds.get(test, math.inf)
        elif report.event == "end":
            if progress.running == test:
                self._timings[test] = self._timing(report, process)
            code, failure = self.code, None
            if report.thrown:
                said = report.thrown, report.message, report.frames
                failure = failed_test(*said, code.work.sources, code.tests)
            seconds = max(process.cpu_seconds() - _WARM_UP_SECONDS, 0)
            progress.end(test, TestOutcome(failure, seconds))
            if self.suite.tests and progress.pending() and _has_left_a_thread(report):
                process.stop("was left running by a timeout")  # The rest get a new JVM.
        process.allow(min(progress.allowance() + _WARM_UP_SECONDS, seconds_allowed))

    def _timing(self, report: _Report, process: Process) -> timeouts.Timing:
        used, passed = process.budget(0), time.monotonic() - self._started_at
        timeout = timeouts.timeout_in(report.message)
        return timeouts.Timing(used.cpu_used, used.waited, passed, timeout)

    def _add_invocation(self, test: str) -> None:
        """Puts an invocation of a parameterized test in the place of its method."""
        tests, method = self._progress.tests, test.partition("[")[0]
        places = [i for i, other in enumerate(tests) if other.partition("[")[0] == method]
        if places:
            tests.insert(places[-1] + 1, test)
        if method in tests:
            tests.remove(method)

    def _is_target(self, test: str) -> bool:
        endings = "::", "[", "#"
        return any(
            test == target or test.startswith(tuple(target + ending for ending in endings))
            for target in self.suite.targets
        )

    def _id_of(self, name: str) -> str:
        """Turns `shop.CartTest$Empty::sums` into `tests/CartTest.java::CartTest::Empty::sums`."""
        owner, _, method = name.partition("::")
        file = self._files.get(owner.partition("$")[0], "")
        return "::".join([file, *owner.rpartition(".")[2].split("$"), method])

    def _name_in_java(self, test: str) -> str:
        path, bracket, parameters = test.partition("[")
        file, *owners, method = path.split("::")
        owner = qualified("$".join(owners), self.code.tests.get(file, ""))
        return f"{owner}::{method}{bracket}{parameters}"


def _has_left_a_thread(report: _Report) -> bool:
    """Tells whether JUnit has given up on a test. It has no way to stop the code that it ran."""
    is_assertion = "execution timed out after" in report.message
    return is_assertion or report.thrown in (".TestTimedOutException", ".TimeoutException")


def _was_cut(outcome: TestOutcome) -> bool:
    """Tells whether a test failed because it does not compile."""
    return bool(outcome.failure and outcome.failure.error_type == "CompileError")


def _receive(process: Process, key: str) -> _Report:
    # msgspec's own parser refuses lone surrogates, which a Java string may have.
    try:
        report = msgspec.convert(json.loads(process.receive()), _Report)
    except (ValueError, RecursionError, msgspec.ValidationError):
        report = None
    if not report or report.key != key:
        process.stop("wrote to the pipe that carries the tests' results")
    return report


def find_tests(run: SuiteRun, request: SuiteRequest) -> FoundTests:
    """Runs an unplanned suite on the reference, and freezes what it finds."""
    outcome = run.run()
    if run.compile_error or outcome.tampering:
        why = run.compile_error.mistake if run.compile_error else f"it {outcome.tampering}"
        advice = (
            "List the reference's other files under `hand_in`, and jars under `java.classpath`."
        )
        raise request.error(
            printable(f"the tests do not compile with the reference: {why}"), advice
        )
    tests = tuple(PlannedTest(test, _title(test)) for test in outcome.tests)
    with_tests = {test.partition("::")[0] for test in outcome.tests}
    suite = run.suite
    targets = tuple(target for target in suite.targets if target.partition("::")[0] in with_tests)
    data = {name: content for name, content in suite.files.items() if not name.endswith(".java")}
    files = needed_by(suite.files, with_tests) | data
    warnings = []
    if any(map(DISABLED.search, run.code.tests.values())):
        warnings.append(
            f"In `{request.spec.id}`, some tests are disabled. To count them, add "
            "`java: {run_disabled: true}` to the scheme."
        )
    suite = replace(suite, targets=targets, files=files, tests=tests)
    return FoundTests(suite, outcome, warnings=tuple(warnings))


def _title(test: str) -> str:
    return test.partition("::")[2].replace("::", ".")
