"""Properties of comparing two outputs, and of showing where they differ."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.checks.programs.dialogue import marked_lines
from grader.checks.programs.screen import WITH_PROMPTS, Piece
from grader.checks.programs.strictness import Strictness
from grader.scheme.checks import StdinCheck

pytestmark = pytest.mark.slow

WORDS = st.sampled_from(["a", "Total", "é", ":", "-", "1", "12", "-3", "2.5", "1e9", "$", "\0"])
GAPS = st.sampled_from(["", " ", "  ", "\n", "\n\n", "\t", "\r\n"])
TEXTS = st.lists(WORDS | GAPS, max_size=12).map("".join)
IGNORED = st.sets(st.sampled_from(["case", "spacing", "line-breaks", "punctuation", "words"]))


def strictness(**options):
    return Strictness.of(StdinCheck(id="a", marks=1, **options))


STRICTNESSES = st.just(strictness(exact=True)) | st.builds(
    strictness, ignore=IGNORED.map(tuple), tolerance=st.sampled_from([None, 0.1])
)


@settings(max_examples=150)
@given(TEXTS, TEXTS, STRICTNESSES)
def test_a_difference_that_counts_is_always_marked(expected, printed, rule):
    if not rule.same(expected, printed):
        lines = marked_lines([Piece("printed", printed)], WITH_PROMPTS, expected, rule)
        assert any(line.sign in "+-" for line in lines)


@given(TEXTS, TEXTS, STRICTNESSES)
def test_a_wrong_number_is_never_ignored(before, after, rule):
    assert not rule.same(f"{before} x 41 x {after}", f"{before} x 42 x {after}")
    assert not rule.same(f"{before} x 4 2 x {after}", f"{before} x 42 x {after}")
    assert not rule.same(f"{before} x -42 x {after}", f"{before} x 42 x {after}")
    assert rule.holds(f"{before} x 42 x {after}", "x 42")


@given(st.lists(st.tuples(st.sampled_from(["Total", ":", "12", "-3", "2.5"]), st.integers(1, 3))))
def test_the_width_of_a_gap_is_spacing(words):
    wide = "".join(word + " " * gap for word, gap in words)
    assert strictness(ignore=("spacing",)).same(" ".join(word for word, _ in words), wide)


def test_a_word_is_found_from_its_start():
    holds = strictness(ignore=("case", "spacing")).holds
    assert not any(holds(text, "valid") for text in ("Invalid", "INVALID", "it is invalid"))
    assert all(holds(text, "valid") for text in ("login valid", "invalid, Valid", "isValid"))
    assert not holds("Inégal", "égal") and not holds("нечётное", "чётное")
    assert holds("Égal", "égal") and holds("7是奇数", "奇数")


def test_thousands_may_have_commas_where_numbers_go_by_value():
    rule = strictness(ignore=("words",))
    assert rule.same("1234.5", "Pay $1,234.50.") and rule.same("$1,234", "1234")
    assert rule.holds("Pay 1,234.50", "1234.5") and rule.same("1 234", "1,234")
    assert not rule.same("100,200", "100200") and not rule.for_file("a.csv").same("1234", "1,234")
    assert not strictness().same("1234", "1,234")
