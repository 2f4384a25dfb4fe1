"""A student's source, highlighted line by line."""

import html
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
# A line, or several where a string or comment runs on.
_PIECE = {
    "python": re.compile(r"""(?:#[^\n]*|"{3}.*?"{3}|'{3}.*?'{3}|[^\n])*+\n""", re.DOTALL),
    "scala": re.compile(
        r"""(?://[^\n]*|"{3}.*?"{3}|/\*.*?(?:\*/|(?=\n\Z))|[^\n])*+\n""", re.DOTALL
    ),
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
    pieces = _PIECE[language].findall(text + "\n")
    return [line for piece in pieces for line in _highlighted(piece, language)]


@lru_cache(maxsize=20_000)
def _highlighted(piece: str, language: str) -> tuple[Markup, ...]:
    """A class has many lines in common, and lexing is most of what a page costs."""
    # Pygments's own formatter has a set-up cost for each call that is larger than the lexing.
    parts = []
    for _, token, text in _lexer(language).get_tokens_unprocessed(piece):
        name, text = STANDARD_TYPES.get(token, "n"), html.escape(text)
        if name not in _UNCOLOURED:
            text = "\n".join(f'<span class="{name}">{part}</span>' for part in text.split("\n"))
        parts.append(text)
    return tuple(map(Markup, "".join(parts).split("\n")[: piece.count("\n")]))
