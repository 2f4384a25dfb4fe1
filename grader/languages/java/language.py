"""Java as marking sees it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Meta

from grader.languages.api import Assignment, Build, Language, Submission
from grader.languages.java.source import JavaReader, is_entry_point
from grader.languages.programs.language import ToolLanguage
from grader.languages.reader import Reader
from grader.sandbox.sandbox import Sandbox
from grader.scheme.model import Scheme
from grader.scheme.section import Section

if TYPE_CHECKING:
    from grader.languages.java.compiler import Compiler

_VERSIONED = "junit4-*.jar", "junit-jupiter-5*.jar", "assertj-core-*.jar"


class JavaOptions(Section, frozen=True, kw_only=True):
    classpath: Annotated[
        tuple[Annotated[str, Meta(pattern=r"\.jar$")], ...],
        Meta(
            description="Jars, from the scheme or absolute. By default, Debian's JUnit and AssertJ"
        ),
    ] = ()
    run_disabled: Annotated[
        bool, Meta(description="Also run the tests that have `@Disabled` or `@Ignore`")
    ] = False


def options_of(scheme: Scheme) -> JavaOptions:
    return msgspec.convert(scheme.sections.get("java", {}), JavaOptions)


class Java(ToolLanguage):
    name = "Java"
    suffixes = (".java",)
    section = "java"
    options = JavaOptions
    packages = ("default-jdk-headless", "junit4", "junit5", "libassertj-core-java")

    def __init__(self, python: Language) -> None:
        super().__init__(python)
        self._compilers: WeakKeyDictionary[Sandbox, Compiler] = WeakKeyDictionary()

    @property
    def build_type(self) -> type[Build]:
        from grader.languages.java.build import JavaBuild

        return JavaBuild

    @property
    def to_install(self) -> str:
        return "A JDK"

    @property
    def reader(self) -> Reader:
        return JavaReader(self.key)

    def version(self) -> str:
        from grader.languages.java.compiler import find_jdk

        jdk = find_jdk()
        jars = (jar.stem for pattern in _VERSIONED for jar in Path("/usr/share/java").glob(pattern))
        return f"{jdk.version} ({jdk.java}), with {', '.join(jars) or 'no JUnit installed'}"

    def is_entry_point(self, source: str) -> bool:
        return is_entry_point(source)

    def has_python_tests(self, scheme: Scheme) -> bool:
        paths = (path for suite in scheme.suites if not suite.commands for path in suite.test_paths)
        return any(self._python.is_code(path.partition("::")[0]) for path in paths)

    def files_to_provide(self, scheme: Scheme) -> list[str]:
        jars = options_of(scheme).classpath
        return [jar for jar in jars if not os.path.isabs(jar) and jar not in scheme.provide]

    def build(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Build:
        from grader.languages.java.build import JavaBuild
        from grader.languages.java.compiler import Compiler, find_jdk, jars_of

        wanted = find_jdk(), jars_of(assignment)
        compiler = self._compilers.get(sandbox)
        if not compiler or (compiler.jdk, compiler.jars) != wanted:
            if compiler:
                compiler.close()
            compiler = self._compilers[sandbox] = Compiler(*wanted)
        return JavaBuild(submission, assignment, compiler, sandbox, self._python)
