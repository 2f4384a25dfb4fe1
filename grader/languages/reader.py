"""What can be read from a language's source without building it.

The defaults suit any language that Pygments knows. A language with a parser may do better.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from grader.core.values.decoding import decode_text
from grader.languages.signatures import Signatures

if TYPE_CHECKING:
    from grader.languages.answer import Answer, Task


class Reader:
    def __init__(self, lexer_name: str) -> None:
        self._lexer_name = lexer_name

    def code_in(self, data: bytes) -> str:
        """Returns a file's code, which for a notebook is that of its cells."""
        return decode_text(data)

    def without_comments(self, code: str) -> str:
        from grader.languages.answer import lex

        return lex(code, self._lexer_name).code

    def comments_and_strings(self, code: str) -> str:
        from grader.languages.answer import lex

        return lex(code, self._lexer_name).prose

    def signatures(self, code: str) -> Signatures:
        """Returns what the code is known to declare. Raises `SyntaxError`."""
        return Signatures()

    def with_local_imports(self, path: Path) -> list[Path]:
        """Lists the file, and every file beside it that it is known to import, directly or not."""
        return [path]

    def importable_files(self, importer: str, source: bytes, home: str) -> Iterable[str]:
        """Lists each path in a submission from which a file's imports might be loaded."""
        return ()

    def answer(self, name: str, code: str, task: "Task") -> "Answer":
        """Returns one file of the reference, ready to be searched for in a bundle."""
        from grader.languages.answer import TokenAnswer

        return TokenAnswer(name, code, task, self._lexer_name)
