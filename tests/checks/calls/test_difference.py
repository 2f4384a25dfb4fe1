"""A failure shows the point at which two values differ, however long they are."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.checks.calls.explain import _printed_instead
from grader.core.values.compare import Comparison
from grader.core.values.difference import difference_of
from grader.core.values.line_diff import line_diff, marked_lines
from grader.core.values.show import PYTHON, show, show_call
from grader.languages.scala.notation import ScalaNotation
from grader.languages.signatures import Shape

THOUSAND = list(range(1000))
LONG = "ab" * 1500


@pytest.mark.parametrize(
    ("expected", "returned", "marks", "note"),
    [
        (THOUSAND, [i + (i == 700) for i in THOUSAND], ("700", "701"), "at index 700."),
        (THOUSAND, THOUSAND[:-1], ("999", ""), "has 1000 items, and yours has 999"),
        (LONG + "c", LONG + "d", ("c", "d"), "index 3000 of the string"),
        ("caf\u00e9", "cafe\u0301", ("é", "e<U+0301>"), "U+00E9"),
        ("\u2764", "\u2764\ufe0f", ("\u2764", "\u2764<U+FE0F>"), "variation selector"),
        ("cat", "c\u0430t", ("a", "\u0430"), "cyrillic"),
        ("done", "done ", ("", "·"), "a space"),
        ({"k": [THOUSAND]}, {"k": [[*THOUSAND[:-1], 0]]}, ("999", "0"), "key `'k'`, then index 0"),
        ({"a": 1, "b": 2}, {"b": 2, "c": 1}, ("1", "1"), "Only yours has the key `'c'`"),
        (set(THOUSAND), set(THOUSAND) - {512}, ("512", ""), "expected one has the item `512`"),
        ([1, 2], (1, 3), ("2", "3"), ""),
        ([(3, 4), (4, 3)], [(4, 3), (3, 4)], ("(3, 4)", "(4, 3)"), ""),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_the_point_is_marked_and_named(expected, returned, marks, note):
    found = difference_of(expected, returned, Comparison())
    assert (found.first.marked, found.second.marked) == marks
    assert note in found.note and bool(note) == bool(found.note)
    assert len(str(found.first)) < 120


def test_a_number_too_long_for_str_shows_its_last_digits():
    found = difference_of(7**6000, 7**6000 + 1, Comparison())
    assert (found.first.marked, found.second.marked) == ("1", "2")
    assert "digit 5071 of 5071" in found.note


def test_what_the_check_forgives_is_not_marked():
    near = difference_of([1.0, 2.0, 3.0], [1.01, 2.01, 4.0], Comparison(absolute=0.1))
    assert near.second.marked == "4.0"
    unordered = difference_of([(1, 2), (3, 4)], [[3, 4], [1, 2], [3, 4]], Comparison(False, True))
    assert unordered.note == "Only yours has a further `[3, 4]`."
    twice = difference_of([1], [1, 7, 7], Comparison(any_order=True))
    assert twice.note == "Only yours has the item `7`, and 1 more."


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=80) | st.frozensets(st.integers(), max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=30,
)


@given(VALUES, VALUES, VALUES)
def test_unequal_values_never_read_the_same(shared, one, other):
    found = difference_of([THOUSAND, shared, one], [THOUSAND, shared, other], Comparison())
    if one == other:
        assert found is None
    else:
        assert str(found.first) != str(found.second)
        assert "index 2" in found.note


@given(st.lists(st.text(max_size=5), max_size=5), st.lists(st.text(max_size=5), max_size=5))
def test_a_diff_reads_back_as_it_was_written(wanted, got):
    diff = line_diff(*([line.replace("\n", "") for line in side] for side in (wanted, got)))
    assert "\n".join(f"{sign} {text}" for sign, text in marked_lines(diff)) == (diff or " ")


def test_a_long_printed_line_is_cut_round_its_difference():
    line = " ".join(map(str, range(500)))
    missing, extra = marked_lines(line_diff([line + " end"], [line + " END"]))
    assert (missing[1].marked, extra[1].marked) == ("end", "END")


def test_in_a_long_run_each_line_is_beside_its_partner():
    diff = line_diff([f"row{n}" for n in range(9)], [f"Row{n}" for n in range(9)])
    assert diff.startswith("- row0\n+ Row0\n- row1\n")
    assert [excerpt.marked for _, excerpt in marked_lines(diff)] == ["r", "R"] * 9


def test_many_missing_lines_do_not_hide_what_was_printed():
    assert "+ oops" in line_diff(list(map(str, THOUSAND)), ["oops"])


def test_the_end_of_what_is_compared_is_no_difference():
    lines = list(map(str, range(100)))
    diff = line_diff(lines, lines[:10] + lines[40:])
    assert "+" not in diff and "@ and 12 more\n" in diff
    assert "-" not in line_diff(lines[:10] + lines[40:], lines)
    assert line_diff(lines, []).endswith("- 17\n@ and more")


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (-3, "It is -3.", "3"),
        (3, "3", "-3 3.5 0.3 33"),
        ([1, 23], "1\n23", "[12, 3]"),
        ([1, 2, 3, 4], "Got [1, 2, 3, 4]", "[1, 2, 3, 4, 5]"),
        ([], "[]", "..."),
        ("a b", "a b", "ab"),
    ],
)
def test_a_wrong_value_that_was_printed_is_not_called_the_answer(expected, right, wrong):
    said = [_printed_instead(expected, text, PYTHON) for text in (right, wrong)]
    assert said == ["the answer", "something"]


def test_scala_is_written_as_scala():
    path = Shape("List", (Shape("Tuple", (Shape("Int"), Shape("Int"))),), as_tuple=True)
    function = ScalaNotation(Shape("Function", (Shape("Int"), path, Shape("Option", (path,)))))
    assert show_call("tour", [5, ((0, 0),)], {}, function) == "tour(5, List((0, 0)))"
    assert show(((1, 2), (0, 0)), notation=function.of_result()) == "Some(List((1, 2), (0, 0)))"
    assert show(None, notation=function.of_result()) == "None"
    value = {"a": [True, 2**40], "b": set()}
    written = 'Map("a" -> List(true, 1099511627776L), "b" -> Set())'
    assert show(value, notation=ScalaNotation()) == written
    assert show_call("f", [1, 2, 3], {}, ScalaNotation(name="g", lists=[1, 2])) == "g(1)(2, 3)"


LONG_LIST = "def f():\n    return list(range(1000))"
ONE_OFF = "def f():\n    return [i + (i == 700) for i in range(1000)]"
TESTS = {
    "checks.py": "def test_f(submission):\n    assert submission.f() == list(range(1000))",
    "test_lab.py": """
        import unittest, lab
        class Tests(unittest.TestCase):
            def test_f(self): self.assertEqual(lab.f(), list(range(1000)))
    """,
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["examples: [f()]", "pytest: checks.py", "suite: test_lab.py"])
def test_each_kind_of_check_shows_the_point(course, kind):
    check = course(LONG_LIST, f"- {{id: a, marks: 1, {kind}}}", files=TESTS).check(ONE_OFF)
    assert "699, 700, 701" in check.message
    assert "699, 701, 701" in check.message
