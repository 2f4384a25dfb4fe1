"""Follow-through marks for Scala, with helpers lent from the scheme's Scala reference."""

import re

import pytest

from grader.languages.api import Assignment, Submission
from grader.languages.capabilities.lending import Loan
from grader.languages.registry import PYTHON
from grader.languages.scala.lending import Lending
from grader.languages.scala.reading import parse_submission
from grader.planning.load import load_scheme
from helpers import ROOT
from languages.scala.rig import COMPILERS, files_in

pytestmark = pytest.mark.slow

REFERENCE = """
    def double(n: int) -> int: return 2 * n
    def total(ns: list[int]) -> int: return sum(map(double, ns))
"""
CHECK = '- {id: total, marks: 2, examples: ["total([1, 3])"], follow_through: [double]}'
MODEL = """
    object Model {
      val factor = 2
      def double(n: Int): Int = n * factor
      def total(ns: List[Int]): Int = ns.map(double).sum
    }
"""
TOTAL = "def total(ns: List[Int]): Int = ns.map(n => double(n)).sum\n"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_helper_is_lent_and_the_marked_function_is_not(lab, compiler):
    top, files = "scala: {reference: model.scala}", {"model.scala": MODEL}
    course = lab(REFERENCE, CHECK, top, files, compiler=compiler)
    looping = "@annotation.tailrec def double(x: Int): Int = if (x > 9) x else double(x + 9)\n"
    for work, expected in [
        (f"object A {{\n{looping}{TOTAL}}}", (2, ("double",))),
        (f"def double(n: Int) = n\n{TOTAL.replace('sum', 'size')}", (0, ())),
    ]:
        check = course.check({"lab.scala": work})
        assert (check.score, check.followed_through) == expected, work


@pytest.mark.thorough
def test_a_helper_that_only_a_programs_statements_call_is_lent(lab):
    reference = "def double(n: int) -> int: return 2 * n\nprint(double(int(input())))"
    check = '- {id: a, marks: 1, stdin: ["4"], follow_through: [double]}'
    course = lab(reference, check, "scala: {reference: model.scala}", {"model.scala": MODEL})
    work = """
        object Main extends App {
          def double(n: Int): Int = n
          println(double(scala.io.StdIn.readInt()))
        }
    """
    check = course.check({"lab.scala": work})
    assert (check.score, check.followed_through) == (1, ("double",))


def test_without_a_scala_reference_the_python_one_answers(lab):
    reference = """
        from collections.abc import Callable

        def first(xs: list[int], f: Callable[[int], int | None]) -> int | None:
            return next((y for y in map(f, xs) if y is not None), None)

        def down(n: int) -> int | None:
            return 7 if n == 0 else first([n - 1], down)
    """
    checks = """
        - {id: shallow, marks: 1, examples: [down(5)], follow_through: [first]}
        - {id: deep, marks: 1, examples: [down(90)], follow_through: [first]}
    """
    work = """
        def first(xs: List[Int], f: Int => Option[Int]): Option[Int] = None
        def down(n: Int): Option[Int] = if (n == 0) Some(7) else first(List(n - 1), down)
    """
    course = lab(reference, checks)
    result = course.mark({"lab.scala": work})
    assert [(c.score, c.followed_through) for c in result.checks] == [(1, ("first",)), (0, ())]
    assert "deep: follow-through marks may be due" in result.flags[0]
    assert result.score is None
    assert course.check({"lab.scala": work.replace("Some(7)", "Some(8)")}).score == 0


def test_the_bundled_knights_tour_lends_first_and_nothing_else():
    source = load_scheme(ROOT / "specs/knights_tour.yaml")
    files = files_in(ROOT / "submissions_example/knights_tour/linden")
    files["knight2.scala"] = files["knight2.scala"].replace(b"???", b"first(Nil, _ => None)")
    assignment = Assignment(source.scheme, source.folder, language=PYTHON)
    work = Submission("s", files)
    outlines = parse_submission(work, assignment, indented=False).outlines
    lending = Lending(Loan(None, ["first"], {"first_tour"}, None), work, outlines, assignment)
    (added,) = next(lending.attempts()).provided.values()
    assert (lending.helpers, re.findall(rb"def (\w+)", added)) == (("first",), [b"cast", b"first"])


SIZES = "def size(xs): return len(xs)\ndef twice(xs): return 2 * size(xs)"
TWICE = "- {id: c, marks: 1, examples: ['twice([4, 5])'], follow_through: [size]}"
ROW = "type Row = List[Int]\n"
WRONG_SIZE = "def size(xs: Row): Int = xs.length - 1\ndef twice(xs: Row): Int = 2 * size(xs)\n"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_students_names_do_not_clash_with_the_references(lab, compiler):
    model = {
        "model/one.scala": f"object One {{ {ROW} }}",
        "model/two.scala": "object Two { import One._; def size(xs: Row): Int = xs.length }",
    }
    course = lab(SIZES, TWICE, "scala: {reference: model}", model, compiler=compiler)
    for work in ROW + WRONG_SIZE, f"package lab\nobject Two {{\n{ROW}{WRONG_SIZE}}}":
        assert course.check({"lab.scala": work}).followed_through == ("size",), work


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_helper_takes_the_students_class_or_else_the_total_is_held_back(lab, compiler):
    bag = "case class Bag(items: List[Int])\n"
    model = {
        "model/a.scala": ROW + bag,
        "model/b.scala": f"{ROW}{bag}def size(bag: Bag): Int = bag.items.length",
    }
    course = lab(SIZES, TWICE, "scala: {reference: model}", model, compiler=compiler)
    work = f"{bag}def size(b: Bag): Int = 0\ndef twice(xs: List[Int]): Int = 2 * size(Bag(xs))\n"
    assert course.mark({"lab.scala": f"object Mine {{\n{work}}}"}).score == 1
    unlike = course.mark({"lab.scala": work.replace("items", "things")})
    assert unlike.score is None
    assert "the lent helper does not compile" in unlike.reason
    assert course.mark({"lab.scala": work.replace("2 *", "nothing *")}).score == 0
