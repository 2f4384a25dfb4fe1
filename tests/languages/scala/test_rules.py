"""Rules need only the parser."""

from textwrap import dedent

import pytest

from grader.core.errors import GraderError
from grader.languages.scala import rules
from grader.languages.scala.call_graph import CallGraph
from grader.languages.scala.redefinitions import read_script

pytestmark = pytest.mark.slow

WILDCARD = "import scala.collection.mutable._\n"


def broken(source, forbid=("mutation",), require=(), other=""):
    outlines = [
        read_script(name, dedent(text), True)[0] for name, text in [("a", source), ("b", other)]
    ]
    outlines[0].inherit(outlines)
    roots = outlines[0].callables("f")
    return rules.inspect(CallGraph(outlines), roots, "f", forbid, require, {"g": ["gs"]}, set())


@pytest.mark.parametrize(
    ("source", "what"),
    [
        ("def f = { var x = 1; x }", "uses `var`"),
        ("def f: Int = return 1", "uses `return`"),
        ('def f = s"${ var x = 1; x }"', "uses `var`"),
        ("def f = List(1).par.sum", "`.par`"),
        ("def f(xs: List[Int]) = xs.par", "`.par`"),
        ("def f = (List(1) par)", "`.par`"),
        ("def f = new Array[Int](3)", "`Array`"),
        ("def f = Array.fill(3)(0)", "`Array`"),
        ("def f = Array(1)", "`Array`"),
        ("def f(xs: List[Int]) = xs.toArray", "`toArray`"),
        ("def f(xs: List[Int]) = xs.to[Array]", "`Array`"),
        ("def f(xs: List[Int]) = xs.toParArray", "`toParArray`"),
        ("type A = ListBuffer[Int]\ntype B = A\ndef f = new B()", "`ListBuffer`"),
        ("def h(a: Int, b: Int = 1): Int = return 1\ndef h() = 1\ndef f = h(1)", "reaches `h`"),
        ("def h(a: Int*): Int = return 1\ndef h() = 1\ndef f = h(1, 2)", "reaches `h`"),
        ("def f(a: Array[Int]) = a(0) = 1", "assigns to an item"),
        ("def f = scala.collection.mutable.Map(1 -> 2)", "`Map`"),
        ("def f = new collection.mutable.ListBuffer[Int]()", "`ListBuffer`"),
        ("def f = new java.util.HashMap[Int, Int]", "`HashMap`"),
        ("import scala.collection.mutable\ndef f = mutable.Set(1)", "`Set`"),
        ("import scala.collection.{mutable => m}\ndef f = m.Set(1)", "`Set`"),
        ("import scala.collection.mutable.{Set => S}\ndef f = S(1)", "`Set`"),
        ("import scala.collection.mutable.Set as S\ndef f = S(1)", "`Set`"),
        (f"{WILDCARD}def f = Set(1)", "`Set`"),
        (f"def f = {{\n{WILDCARD}Map(1 -> 2) }}", "`Map`"),
        ("var n = 0\ndef f = n", "reaches `n`, which uses `var` on line 1"),
        ("def h: Int = return 1\ndef g = h\ndef f = List(1).map(_ + g)", "reaches `h`"),
        ("def h(x: Int): Int = return 1\ndef f = List(1).map(h)", "reaches `h`"),
        ("def h: List[Int] = return Nil\ndef f = for (h <- h) yield h", "reaches `h`"),
        ("object H { def h: Int = return 1 }\nobject A { def f = H.h }", "reaches `h`"),
        ("object H { def h: Int = return 1 }\nobject A { import H._\ndef f = h }", "reaches `h`"),
        ("object H { def h: Int = return 1 }\nimport H.{h => k}\ndef f = k", "reaches `h`"),
        ("object H { def apply(): Int = return 1 }\ndef f = H()", "reaches `apply`"),
        ("object A { def h: Int = return 1\ndef f = this.h }", "reaches `h`"),
        ("trait T { def h: Int = return 1 }\nobject A extends T { def f = h }", "reaches `h`"),
        ("class Box(var n: Int)\ndef f = new Box(1).n", "reaches `Box`"),
        ("implicit class R(n: Int) { def h: Int = return 1 }\ndef f = 1.h", "reaches `R`"),
        ("extension (n: Int) def h: Int = return 1\ndef f(n: Int) = n.h", "uses `return`"),
        ("def h: Int = return 1\ndef f = h\ndef h = 2", "reaches `h`, which"),
        ("object A:\n  def h =\n    var x = 1\n    x\n  def f = h\n", "`var` on line 3"),
    ],
)
def test_mutation_is_found(source, what):
    assert what in broken(source)[0].message


@pytest.mark.parametrize(
    "source",
    [
        'def f = { /* var x */ "return ListBuffer" } // var',
        'def f = """var x = Array(1)"""',
        "def f = { val variable = 1; val returned = variable; returned }",
        "object A { def f = 1\ndef main(args: Array[String]): Unit = { var x = f } }",
        "def f(args: Array[String]) = args(0)",
        "def g(n: Int) = n\ndef f = g(n = 1)\nvar n = 0",
        "var x = 0\ndef f(x: Int) = x",
        "var x = 0\ndef f = List(1).map(x => x)",
        "var x = 0\ndef f = List(1).map { case x => x }",
        "var x = 0\ndef f = for (x <- List(1) if x > 0; y = x) yield x + y",
        "var x = 0\ndef f = { val (x, y) = (1, 2); x }",
        "var x = 0\nvar y = 0\ndef f = List(1).map { x => val y = x; x + y }",
        "def h(a: Int): Int = return 1\ndef h(a: Int, b: Int) = a\ndef f = h(1, 2)",
        "type A = Box[Array[Int]]\ndef f = new A",
        "type A = B\ntype B = A\ndef f = new A",
        "var d = 0\ndef f = List((1, 2)).map { d: (Int, Int) => (d._1 + 1, d._2) }",
        "var size = 0\ndef f(xs: List[Int]) = xs.size",
        "def f(par: Int) = par",
        "object A { val par = 1 }\ndef f = A.par",
        "def f = { val mutable = List(1); mutable.head }",
        "import scala.collection.mutable.ListBuffer\ndef f = Set(1)",
        "import scala.collection.immutable.Queue\ndef f = Queue(1)",
        f"{WILDCARD}def f = List(1) ++ scala.collection.immutable.Set(1)",
        f"def g = {{\n{WILDCARD}Set(1) }}\ndef f = Set(1)",
        "case class Buffer(n: Int)\ndef f = Buffer(1)",
        "object H { def h = 1\ndef k: Int = return 1 }\ndef f = H.h",
        "object H { def h: Int = return 1 }\nobject A { def h = 1\ndef f = h }",
        "def h: Int = return 1\ndef h = 2\ndef f = h",
        "def f(xs: List[Int]) = xs.updated(0, 1)",
    ],
)
def test_innocent_code_is_left_alone(source):
    assert broken(source) == []


def test_helpers_are_followed_into_another_files_trait():
    source, other = "object A extends cw.T { def f = g }", "trait T {\n def g: Int = return 1 }"
    (violation,) = broken(source, require=["g"], other=other)
    assert (violation.place.file, violation.place.line) == ("b", 2)


def test_helpers_are_followed_into_another_file():
    other = "package cw\nobject H {\n  def h = {\n    var x = 1; x }\n}"
    (violation,) = broken("import cw.H._\ndef f = h", other=other)
    assert (violation.place.file, violation.place.line) == ("b", 4)


@pytest.mark.parametrize(
    ("rule", "has", "lacks"),
    [
        ("loops", "def f = while (true) {}", "def f = for (x <- List(1)) yield x"),
        ("loops", "def f = for (x <- List(1)) println(x)", "def f = List(1).map(_ + 1)"),
        ("comprehensions", "def f = for (x <- List(1)) yield x", "def f = for (x <- Nil) ()"),
        ("recursion", "def g: Int = f\ndef f: Int = g", "def g = 1\ndef f = g"),
        ("recursion", "def f = { def go(n: Int): Int = go(n); go(1) }", "def f(f: Int) = f"),
        ("recursion", "val f: Int => Int = n => f(n)", "val g = 1\nval f = (n: Int) => g"),
        (
            "recursion",
            "def f = { { def go: Int = go; go }; { def go = 1; go } }",
            "class A { def go = 1\ndef go(n: Int): Int = go }\ndef f = new A",
        ),
        ("sorted", "def f(xs: List[Int]) = xs.sorted", "def f(sorted: Int) = sorted"),
        ("sortBy", "def f = List(1) sortBy (-_)", 'def f = "sortBy"'),
        ("math.sqrt", "import math._\ndef f = sqrt(2)", "def sqrt(n: Int) = n\ndef f = sqrt(2)"),
        ("var", "def f = { var x = 1; x }", "def f: Int = return 1"),
        ("scala.return", "def f: Int = return 1", "def f = { var x = 1; x }"),
        ("scala.while", "def f = while (true) {}", "def f = for (x <- Nil) ()"),
        ("scala.mutation", "def f = { var x = 1; x }", "def f = 1"),
    ],
)
def test_each_rule_can_be_forbidden_or_required(rule, has, lacks):
    assert broken(has, forbid=[rule])
    assert not broken(lacks, forbid=[rule])
    assert broken(lacks, forbid=[], require=[rule])
    assert not broken(has, forbid=[], require=[rule])


@pytest.mark.parametrize(
    ("source", "uses_it"),
    [
        ("def g = 1\ndef h = g\ndef f = h", True),
        ("def gs = 1\ndef f = gs", True),
        ("def f = { def g = 1; g }", True),
        ("def g = 1\ndef f = 1 // g", False),
        ("def g = 1\ndef f = { val g = 2; g }", False),
    ],
)
def test_being_built_on_a_function(source, uses_it):
    assert bool(broken(source, forbid=[], require=["g"])) != uses_it


@pytest.mark.parametrize(
    "source",
    [
        "def f(n: Int): Int = f(n - 1)\ndef f(s: String): Int = 0",
        "class Tree(left: Tree) { def depth: Int = 1 + left.depth }\ndef f = new Tree(null).depth",
    ],
)
def test_a_call_that_may_be_recursive_counts_for_the_student(source):
    assert broken(source, forbid=["recursion"], require=["recursion"]) == []


@pytest.mark.parametrize(
    "source",
    [
        "case class P(x: Int) { def far = x - origin.x }\nval origin = P(0)\ndef f = origin.x",
        "class Board { def isNew = this == start }\nval start = make\n"
        "val make = List(Board).size\ndef f = start",
        "implicit class R(n: Int) { def sq = n * n\ndef big = n > most }\n"
        "val most = 3.sq\ndef f = most",
        "def f = { val x = { def a = b; def b = 1; a }\nval y = { def a = 1; def b = a; b }\nx }",
    ],
)
def test_names_that_only_look_like_a_cycle_are_no_recursion(source):
    assert broken(source, forbid=["recursion"]) == []


@pytest.mark.parametrize(
    "around", ["class C { %s }\ndef f = new C().go(3)", "def f = { %s; go(3) }"]
)
def test_an_inner_overload_that_calls_itself_is_recursion_enough(around):
    both = "def go(n: Int): Int = go(n, 1); def go(n: Int, a: Int): Int = go(n - 1, a * n)"
    assert broken(around % both, forbid=[], require=["recursion"]) == []


def test_source_that_is_slow_to_analyse_cannot_hold_up_the_class(monkeypatch):
    monkeypatch.setattr("grader.languages.timeout.ANALYSIS_SECONDS", 0.2)
    chain = "".join(f"def g{n}: Int = g{n + 1}\n" for n in range(3000))
    with pytest.raises(GraderError, match="Reading the source took more"):
        broken(f"{chain}def f = g0", forbid=["recursion"])


def test_deep_nesting_is_read():
    assert broken(f"def f = {'(' * 3000}{{ var x = 1; x }}{')' * 3000}")


@pytest.mark.parametrize(
    ("statements", "recurses"),
    [
        ("val h = f _; n", False),
        ("val h: Int => Int = f; n", False),
        ("val h = (k: Int) => f(k); n", False),
        ("def go(k: Int): Int = { val h = go(_); k }; go(n)", False),
        ("val h = f _; h(n)", True),
        ("val h = f(n); n", True),
    ],
)
def test_a_function_value_that_is_never_used_is_no_recursion(statements, recurses):
    source = f"def f(n: Int): Int = {{ {statements} }}"
    assert bool(broken(source, ["recursion"])) is recurses
    assert bool(broken(source, [], ["recursion"])) is not recurses
