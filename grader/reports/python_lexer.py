"""Pygments's Python lexer, with a short cut through the text that gets no colour."""

import builtins
import keyword

from pygments.lexer import inherit
from pygments.lexers.python import PythonLexer
from pygments.regexopt import regex_opt
from pygments.token import Text

_COLOURED = regex_opt([*keyword.kwlist, *keyword.softkwlist, *dir(builtins)], suffix=r"\b")
_PLAIN_NAME = rf"""(?!{_COLOURED})[A-Za-z_]\w*+(?!["'])"""


class QuickPythonLexer(PythonLexer):
    """Spares each name and bracket some forty patterns, which would be half of a page's cost."""

    # Not at the start of a line, where Pygments looks for docstrings and `match`.
    tokens = {"root": [(rf"(?<=[^\n])(?:[ ,:()\[\]=+*<>]|\.?{_PLAIN_NAME})++", Text), inherit]}
