"""Scala as marking sees it. The parser is imported only when a hand-in needs it."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from grader.errors import GraderError
from grader.languages.base import Assignment, Program, Submission
from grader.languages.patience import within_patience
from grader.languages.python.finding import python_work
from grader.languages.scala.files import is_code, own_files
from grader.sandbox.sandbox import Sandbox

if TYPE_CHECKING:
    from grader.languages.scala.compiler import Compiler


class Scala:
    name = "Scala"

    def __init__(self) -> None:
        self._compilers: WeakKeyDictionary[Sandbox, Compiler] = WeakKeyDictionary()

    def describe(self) -> str:
        from grader.languages.scala.toolchain import find_toolchain

        try:
            toolchain = find_toolchain()
        except GraderError as error:
            return f"not available. {error}"
        return f"{toolchain.version}, on Java {toolchain.java_version} ({toolchain.java})"

    def claim(self, submission: Submission, assignment: Assignment) -> int:
        """4 if more of the work is in Scala than in Python, and 2 for any Scala."""
        if not any(map(is_code, submission.files)) or not own_files(submission, assignment):
            return 0
        from grader.languages.scala.reading import scala_work

        others = {path: data for path, data in submission.files.items() if not is_code(path)}
        with within_patience():
            scala, python = scala_work(submission, assignment), python_work(others, assignment)
        return 4 if _amount(scala) > _amount(python) else 2

    def prepare(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Program:
        from grader.languages.scala.compiler import Compiler
        from grader.languages.scala.program import ScalaProgram
        from grader.languages.scala.reading import read_hand_in, reference_for
        from grader.languages.scala.toolchain import find_toolchain

        toolchain = find_toolchain()
        compiler = self._compilers.get(sandbox)
        if not compiler or compiler.toolchain != toolchain:
            compiler = self._compilers[sandbox] = Compiler(toolchain)
        hand_in = read_hand_in(submission, assignment, indented=toolchain.major == 3)
        return ScalaProgram(hand_in, reference_for(assignment), assignment, compiler, sandbox)


def _amount(work: list[set[str]]) -> tuple[int, bool]:
    """How many of the functions are written, and whether anything at all is."""
    return len(set[str]().union(*work)), bool(work)
