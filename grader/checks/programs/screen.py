"""A program's output taken apart: what it printed, what it asked, and where it read a line."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from grader.languages.python.worker.whole_program import LINE_READ, PROMPT_END, PROMPT_START

_MARKED = re.compile(f"{PROMPT_START}([^{PROMPT_START}{PROMPT_END}]*){PROMPT_END}")

Role = Literal["printed", "question", "prompt", "complaint", "typed"]
View = frozenset[Role]
"""The roles that count, in one way of comparing."""
WITH_PROMPTS: View = frozenset({"printed", "question", "prompt"})
WITHOUT_PROMPTS: View = frozenset({"printed", "question"})
WITHOUT_QUESTIONS: View = frozenset({"printed"})
EVERYTHING_SAID: View = WITH_PROMPTS | {"complaint"}


class Piece(NamedTuple):
    role: Role
    """A `question` is printed just before a bare `input()`. A `complaint` follows a bad line."""
    text: str


def lines_of(typed: str) -> list[str]:
    return typed.removesuffix("\n").split("\n") if typed else []


def pieces_of(screen: str, typed: str, rejects: Collection[str] = ()) -> list[Piece]:
    pieces: list[Piece] = []
    lines, parts = iter(lines_of(typed)), _MARKED.split(screen)
    was_bad = False
    for printed, mark in zip(parts[::2], [*parts[1::2], None], strict=True):
        start = _start_of_question(printed) if mark in ("", LINE_READ) else len(printed)
        said = [Piece("printed", printed[:start]), Piece("question", printed[start:])]
        if mark and mark != LINE_READ:
            said.append(Piece("prompt", mark))
        pieces += [Piece("complaint", each.text) if was_bad else each for each in said if each.text]
        if mark == LINE_READ and (line := next(lines, None)) is not None:
            pieces.append(Piece("typed", f"{line}\n"))
            was_bad = line in rejects
    return pieces


def _start_of_question(printed: str) -> int:
    """Finds the start of a last line that ends as a question does, or else the end of the text."""
    text = printed.removesuffix("\n")
    return text.rfind("\n") + 1 if text.rstrip(" ").endswith((":", "?", ">")) else len(printed)


def text_of(pieces: Sequence[Piece], view: View) -> str:
    return "".join(piece.text for piece in pieces if piece.role in view)


def as_on_screen(pieces: Sequence[Piece]) -> str:
    """Returns all that the program said, with a new line wherever Enter was pressed."""
    return "".join("\n" if piece.role == "typed" else piece.text for piece in pieces)


def lines_read(pieces: Sequence[Piece]) -> int:
    return sum(piece.role == "typed" for piece in pieces)
