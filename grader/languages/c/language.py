"""C and C++ as marking sees them."""

from typing import Annotated, Literal

from msgspec import Meta

from grader.languages.api import Assignment, Build, Submission
from grader.languages.c.source import CPP_SUFFIXES, CReader, headers_elsewhere, is_entry_point
from grader.languages.executable import lay_out, tool_version
from grader.languages.programs.language import ToolLanguage
from grader.languages.reader import Reader
from grader.sandbox.sandbox import Sandbox
from grader.scheme.section import Section


class COptions(Section, frozen=True, kw_only=True):
    flags: Annotated[
        tuple[str, ...], Meta(description="For gcc or g++, such as `-std=c99` or `-pthread`")
    ] = ()
    memory_errors: Annotated[
        Literal["flag", "fail", "ignore"],
        Meta(description="What becomes of a run with the right output and a memory error"),
    ] = "flag"


class C(ToolLanguage):
    name = "C"
    suffixes: tuple[str, ...] = (".c", ".h")
    section = "c"
    options = COptions
    packages: tuple[str, ...] = ("gcc", "libc6-dev", "make")
    compiler = "gcc"

    @property
    def build_type(self) -> type[Build]:
        from grader.languages.c.build import CBuild

        return CBuild

    @property
    def to_install(self) -> str:
        return self.compiler

    @property
    def reader(self) -> Reader:
        return CReader(self.key)

    def version(self) -> str:
        return tool_version(self.compiler, "--version")

    def is_entry_point(self, source: str) -> bool:
        return is_entry_point(source)

    def build(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Build:
        from grader.languages.c.build import build_program

        work = lay_out(submission, assignment, self, headers_elsewhere)
        return build_program(work, self.compiler, assignment, sandbox, self._python)


class Cpp(C):
    name = "C++"
    suffixes = (*CPP_SUFFIXES, ".hpp", ".hh", ".h")
    packages = ("g++", "make")
    compiler = "g++"

    @property
    def key(self) -> str:
        return "cpp"
