"""A hand-in that is never built or run, such as `q.sql`. The course's tests read it."""

from functools import cached_property
from pathlib import PurePosixPath

from grader.languages.api import Assignment, Build, Language, Submission
from grader.languages.executable import lay_out
from grader.languages.programs.language import ToolLanguage
from grader.sandbox.sandbox import Sandbox


def kind_of_file(path: str) -> str:
    """Returns a file's extension or, if it has none, as a Makefile has not, its name."""
    return PurePosixPath(path).suffix or PurePosixPath(path).name


class PlainFiles(ToolLanguage):
    def __init__(self, kind: str, python: Language) -> None:
        """`kind` comes from `kind_of_file`."""
        super().__init__(python)
        self.name, self.suffixes = f"{kind} files", (kind,)

    @cached_property
    def key(self) -> str:
        from pygments.lexers import find_lexer_class_for_filename

        kind = self.suffixes[0]
        lexer = find_lexer_class_for_filename(f"any{kind}" if kind.startswith(".") else kind)
        return lexer.aliases[0] if lexer and lexer.aliases else "text"

    @property
    def build_type(self) -> type[Build]:
        from grader.languages.programs.build import TestedFiles

        return TestedFiles

    @property
    def to_install(self) -> str:
        return ""

    def version(self) -> str:
        return "read by the course's tests"

    def is_code(self, path: str) -> bool:
        return kind_of_file(path).lower() == self.suffixes[0].lower()

    def build(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Build:
        from grader.languages.programs.build import TestedFiles

        return TestedFiles(lay_out(submission, assignment, self), assignment, sandbox, self._python)
