"""Runs a student's JUnit tests on versions of the reference, whose code is never on the disk."""

import dataclasses
import os
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from posixpath import basename

from pygments.lexers.jvm import JavaLexer
from pygments.token import Comment, String, is_token_subtype

from grader.core.values.decoding import decode_text
from grader.languages.api import Submission
from grader.languages.braces import without_prose
from grader.languages.capabilities.student_tests import (
    Bench,
    Definition,
    Ending,
    RunSettings,
    TestFiles,
    Verdicts,
)
from grader.languages.executable import Workspace
from grader.languages.java.build import JavaBuild
from grader.languages.java.compiler import OUR_CODE, Compiler, jar_of
from grader.languages.java.junit import Code, SuiteRun
from grader.languages.java.source import top_level_types, used_by
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.outcomes import TestOutcome
from grader.sandbox.channel import Launch, ResolvedLimits

_VERSION_JAR, _VEIL_JAR = "grader-version.jar", "grader-veil.jar"
_SPARE_SECONDS = 0.1
"""JUnit's runs are timed only beyond a warm-up, so quick tests would seem to take nothing."""
_UNMET_ASSUMPTIONS = "TestAbortedException", "AssumptionViolatedException"
_TEST_FILE = re.compile(r"(Test\w*|\w+Tests?)\.java")
_OPENING = re.compile(
    r"\b(?:class|interface|enum|record)\s+(?P<type>\w+)[^{};]*\{"
    r"|\b(?P<method>\w+)\s*\((?:[^(){};]|\([^(){};]*\))*\)\s*(?:throws[\w\s.,]+)?\{|[{};]"
)
_ASSERTS = re.compile(r"\b(assert\w*|fail|verify\w*|expect\w*|throw)\b")
_SAYS_NOTHING = re.compile(r"\bassert(True\s*\(\s*true\s*\)|\s+true\b)")


class JavaBench(Bench):
    @staticmethod
    def looks_like_tests(path: str) -> bool:
        return bool(_TEST_FILE.fullmatch(basename(path)))

    @staticmethod
    def definitions(data: bytes) -> list[Definition]:
        source = decode_text(data)
        code, found = without_prose(source), []
        blocks: list[tuple[re.Match[str], int]] = []
        """Each open block, with where its modifiers and annotations begin."""
        boundary = 0
        for match in _OPENING.finditer(code):
            if match[0].endswith("{"):
                blocks.append((match, boundary))
            elif match[0] == "}" and blocks:
                opening, start = blocks.pop()
                owners = [block["type"] for block, _ in blocks]
                if opening["method"] and owners and all(owners):
                    body = code[start : opening.start()] + code[opening.end() : match.end()]
                    definition = Definition(
                        ".".join([*owners, opening["method"]]),
                        code.count("\n", 0, opening.start()) + 1,
                        " ".join(_on_one_line(source[opening.start() : match.end()]).split()),
                        bool(_ASSERTS.search(_SAYS_NOTHING.sub("", body))),
                        frozenset(re.findall(r"\w+", body)),
                    )
                    found.append(definition)
            boundary = match.end()
        return found

    def can_load(self, version: int, limits: ResolvedLimits) -> bool:
        return bool(self._build(version))

    def _build(self, version: int) -> JavaBuild:
        submission = Submission("version", self.versions[version])
        build = self.assignment.language.build(submission, self.assignment, self.sandbox)
        assert isinstance(build, JavaBuild)
        return build

    @cached_property
    def _compiler(self) -> Compiler:
        return self._build(0).compiler

    @cached_property
    def _veil(self) -> bytes:
        source = {"Veil.java": (OUR_CODE / "Veil.java").read_text("utf-8")}
        return jar_of(self._compiler.compile(source, self.sandbox).classes)

    @cached_property
    def _sources(self) -> list[dict[str, str]]:
        """Returns each version's code, in which no line number can tell it from another."""
        return [
            {name: _on_one_line(text) for name, text in _java_in(files).items()}
            for files in self.versions
        ]

    def run(
        self, version: int, tests: TestFiles, settings: RunSettings, is_last: Callable[[str], bool]
    ) -> Verdicts:
        sources, provided = self._sources[version], _java_in(self.assignment.provided)
        types = {name for text in sources.values() for name in top_level_types(text)}
        given = types.union(*map(top_level_types, provided.values()))
        own = {
            n: t for n, t in _java_in(tests.files).items() if given.isdisjoint(top_level_types(t))
        }
        targets = [target for target in tests.targets if target in own]
        own = {name: own[name] for name in used_by(targets, own)}
        files = {**tests.files, **self.versions[0], **self.assignment.provided}
        data = {name: files[name] for name in files if not name.endswith((".java", ".class"))}
        code = Code(Workspace(self.assignment.scheme.file, data, sources), provided, own)
        suite = FrozenSuite("", tuple(targets), {n: data[n] for n in data if "resources/" in n})
        run = _VeiledRun(code, suite, settings.limits, False, self._compiler, self.sandbox)
        run.veil, run.types = self._veil, types
        outcomes = run.run().tests
        ended = {t: _ending(outcomes[t]) for t in outcomes if t not in settings.left_out}
        with_tests = {test.partition("::")[0] for test in outcomes}
        not_loaded = set(tests.targets) - with_tests if run.compile_error else set()
        seconds = sum(outcomes[test].seconds for test in ended) + _SPARE_SECONDS
        return Verdicts([*outcomes], ended, not_loaded, seconds)


class _VeiledRun(SuiteRun):
    veil: bytes
    types: set[str]
    """The version's top-level classes."""

    def _launch(self, classes: Mapping[str, bytes]) -> Launch:
        version = {
            path: data
            for path, data in classes.items()
            if re.split(r"[$.]", basename(path))[0] in self.types
        }
        launch = super()._launch({p: data for p, data in classes.items() if p not in version})
        *argv, runner = launch.argv
        at = argv.index("-cp") + 1
        argv[at] += f"{os.pathsep}{_VEIL_JAR}"
        files = {**launch.files, _VERSION_JAR: jar_of(version), _VEIL_JAR: self.veil}
        argv += ["grader.Veil", _VERSION_JAR, runner]
        return dataclasses.replace(launch, argv=tuple(argv), files=files)


def _java_in(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: decode_text(data) for name, data in files.items() if name.endswith(".java")}


def _on_one_line(source: str) -> str:
    """Drops comments, and the line breaks that are not in a text block."""
    pieces = []
    for kind, text in JavaLexer().get_tokens(source):
        if is_token_subtype(kind, String):
            pieces.append(text)
        elif is_token_subtype(kind, Comment):
            pieces.append(" ")
        else:
            pieces.append(text.replace("\n", " "))
    return "".join(pieces)


def _ending(outcome: TestOutcome) -> Ending:
    if not (failure := outcome.failure):
        return "passed"
    if failure.mistake == "skipped" or failure.error_type in _UNMET_ASSUMPTIONS:
        return "skipped"
    is_stop = failure.cause != "test" and failure.mistake.startswith("stopped ")
    return "stopped" if is_stop else "failed"
