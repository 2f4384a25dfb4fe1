"""Reads Python files and notebooks by their syntax trees. Only `bundle` loads `bundling`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from grader.languages.python.analysis.signatures import signatures_in
from grader.languages.python.loading import local_imports
from grader.languages.python.notebooks.script import python_in
from grader.languages.reader import Reader
from grader.languages.signatures import Signatures

if TYPE_CHECKING:
    from grader.languages.answer import Answer, Task


class PythonReader(Reader):
    def code_in(self, data: bytes) -> str:
        return python_in(data)

    def without_comments(self, code: str) -> str:
        from grader.languages.python.bundling.near_copies import without_comments

        return without_comments(code)

    def comments_and_strings(self, code: str) -> str:
        from grader.languages.python.bundling.near_copies import comments_and_strings, parsed

        tree = parsed(code)
        return comments_and_strings(code, tree) if tree else ""

    def signatures(self, code: str) -> Signatures:
        return signatures_in(code)

    def with_local_imports(self, path: Path) -> list[Path]:
        return local_imports.with_local_imports(path)

    def importable_files(self, importer: str, source: bytes, home: str) -> Iterable[str]:
        return local_imports.importable_files(importer, source, home)

    def answer(self, name: str, code: str, task: "Task") -> "Answer":
        from grader.languages.python.bundling.near_copies import PythonAnswer

        return PythonAnswer(name, code, task)
