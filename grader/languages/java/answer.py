"""Recognises a Java reference in what students are about to be given, compiled or not."""

from grader.languages.answer import Task, TokenAnswer
from grader.languages.java.source import qualified, top_level_types

_CLASS_FILE = b"\xca\xfe\xba\xbe"


class JavaAnswer(TokenAnswer):
    """A class file has its own name in it, so a library's jar can be shown to be free of ours."""

    def __init__(self, name: str, code: str, task: Task, lexer_name: str) -> None:
        super().__init__(name, code, task, lexer_name)
        names = (qualified(own, code).replace(".", "/").encode() for own in top_level_types(code))
        self._constants = [b"\x01" + len(own).to_bytes(2) + own for own in names]

    def copied_in(self, text: str, data: bytes) -> str | None:
        if not data.startswith(_CLASS_FILE):
            return super().copied_in(text, data)
        is_ours = any(constant in data for constant in self._constants)
        return f"compiled code that has or uses the reference, {self._name}" if is_ours else None
