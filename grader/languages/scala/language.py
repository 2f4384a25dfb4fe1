"""Scala as marking sees it. The parser is imported only when a hand-in needs it."""

from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary

from grader.languages.base import Assignment, Program, Submission
from grader.languages.lending import Lender, Loan
from grader.languages.scala.files import is_code, options_of, own_files
from grader.languages.scala.options import ScalaOptions
from grader.results.model import Failure
from grader.sandbox.sandbox import Sandbox
from grader.scheme.section import Section

if TYPE_CHECKING:
    from grader.languages.scala.compiler import Compiler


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
        from grader.languages.scala.lending import lend
        from grader.languages.scala.relay import RelayedProgram
        from grader.languages.scala.toolchain import find_toolchain

        submission, lent = lend(loan, indented=find_toolchain().major == 3)
        if not lent:
            return loan.program, ()
        program = self.prepare(submission, loan.assignment, loan.sandbox)
        if not options_of(loan.assignment.scheme).reference:
            program = cast(Program, RelayedProgram(program, loan))
        return program, lent

    def prepare(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Program:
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
