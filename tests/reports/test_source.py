import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from grader.reports.python_lexer import QuickPythonLexer
from grader.reports.source import highlighted_lines
from helpers import ROOT

pytestmark = pytest.mark.slow

pieces = st.sampled_from([*"a1 \n\n#'\"<&\\", "'''", '"""', "/*", "*/", "//", "def ", "f'{"])


@given(st.sampled_from(["python", "scala"]), st.lists(pieces).map("".join))
def test_highlighting_changes_no_line(lexer, source):
    shown = [re.sub("<[^>]*>", "", str(line)) for line in highlighted_lines(source, lexer)]
    assert list(map(unescape, shown)) == source.rstrip("\n").split("\n")


def test_a_string_keeps_its_colour_across_lines():
    middle = highlighted_lines('x = """\nif\n"""', "python")[1]
    assert 'class="s' in middle


@pytest.mark.parametrize(
    ("lexer", "source", "keywords"),
    [
        ("python", "match a:\n  case 1: return 'if'  # if", ["match", "case", "return"]),
        ("scala", "/* a /* b */ if */ val a = 1", ["val"]),
    ],
)
def test_keywords_are_coloured_in_each_language(lexer, source, keywords):
    assert re.findall(r'"k\w*">([^<]+)', "".join(highlighted_lines(source, lexer))) == keywords


def test_the_short_cut_changes_no_colour():
    kinds = Keyword, String, Comment, Number, Operator.Word, Name.Builtin, Name.Class

    def coloured(lexer, text):
        tokens = lexer.get_tokens_unprocessed(text)
        found = [token for token in tokens if any(token[1] in kind for kind in kinds)]
        return [token for token in found if token[1] is not Name.Builtin.Pseudo]

    for path in (ROOT / "grader/core/values").glob("*.py"):
        text = path.read_text(encoding="utf-8")
        assert coloured(QuickPythonLexer(), text) == coloured(PythonLexer(), text), path.name
