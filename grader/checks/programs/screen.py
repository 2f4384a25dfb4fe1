"""A program's output taken apart: what it printed, what it asked, and where it read a line."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from grader.languages.protocol.marks import LINE_READ, PROMPT_END, PROMPT_START

_MARKED = re.compile(f"{PROMPT_START}([^{PROMPT_START}{PROMPT_END}]*){PROMPT_END}")
_ASKS = re.compile(
    r"\s*(please,? )?(enter|(type|input|give|choose|select|pick) (an?|the|your|in|me))\b",
    re.IGNORECASE,
)
_ENDS_A_QUESTION = tuple(
    ":?>\N{FULLWIDTH COLON}\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}"
)

Role = Literal["printed", "question", "prompt", "complaint", "typed"]
View = frozenset[Role]
"""The roles that count, in one way of comparing."""
WITH_PROMPTS: View = frozenset({"printed", "question", "prompt"})
WITHOUT_PROMPTS: View = frozenset({"printed", "question"})
WITHOUT_QUESTIONS: View = frozenset({"printed"})
EVERYTHING_SAID: View = WITH_PROMPTS | {"complaint"}


class Piece(NamedTuple):
    role: Role
    """A `question` is printed just before a line is read. A `complaint` follows a bad line."""
    text: str


def as_printed(output: str) -> str:
    return output.replace(PROMPT_START, "").replace(PROMPT_END, "").replace(LINE_READ, "")


def without_prompts(output: str) -> str:
    return _MARKED.sub("", output)


def lines_of(typed: str) -> list[str]:
    return typed.removesuffix("\n").split("\n") if typed else []


def pieces_of(screen: str, typed: str, rejects: Collection[str] = ()) -> list[Piece]:
    pieces: list[Piece] = []
    lines, parts = iter(lines_of(typed)), _MARKED.split(screen)
    was_bad = False
    for printed, mark in zip(parts[::2], [*parts[1::2], None], strict=True):
        start = len(printed) if mark is None else start_of_question(printed, mark)
        said = [Piece("printed", printed[:start]), Piece("question", printed[start:])]
        if mark and mark != LINE_READ:
            said.append(Piece("prompt", mark))
        pieces += [
            Piece("complaint", piece.text) if was_bad else piece for piece in said if piece.text
        ]
        if mark == LINE_READ and (line := next(lines, None)) is not None:
            pieces.append(Piece("typed", f"{line}\n"))
            was_bad = line in rejects
    return pieces


def start_of_question(printed: str, prompt: str) -> int:
    """Finds the start of a last line that asks for what is read next, or else the end of the text.

    With a `prompt` that has words of its own, the line before it is output.
    """
    if _has_words(prompt):
        return len(printed)
    start = _start_of_last_line(printed)
    line = printed[start:].rstrip(" \n")
    ends = _ENDS_A_QUESTION if printed.endswith("\n") else (*_ENDS_A_QUESTION, "=")
    return start if line.endswith(ends) or _ASKS.match(line) else len(printed)


def _has_words(prompt: str) -> bool:
    return any(map(str.isalnum, prompt))


def _start_of_last_line(text: str) -> int:
    return text.removesuffix("\n").rfind("\n") + 1


def without_possible_questions(pieces: Sequence[Piece]) -> str:
    """Returns what was printed, less the line before each read that has no prompt that we know."""
    kept = []
    for piece, after in pairwise([*pieces, Piece("printed", "")]):
        if piece.role == "printed":
            is_bare = after.role == "typed" or (
                after.role == "prompt" and not _has_words(after.text)
            )
            kept.append(piece.text[: _start_of_last_line(piece.text)] if is_bare else piece.text)
    return "".join(kept)


def text_of(pieces: Sequence[Piece], view: View) -> str:
    return "".join(piece.text for piece in pieces if piece.role in view)


def as_on_screen(pieces: Sequence[Piece]) -> str:
    """Returns all that the program said, with a new line wherever Enter was pressed."""
    return "".join("\n" if piece.role == "typed" else piece.text for piece in pieces)


def reads_before(pieces: Sequence[Piece], is_in: Callable[[str], bool]) -> int:
    """Counts the lines that are read before a thing has been said. It is 0 if it never is."""
    reads = [index for index, piece in enumerate(pieces) if piece.role == "typed"]
    if not reads:
        return 0
    ends = [*reads, len(pieces)]
    count = bisect_left(ends, True, key=lambda end: is_in(as_on_screen(pieces[:end])))
    return count % len(ends)


def early_and_answers(pieces: Sequence[Piece], reads: int) -> tuple[list[Piece], list[Piece]]:
    """Sets apart what is said too early to tell what comes of the first `reads` lines.

    That is all before the first line is read, the prompts for those lines, and the first prompt
    whenever it is repeated.
    """
    if not reads:
        return [], list(pieces)
    first_read = next((index for index, piece in enumerate(pieces) if piece.role == "typed"), 0)
    early, answers = list(pieces[:first_read]), []
    first_prompts = {piece.text for piece in early if piece.role != "printed"}
    for piece in pieces[first_read:]:
        if piece.role == "typed":
            reads -= 1
        is_repeated = piece.role not in ("printed", "typed") and piece.text in first_prompts
        asks_for_them = piece.role in ("prompt", "question") and reads > 0
        if is_repeated or asks_for_them:
            early.append(piece)
        else:
            answers.append(piece)
    return early, answers


def lines_read(pieces: Sequence[Piece]) -> int:
    return sum(piece.role == "typed" for piece in pieces)
