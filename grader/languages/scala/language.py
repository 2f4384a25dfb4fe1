"""Scala as marking sees it. The parser is imported only when a hand-in needs it."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from grader.core.errors import closest
from grader.languages.api import Assignment, Build, Language, Submission
from grader.languages.scala.files import is_code, own_files
from grader.languages.scala.options import ScalaOptions
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import NAMED_RULES

if TYPE_CHECKING:
    from grader.languages.scala.compiler import Compiler

_OWN_RULES = ("var", *(f"scala.{rule}" for rule in (*NAMED_RULES, "var", "return", "while")))


class Scala(Language):
    name = "Scala"
    suffixes = (".scala", ".sc")
    section = "scala"
    options = ScalaOptions
    libraries = ("platformdirs", "tree_sitter", "tree_sitter_scala")
    accepted_for = ("Python",)

    def __init__(self) -> None:
        self._compilers: WeakKeyDictionary[Sandbox, Compiler] = WeakKeyDictionary()

    @property
    def build_type(self) -> type[Build]:
        from grader.languages.scala.build import ScalaBuild

        return ScalaBuild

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

    def knows_rule(self, rule: str, reference: Build, assignment: Assignment) -> bool:
        if rule in _OWN_RULES:
            return True
        scheme = assignment.scheme
        is_expected = self.section in scheme.sections or is_code(scheme.file)
        if not is_expected and not rule.startswith(("scala.", "java.")):
            return False
        from grader.languages.scala.known_names import may_be_known

        return may_be_known(rule, assignment)

    def closest_rule(self, rule: str, reference: Build, assignment: Assignment) -> str | None:
        return closest(rule, _OWN_RULES) if rule.startswith("scala.") else None

    def build(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Build:
        from grader.languages.scala.build import ScalaBuild
        from grader.languages.scala.compiler import Compiler
        from grader.languages.scala.toolchain import find_toolchain

        toolchain = find_toolchain()
        compiler = self._compilers.get(sandbox)
        if not compiler or compiler.toolchain != toolchain:
            compiler = self._compilers[sandbox] = Compiler(toolchain)
        return ScalaBuild(submission, assignment, compiler, sandbox)
