"""Scala as marking sees it. The parser is imported only when a hand-in needs it."""

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from grader.errors import GraderError
from grader.languages.base import Assignment, Program, Submission
from grader.sandbox.sandbox import Sandbox

if TYPE_CHECKING:
    from grader.languages.scala.compiler import Compiler

_CODE = re.compile(r"\.(scala|sc)(\.txt|\.scala)*$", re.IGNORECASE)


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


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
        """4 if it defines more of the functions than any Python does, and 2 for any Scala."""
        files = {
            path: data
            for path, data in submission.files.items()
            if PurePosixPath(path).name not in assignment.provided
        }
        scala = [data for path, data in files.items() if is_code(path)]
        if not scala:
            return 0
        from grader.languages.scala.reading import work_in

        python = [data for path, data in files.items() if path.endswith((".py", ".ipynb"))]
        return 4 if work_in(scala, assignment) > work_in(python, assignment) else 2

    def prepare(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Program:
        from grader.languages.scala.compiler import Compiler
        from grader.languages.scala.program import ScalaProgram
        from grader.languages.scala.reading import read_hand_in, reference_for
        from grader.languages.scala.toolchain import find_toolchain

        toolchain = find_toolchain()
        compiler = self._compilers.get(sandbox)
        if not compiler or compiler.toolchain != toolchain:
            compiler = self._compilers[sandbox] = Compiler(toolchain)
        hand_in = read_hand_in(submission, assignment, is_code, indented=toolchain.major == 3)
        return ScalaProgram(hand_in, reference_for(assignment), assignment, compiler, sandbox)
