import re
from html import unescape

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
