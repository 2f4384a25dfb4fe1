"""Follow-through marks for Scala, with helpers lent from the scheme's Scala reference."""

import pytest
from msgspec.structs import replace
from scala.rig import COMPILERS, files_in

from grader.checks.context import Context
from grader.languages.base import Submission
from grader.marking.marker import mark
from grader.planning.load import load_scheme
from grader.planning.make_plan import make_plan
from helpers import ROOT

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
    assert course.check({"lab.scala": work.replace("Some(7)", "Some(8)")}).score == 0


def test_the_bundled_knights_tour_lends_first(using):
    source, sandbox = load_scheme(ROOT / "specs/knights_tour.yaml"), using("scala2")
    plan = make_plan(source, sandbox, {"3b"})
    plan = replace(plan, checks=tuple(check for check in plan.checks if check.cases))
    files = files_in(ROOT / "reference/knights_tour_scala")
    files["knight2.scala"] = files["knight2.scala"].replace(b"(result.isDefined)", b"(false)")
    files["knight2.scala"] = files["knight2.scala"].replace(b"= f(x)", b"= None")
    (check,) = mark(Submission("s", files), Context(plan, source.folder, sandbox)).checks
    assert (check.score, check.followed_through) == (1, ("first",))
