"""Recognises a file of the reference in what students are about to be given."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice
from typing import Any, NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Operator, String
from pygments.util import ClassNotFound

from grader.core.errors import InputError

NEAR = 0.85
"""The share of some code that must be found again for a copy to be near."""
_RUN = 8
"""Tokens are compared in runs of this length."""
_SMALL = 24
"""With fewer tokens than this, a block may be an idiom that anyone would write."""
_ANY_NAME = "<name>"
_TOKEN = re.compile(r"\w+|\S")
_COMMENT = re.compile(r"(?<!\S)(?:#|//|-- ).*|/\*(?s:.{0,2000}?)\*/")
_MARGIN = re.compile(r"^[ \t#/*>%;-]+", re.MULTILINE)
# ELF, a class file, TASTy, Mach-O, a static library, WebAssembly and a Windows program.
_COMPILED = re.compile(
    rb"\x7fELF|\xca\xfe\xba\xbe|\x5c\xa1\xab\x1f|[\xce\xcf]\xfa\xed\xfe|!<arch>\n|\0asm|MZ.\0",
    re.DOTALL,
)


class Task(NamedTuple):
    """What students are asked to write."""

    marked: Set[str]
    """The functions and classes that checks use."""
    marks_top_level: bool
    starters: Sequence[str]
    """The code that they start from, which is no secret."""


class Answer(ABC):
    """One file of the reference."""

    @abstractmethod
    def copied_in(self, text: str, data: bytes) -> str | None:
        """Names what a file other than the starter has of the answer, if that is too much."""

    @abstractmethod
    def copied_in_starter(self, code: str, earns_full_marks: bool) -> bool:
        """Returns True if a starter leaves nothing to write. It may well give some functions."""


class Lexed(NamedTuple):
    code: str
    """Without comments."""
    prose: str
    """The comments and the strings."""
    keywords: set[str]


def lex(source: str, lexer_name: str) -> Lexed:
    try:
        lexer = get_lexer_by_name(lexer_name)
    except ClassNotFound:
        cause = f"Pygments cannot read `{lexer_name}`, so no bundle can be searched for the answer"
        raise InputError(cause, "Hand out the files yourself. Nothing was written.") from None
    code, prose, keywords = [], [], set()
    tokens: Iterable[tuple[int, Any, str]] = lexer.get_tokens_unprocessed(f"{source}\n")
    for _, kind, text in tokens:
        # Pygments counts C's `#define` as a comment.
        is_comment = kind in Comment and kind not in (Comment.Preproc, Comment.PreprocFile)
        code.append(" " + "\n" * text.count("\n") if is_comment else text)
        prose.append(text if is_comment or kind in String else "\n")
        if kind in Keyword or kind in Name.Builtin or kind in Operator.Word:
            keywords.add(text.strip())
    return Lexed("".join(code), "".join(prose), keywords)


class TokenAnswer(Answer):
    """An answer in a language that has no parser here, compared by tokens, whatever its names.

    With no syntax tree to tell what a check depends on, every block that the starter does not give
    is a secret. A block is a line with those that are indented under it.
    """

    def __init__(self, name: str, code: str, task: Task, lexer_name: str) -> None:
        self._name, self._lexer_name = name, lexer_name
        lexed = lex(code, lexer_name)
        self._kept_names = lexed.keywords | task.marked
        self._tokens = _tokens(lexed.code)
        self._renamed = self._without_names(self._tokens)
        self._run = min(_RUN, len(self._tokens))
        given = set[int]().union(*map(self._given_by, task.starters))
        whole = set(range(len(self._tokens))) - given
        self._secrets = [(whole, NEAR if len(whole) >= _SMALL else 1)]
        """The places of some secret tokens, and the share of them that makes a copy."""
        for heading, places in _blocks(lexed.code):
            # A handout may quote a heading, so only the body counts towards a near copy.
            body = set(places[len(heading) :]) - given
            if len(body) >= _SMALL:
                self._secrets.append((body, NEAR))
            elif len(places) >= _SMALL or not task.marked.isdisjoint(heading):
                self._secrets.append((set(places) - given, 1))

    def copied_in(self, text: str, data: bytes) -> str | None:
        if _COMPILED.match(data):
            return "compiled code, which cannot be shown to be free of the reference"
        found: set[int] = set()
        # Comments break the runs of a quoted function, but may also be where it is quoted.
        for reading in {text, _COMMENT.sub("", text), _COMMENT.sub("", _MARGIN.sub("", text))}:
            found |= self._covered(self._renamed, self._without_names(_tokens(reading)))
        for secret, share in self._secrets:
            if secret and len(secret & found) >= share * len(secret):
                return f"some or all of the reference, {self._name}, or a near copy"
        return None

    def copied_in_starter(self, code: str, earns_full_marks: bool) -> bool:
        if not self._tokens or not code.strip():
            return False
        return earns_full_marks or len(self._given_by(code)) == len(self._tokens)

    def _given_by(self, starter: str) -> set[int]:
        return self._covered(self._tokens, _tokens(lex(starter, self._lexer_name).code))

    def _covered(self, ours: Sequence[str], theirs: Sequence[str]) -> set[int]:
        """Returns the places of our tokens that lie in a run which is also in theirs."""
        runs = list(_runs(ours, self._run))
        shared = set(runs).intersection(_runs(theirs, self._run))
        starts = [start for start, run in enumerate(runs) if run in shared]
        return {start + offset for start in starts for offset in range(self._run)}

    def _without_names(self, tokens: Iterable[str]) -> list[str]:
        kept = self._kept_names
        return [_ANY_NAME if t.isidentifier() and t not in kept else t for t in tokens]


def _tokens(text: str) -> list[str]:
    """Splits any text into words and signs, without the signs that may comment out a line."""
    return _TOKEN.findall(_MARGIN.sub("", text))


def _runs(tokens: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(islice(tokens, start, None) for start in range(length)), strict=False)


def _blocks(code: str) -> Iterator[tuple[list[str], range]]:
    """Yields the tokens of each block's first line, and the places of all the block's tokens."""
    opened: list[tuple[int, str, int]] = []
    place = 0
    for line in [*filter(str.strip, code.expandtabs().split("\n")), ""]:
        indent = len(line) - len(line.lstrip())
        # A brace on a line of its own belongs to the line above.
        while opened and opened[-1][0] >= indent and line.strip() != "{":
            _, heading, start = opened.pop()
            yield _tokens(heading), range(start, place)
        if line.strip() != "{":
            opened.append((indent, line, place))
        place += len(_tokens(line))
