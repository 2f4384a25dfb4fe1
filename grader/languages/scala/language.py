"""Scala as marking sees it. The parser is imported only when a hand-in needs it."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary

from grader.core.results.model import Failure
from grader.languages.base import Assignment, Program, Submission
from grader.languages.lending import CannotLend, Lender, Loan
from grader.languages.scala.files import is_code, options_of, own_files
from grader.languages.scala.options import ScalaOptions
from grader.sandbox.sandbox import Sandbox
from grader.scheme.section import Section

if TYPE_CHECKING:
    from grader.languages.scala.compiler import Compiler
    from grader.languages.scala.program import ScalaProgram


class Scala(Lender):
    name = "Scala"
    key = lexer = "scala"
    suffixes: tuple[str, ...] = (".scala", ".sc")
    options: type[Section] | None = ScalaOptions
    libraries: tuple[str, ...] = ("platformdirs", "tree_sitter", "tree_sitter_scala")

    def __init__(self) -> None:
        self._compilers: WeakKeyDictionary[Sandbox, Compiler] = WeakKeyDictionary()

    def version(self) -> str:
        from grader.languages.scala.toolchain import find_toolchain

        toolchain = find_toolchain()
        return f"{toolchain.version}, on Java {toolchain.java_version} ({toolchain.java})"

    def is_code(self, path: str) -> bool:
        return is_code(path)

    def has_work(self, submission: Submission, assignment: Assignment) -> bool:
        return any(map(is_code, submission.files)) and bool(own_files(submission, assignment))

    def work(self, submission: Submission, assignment: Assignment) -> list[set[str]]:
        from grader.languages.scala.reading import scala_work

        return scala_work(submission, assignment)

    def how_to_repeat(self, failure: Failure, path: str) -> str:
        return ""

    def lend(self, loan: Loan) -> tuple[Program, tuple[str, ...]]:
        from grader.languages.scala.lending import Lending
        from grader.languages.scala.relay import RelayedProgram
        from grader.languages.scala.toolchain import find_toolchain

        lending = Lending(loan, indented=find_toolchain().major == 3)
        if not lending.helpers:
            return loan.program, ()
        assignment, errors = loan.assignment, []

        @cache
        def is_students_error(function: str) -> bool:
            """Returns True if the function fails to compile whatever the helpers' bodies are."""
            versions = loan.submission, lending.without_helpers()
            programs = (self.prepare(version, assignment, loan.sandbox) for version in versions)
            return all(program.compile_error(function) for program in programs)

        for submission, provided in lending.attempts():
            with_lent = replace(assignment, provided={**assignment.provided, **provided})
            program = self.prepare(submission, with_lent, loan.sandbox)
            broken = filter(program.compile_error, sorted(loan.marked))
            if ours := [function for function in broken if not is_students_error(function)]:
                errors.append(program.compile_error(ours[0]))
            elif options_of(assignment.scheme).reference:
                return program, lending.helpers
            else:
                return cast(Program, RelayedProgram(program, loan)), lending.helpers
        raise CannotLend(f"the lent helper does not compile with this work ({errors[0]})")

    def prepare(
        self, submission: Submission, assignment: Assignment, sandbox: Sandbox
    ) -> "ScalaProgram":
        from grader.languages.scala.compiler import Compiler
        from grader.languages.scala.program import ScalaProgram
        from grader.languages.scala.reading import parse_submission, reference_for
        from grader.languages.scala.toolchain import find_toolchain

        toolchain = find_toolchain()
        compiler = self._compilers.get(sandbox)
        if not compiler or compiler.toolchain != toolchain:
            compiler = self._compilers[sandbox] = Compiler(toolchain)
        parsed = parse_submission(submission, assignment, indented=toolchain.major == 3)
        return ScalaProgram(parsed, reference_for(assignment), assignment, compiler, sandbox)
