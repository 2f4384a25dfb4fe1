"""However a file is laid out, each definition is found whole, and no part of one is skipped."""

import pytest

from grader.languages.scala.redefinitions import read_script
from grader.languages.scala.top_level import without_top_level

pytestmark = pytest.mark.slow

EITHER = [
    (
        "object A {\n    def f(x: Int) = {\n        val a = 1\n  a +\n 2\n}\ndef g = 1\n   "
        "   def h = 2\n}"
    ),
    (
        "object A {\ndef f(x: Int): Int = {\nif (x > 0)\n1\nelse if (x < "
        "0)\n{\n2\n}\nelse\n3\n}\n\tdef g = 2\n}"
    ),
    "def f(x: Int): Int =\nif (x > 0)\n  1\nelse\n2\ndef g = 1",
    (
        "def f(x: List[Int]): Int = x match {\ncase Nil => 0\n    case h::t => {\n  "
        "val y = 2\n y }\n  }\ndef g = 1"
    ),
    "def f(x: Int): Int =\n{\n  x\n}\ndef g = 1",
    "def f(x: Int): Int\n= {\n  x\n}\ndef g = 1",
    "def f(x: Int)\n  (y: Int)\n : Int = x\ndef g = 1",
    "def f(x: List[Int]) = for (a <- x;\n b <- x\n if a > b)\nyield a\ndef g = 1",
    "def f(x: List[Int]) = for {\n a <- x\n   b <- x\n}\nyield\n{ a }\ndef g = 1",
    "def f(x: List[Int]) = x.map\n{ a => a }\ndef g = 1",
    "def f(x: List[Int]) = x\nmatch { case _ => 1 }\ndef g = 1",
    "def f(x: Int) = x > 0 &&\nx < 2 &&\n// c\nx != 3\ndef g = 1",
    (
        "def f(x: Int): Int = { val end = 1; val given = 2; val enum = 3; val then "
        "= 4; val using=1; val open = 2; val export = 1; end + given + open }\ndef g = 1"
    ),
    "def f(x: Int) = if (x > 0) 1;\nelse 2;\ndef g = 1;",
    "def f(x: Int) = if (x > 0) {1}\n// c\n\nelse {2}\ndef g = 1",
    "def f(x: List[Int]) = x match { case Nil ⇒ 1; case _ => for (a ← x) yield a }\ndef g = 1",
    (
        "object A {\n  @tailrec\n  def f(x: Int): Int = try { 1 }\n catch { case e: "
        "Exception => 2 }\n/* a /* b */ c */ def g = 'a'\n}"
    ),
    (
        "def f(x: Int) = if (x > 0) (1, 2) else (x, x)\ndef g(x: Int) = if (x > 0) "
        "-1 else if (x<0) (x) else 0"
    ),
    "def f(x: Int) = for (i <- 0 until x)\nfor (j <- 0 until x)\nprintln(i)\ndef g = 1",
    "def f = { var i = 0; do { i += 1 }\nwhile (i < 3)\ni }\ndef g = 1",
    'def f = "if (" + \'(\' + s"${List("(")}" // (\ndef g = 1',
    "def f(x: Int) = x match {\n case 0 =>\n case _ =>\n val y = 1\n y\n}\ndef g = 1",
    "object A\n{\ndef f =\nList(1).map { x =>\nval y = x\ny\n}\ndef g = 1\n}",
    "def f(x: List[Int]) = x.foldLeft(0)\n// c\n{ case (a, b) => a + b }\ndef g = 1",
    "def f(x: Int) = x match\n{ case 0\n => 1\n case a\n if (a > 1)\n ⇒ 2 }\ndef g = 1",
    "def f(x: Int) = if\n(x > 0) 1 else 2\ndef g = 1",
    "def f(x: List[Int]) = for\n{ a <- x } yield a\ndef g = 1",
    "def f(x: List[Int]) = for (a <- x if a > 1 if a < 5\n if a != 3) yield a\ndef g = 1",
    "def f(x: List[Int]) = for {\na <- x\nif (a > 1)\n(b, c) = (a, a)\n} yield b\ndef g = 1",
    "def f(x: List[Int]) = for (a <- x; val b = if (a > 0) 1 else 2) yield b\ndef g = 1",
]
SCALA_2 = [
    "def f(x: List[Int]) =\n    x.map(_ + 1)\n.filter(_ > 0)\n  .sum\ndef g = 1",
    "def f(x: Int): Int =\n    x + 1\n\n    def g = 1\n",
]
SCALA_3 = [
    "def f(x: List[Int]) =\n  for\n    a <- x\n    if (a > 1)\n    b <- x\n  yield b\ndef g = 1",
    "def f =\n  println(1)\n  val y = 2\n  y\ndef g = 1",
    "def f(x: Int) = x match\ncase 0 =>\n  1\ncase _ => 2\ndef g = 1",
    "def f(x: Int) =\n  if (x > 0)\n    println(x)\n    1\n  else\n    2\ndef g = 1",
]
CASES = [(case, False) for case in EITHER + SCALA_2] + [(case, True) for case in EITHER + SCALA_3]


@pytest.mark.parametrize(("source", "indented"), CASES)
def test_layout(source, indented):
    outline, _ = read_script("a", source, indented)
    assert not outline.root.has_error
    assert outline.callables("f")
    assert outline.callables("g")[0].place().line == source.partition("def g")[0].count("\n") + 1
    assert without_top_level(outline, {"f", "g"}).body == source


def test_a_block_after_a_blank_line_is_a_statement():
    outline, _ = read_script("a", "def f = List(1)\n\n{ println(f) }", False)
    assert without_top_level(outline, {"f"}).body == "def f = List(1)\n\n()"


def test_a_skipped_statement_adds_no_parameters_to_the_class_above():
    outline, _ = read_script("a", "class A(n: Int) // c\nprintln(1)", False)
    assert without_top_level(outline, {"f"}).body.endswith("\n;()")


@pytest.mark.parametrize(
    ("first", "second", "replaces"),
    [
        ("(p: List[(Int, Int)])", "(p: Path)", True),
        ("(n: Int, x: Pos)", "(n: Int)(x: Pos)", True),
        ("(n: Int)(x: Pos)", "(n: Int)(p: Path)", True),
        ("(p: List[Int]): Int", "(p: Path): Int", True),
        ("(x: Pos)", "(p: Path)", False),
        ("(n: Int)", "(n: Int, m: Int)", False),
    ],
)
def test_a_second_definition_replaces_one_that_it_cannot_overload(first, second, replaces):
    source = f"type Pos = (Int, Int)\ntype Path = List[Pos]\ndef f{first} = 1\ndef f{second} = 2"
    outline, repairs = read_script("a", source, False)
    assert (len(outline.callables("f")), len(repairs)) == ((1, 1) if replaces else (2, 0))
