"""A student's source, highlighted line by line."""

import re
from functools import cache, lru_cache

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import STANDARD_TYPES

from grader.values.text import printable

# The lexers' patterns can take quadratic time, so anything unusually large is left plain.
_MOST_CHARACTERS = 100_000
_LONGEST_LINE = 1000
_UNCOLOURED = ("", "w", "n", "p", "o")
# Lexing would be most of what a page costs. So the source is cut into pieces that mean the same
# wherever they stand (a comment, a string, a word with what introduces it), and each is lexed once.
# A string need not be closed, or else each quote in an unclosed one would start the search again.
_QUOTED = r'"{3}(?:\\.|[^"\\]|"(?!""))*+(?:"{3})?|"(?:\\.|[^"\\\n])*+"?'
_SINGLY_QUOTED = _QUOTED.replace('"', "'")
_SCALA_STRING = r'[sf]?(?:"{3}.*?(?:"{3}|\Z)|"(?:\\[^\n]|[^"\\\n])*+"?)'
_SCALA_COMMENT = r"//[^\n]*|/\*(?:/\*.*?(?:\*/|\Z)|(?!\*/).)*+(?:\*/)?"
_NUMBER = r"\d\w*(?:\.\d\w*)?(?:(?<=[eE])[+-]\d+)?"
_WORD = rf"{_NUMBER}|(?:(?:def|class|object|trait) +|[.@])?\w+"
_PIECE = {
    "python": rf"#[^\n]*|[rbfuRBFU]{{0,2}}(?:{_QUOTED}|{_SINGLY_QUOTED})",
    "scala": rf"{_SCALA_COMMENT}|{_SCALA_STRING}|`[^`\n]*`|'(?:\\u\w{{4}}|\\?[^\n])'",
}


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language)


def highlighted_lines(file: str, source: str) -> list[Markup]:
    text = printable(source).rstrip("\n")
    lines = text.split("\n")
    if len(text) > _MOST_CHARACTERS or max(map(len, lines)) > _LONGEST_LINE:
        return [escape(line) for line in lines]
    language = "scala" if file.lower().endswith((".scala", ".sc")) else "python"
    pieces = re.findall(rf"{_PIECE[language]}|{_WORD}|[ \n]+|.", text, re.DOTALL)
    marked_up = "".join([_highlighted(piece, language) for piece in pieces])
    return list(map(Markup, marked_up.split("\n")))


@lru_cache(maxsize=20_000)
def _highlighted(piece: str, language: str) -> str:
    parts, left = [], len(piece)
    # A lexer takes what starts a line for a docstring, or for the keyword `match` or `case`.
    _, *tokens = _lexer(language).get_tokens_unprocessed(f";{piece} ;\n")
    for _, token, lexed in tokens:
        name, text = STANDARD_TYPES.get(token, "n"), str(escape(lexed[:left]))
        left = max(left - len(lexed), 0)
        if text and name not in _UNCOLOURED:
            text = "\n".join(f'<span class="{name}">{part}</span>' for part in text.split("\n"))
        parts.append(text)
    return "".join(parts)
