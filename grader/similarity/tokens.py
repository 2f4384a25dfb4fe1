"""Source code in any language that Pygments reads, without its layout, comments or dead code."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.token import Comment, Name, String
from pygments.util import ClassNotFound

from grader.languages import registry

Kind = Literal["name", "string", "other", "ignored"]

CELL_BREAK = "\n# %%\n"
"""Parts a notebook's cells, as editors do in a script."""

_NOT_CODE = (
    "txt md rst tex json yaml yml toml ini cfg properties xml iml svg log diff patch".split()
)
_LAYOUT = frozenset({"", "{", "}", ";", "\\", "pass"})
_LONGEST_DEAD_LINE = 8
_NEVER_RUNS = re.compile(
    r"^([ \t]*+)(?:if|while)[ (]+(?:[Ff]alse|0)[ )]*[:{].*(?:\n\1[ \t]+.*)*", re.MULTILINE
)


class Token(NamedTuple):
    kind: Kind
    text: str
    file: str
    line: int


def lexer_for(path: str) -> Lexer | None:
    """Returns the lexer for a file of code, and None for data and prose."""
    for language in registry.LANGUAGES:
        # A suffix alone may mislead: Pygments takes `.pl` for Prolog.
        if language.is_code(path) and (lexer := _lexer_named(language.key)):
            return lexer
    return _lexer(PurePosixPath(path.lower().removesuffix(".txt")).suffix)


@cache
def _lexer_named(name: str) -> Lexer | None:
    with suppress(ClassNotFound):
        return get_lexer_by_name(name)
    return None


@cache
def _lexer(suffix: str) -> Lexer | None:
    if not suffix or suffix[1:] in _NOT_CODE:
        return None
    found = find_lexer_class_for_filename(f"a{suffix}")
    found = found or find_lexer_class_for_filename(f"a{suffix.upper()}")  # R's is `.R`.
    return found() if found else None


def tokens_of(files: Mapping[str, str]) -> list[Token]:
    """Lists the tokens of one submission's files."""
    tokens: list[Token] = []
    for file, source in sorted(files.items()):
        if lexer := lexer_for(file):
            line = 1
            # A quote that is left open in one cell must not swallow the rest of a notebook.
            for cell in source.split(CELL_BREAK):
                _add_code(tokens, file, line, cell, lexer)
                line += cell.count("\n") + CELL_BREAK.count("\n")
    return _without_dead_lines(tokens)


def _add_code(tokens: list[Token], file: str, line: int, source: str, lexer: Lexer) -> None:
    source = _NEVER_RUNS.sub(lambda block: "\n" * block[0].count("\n"), source)
    for _, token_type, written in lexer.get_tokens_unprocessed(source + "\n"):
        kind, text = _kind(token_type), written.strip()
        if kind == "string":
            # A lexer gives a string in pieces, and its quotes are a matter of style.
            text = text.strip("'\"")
            if tokens and tokens[-1].kind == "string":
                tokens[-1] = tokens[-1]._replace(text=tokens[-1].text + text)
            else:
                tokens.append(Token(kind, text, file, line))
        elif kind != "ignored" and text not in _LAYOUT:
            tokens.append(Token(kind, text, file, line))
        line += written.count("\n")


@cache
def _kind(token_type: Any) -> Kind:
    if token_type in Comment or token_type in String.Doc:
        return "ignored"
    if token_type in String:
        return "string"
    return "name" if token_type in Name and token_type not in Name.Builtin else "other"


def _without_dead_lines(tokens: list[Token]) -> list[Token]:
    """Drops each short line that only gives a value to a name which is never used."""
    uses = Counter(token.text for token in tokens)
    kept = []
    for _, grouped in groupby(tokens, key=lambda token: (token.file, token.line)):
        line = list(grouped)
        texts = [token.text for token in line]
        if len(line) <= _LONGEST_DEAD_LINE and "=" in texts[1:3] and "(" not in texts:
            target = line[texts.index("=", 1) - 1]
            if target.kind == "name" and uses[target.text] == 1:
                continue
        kept += line
    return kept
