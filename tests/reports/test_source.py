import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.reports.source import highlighted_lines

pieces = st.sampled_from([*"a1 \n\n#'\"<&\\", "'''", '"""', "/*", "*/", "//", "def ", "f'{"])


@given(st.sampled_from(["a.py", "a.scala"]), st.lists(pieces).map("".join))
def test_highlighting_changes_no_line(file, source):
    shown = [re.sub("<[^>]*>", "", str(line)) for line in highlighted_lines(file, source)]
    assert list(map(unescape, shown)) == source.rstrip("\n").split("\n")


def test_a_string_keeps_its_colour_across_lines():
    middle = highlighted_lines("a.py", 'x = """\nif\n"""')[1]
    assert 'class="s' in middle


def test_each_word_gets_the_colour_that_its_place_gives_it():
    source = "import a\ndef len(match): return a.sum or sum(1)  # if"
    coloured = re.findall(r'"(\w)\w*">([^<]+)', "".join(highlighted_lines("a.py", source)))
    assert [text for kind, text in coloured if kind == "k"] == ["import", "def", "return"]
    assert [text for kind, text in coloured if kind == "n"] == ["len", "sum"]
    assert [text for kind, text in coloured if kind in "mc"] == ["1", "# if"]


def test_an_unclosed_string_is_one_piece_however_many_quotes_it_holds():
    lines = highlighted_lines("a.py", '"' + ('if \\"' * 150 + "\\\n") * 120)
    assert len(lines) == 120
    assert not any('class="k"' in line for line in lines)


@pytest.mark.parametrize(
    ("file", "piece", "colour"),
    [
        ("a.py", r'"""a\""" if"""', "s"),
        ("a.py", "1.5e-3", "m"),
        ("a.scala", "/* a /* b */ if */", "c"),
        ("a.scala", r'"""a\"""', "s"),
        ("a.scala", r"'\u0041'", "s"),
    ],
)
def test_a_piece_has_one_colour_and_ends_where_it_should(file, piece, colour):
    coloured = re.findall(r'"(\w)\w*">([^<]+)', highlighted_lines(file, f"{piece} else")[0])
    assert coloured.pop() == ("k", "else")
    assert unescape("".join(text for kind, text in coloured if kind == colour)) == piece


def test_a_backslash_does_not_carry_a_scala_string_to_the_next_line():
    assert 'class="k"' in highlighted_lines("a.scala", '"a\\\nif "')[1]
