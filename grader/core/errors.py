"""The two ways of failing that are not a student's fault."""

import difflib
from collections.abc import Iterable
from os import PathLike


class InputError(Exception):
    """Something that staff gave us is wrong. The command stops with exit status 2."""

    def __init__(
        self,
        cause: str,
        suggestion: str = "",
        file: str | PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(cause, suggestion, file, line)
        self.cause, self.suggestion, self.file, self.line = cause, suggestion, file, line

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line) if part)
        text = f"{place} {self.cause}".strip()
        return f"{text}\n  {self.suggestion}" if self.suggestion else text


class GraderError(Exception):
    """No fair mark can be given. The submission is `not_graded`, never zero."""


def in_sentences(error: Exception) -> str:
    """Words an error for running text, where no line break parts its cause from its suggestion."""
    if not isinstance(error, InputError):
        return str(error)
    cause = str(InputError(error.cause, "", error.file, error.line))
    stop = "" if cause.endswith((".", "?")) else "."
    return f"{cause}{stop} {error.suggestion}".strip()


def closest(word: str, known: Iterable[str]) -> str | None:
    """Finds the known word that `word` was probably meant to be."""
    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """Writes a sentence that offers the closest known word, or else all of them."""
    names = list(known)
    if match := closest(word, names):
        return f"Did you mean `{match}`?"
    return f"Choose from: {', '.join(names)}." if names else ""
