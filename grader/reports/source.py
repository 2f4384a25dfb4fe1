"""A student's source, highlighted line by line."""

from functools import cache

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from grader.values.text import printable

# The lexers' patterns can take quadratic time, so anything unusually large is left plain.
_MOST_CHARACTERS = 100_000
_LONGEST_LINE = 1000


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


@cache
def _formatter() -> "HtmlFormatter[str]":
    return HtmlFormatter(nowrap=True)


def highlighted_lines(file: str, source: str) -> list[Markup]:
    text = printable(source).rstrip("\n")
    lines = text.split("\n")
    if len(text) > _MOST_CHARACTERS or max(map(len, lines)) > _LONGEST_LINE:
        return [escape(line) for line in lines]
    lexer = _lexer("scala" if file.lower().endswith((".scala", ".sc")) else "python")
    return [Markup(line) for line in highlight(text, lexer, _formatter()).split("\n")[: len(lines)]]
