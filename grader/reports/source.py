"""A student's source, highlighted line by line."""

from functools import cache, lru_cache

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from grader.core.values.text import printable
from grader.reports.python_lexer import QuickPythonLexer

# The lexers' patterns can take quadratic time, so anything unusually large is left plain.
_MAX_CHARACTERS = 100_000
_LONGEST_LINE = 1000
_FORMATTER = HtmlFormatter(nowrap=True)


@cache
def _lexer(name: str) -> Lexer:
    if name == "python":
        return QuickPythonLexer(stripnl=False)
    return get_lexer_by_name(name, stripnl=False)


@lru_cache(maxsize=16)  # The student's page and the staff's are written one after the other.
def highlighted_lines(source: str, lexer: str) -> list[Markup]:
    """Returns each line as HTML. `lexer` is the language's name in Pygments."""
    text = printable(source).rstrip("\n")
    lines = text.split("\n")
    if len(text) > _MAX_CHARACTERS or max(map(len, lines)) > _LONGEST_LINE:
        return [escape(line) for line in lines]
    marked_up = highlight(text, _lexer(lexer), _FORMATTER)
    return [Markup(line) for line in marked_up.removesuffix("\n").split("\n")]
