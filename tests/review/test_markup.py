"""A student's Markdown loses none of its words."""

import html
import re

import pytest

from grader.reports.hand_in.markup import markdown_html


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("A List<String> of <Node>s", "A List<String> of <Node>s"),
        ("I set the <title> first.\n\nThen more.", "I set the <title> first. Then more."),
        ("<script> is unsafe.\n\nThen more.", "<script> is unsafe. Then more."),
        ('<video src="demo.mp4"></video>', '<video src="demo.mp4"></video>'),
        (r"$\text{a<b}$ holds", "a<b holds"),
        (
            "<center><B>Bold</B></center>\n\n<!-- note -->One<br/> <font>two</font>",
            "Bold One two",
        ),
    ],
)
def test_a_tag_that_is_not_drawn_is_read_as_typed(written, read):
    drawn = str(markdown_html(written, lambda _: None))
    assert " ".join(html.unescape(re.sub("<[^>]*>", "", drawn)).split()) == read
