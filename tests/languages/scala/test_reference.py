"""A course in Scala alone: its reference is built and run just as the work is."""

import json

import pytest

from grader.authoring.audit.audit import audit_scheme
from grader.authoring.audit.audit_text import audit_text
from grader.core.errors import InputError
from grader.planning.load import load_scheme
from helpers import Course, run_grader, write

pytestmark = pytest.mark.slow

MODEL = """
object Lab {
  def square(n: Int): Int = n * n
  def total(items: List[Int]): Int = items.map(square).sum
  def idle(n: Int): Unit = ()
  def main(args: Array[String]): Unit = println(total(List(scala.io.StdIn.readInt())))
}
"""
CHECKS = """
  - {id: square, marks: 1, examples: [square(3) == 9, square(-2)]}
  - {id: total, marks: 2, compare: total, inputs: lists, forbid: [var], follow_through: [square]}
  - {id: tested, marks: 4, pytest: checks.py}
  - {id: program, marks: 8, stdin: ["5\\n"]}
"""
FILES = {
    "model.scala": MODEL,
    "support.py": "lists = [([1, 3],), ([],)]",
    "checks.py": "def test_it(submission): assert submission.total([4]) == 16",
}
HEAD = "format: 1\ntitle: Lab\nfile: lab.scala\nreference: model.scala\nsupport: support.py\n"


@pytest.fixture
def scala(using, tmp_path):
    def make(checks):
        write(tmp_path, {**FILES, "scheme.yaml": f"{HEAD}checks:{checks}".encode()})
        return Course(tmp_path / "scheme.yaml", using("scala2"))

    return make


def test_every_capability_works_from_a_scala_reference(scala):
    lab = scala(CHECKS)

    def scores(work):
        return [check.score for check in lab.mark(work).checks]

    assert scores(MODEL) == [1, 2, 4, 8]
    assert scores(MODEL.replace("n * n", "n + n")) == [0, 2, 0, 0]
    with_var = MODEL.replace("items.map(square).sum", "{ var t = items.map(square).sum; t }")
    assert scores(with_var) == [1, 0, 4, 8]
    assert lab.mark({"lab.py": "def square(n): return n * n"}).score == 0


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("examples: [idle(1)]", "passes a hollow copy"),
        ("examples: [square(3) == 6]", "contradicts this example"),
        ("compare: square", "type hints"),
        ("doctests: square", "run the examples in a docstring, which it cannot do in Scala"),
    ],
)
def test_planning_refuses_what_it_would_in_python_and_what_scala_lacks(scala, check, words):
    with pytest.raises(InputError, match=words):
        scala(f" [{{id: a, marks: 1, {check}}}]")


def test_audit_does_all_but_mutants_and_says_so(using, tmp_path):
    using("scala2")
    scheme = f"""{HEAD}samples: [{{path: wrong.scala, marks: 1}}]
checks:
  - {{id: square, marks: 2, examples: [square(3)]}}
  - {{id: idle, marks: 1, examples: [idle(1)]}}
  - {{id: tested, marks: 4, pytest: checks.py}}
"""
    wrong = MODEL.replace("n * n", "n + n")
    write(tmp_path, {**FILES, "wrong.scala": wrong, "scheme.yaml": scheme.encode()})
    audit = audit_scheme(load_scheme(tmp_path / "scheme.yaml"), 1, lambda items, *_: items)
    assert [(known.result.score, known.as_wanted) for known in audit.known] == [
        (7, True),
        (1, True),
    ]
    assert (list(audit.hollowing.refused), audit.hollowing.unnoticed) == (["idle"], [])
    assert "cannot edit Scala, so no mutants were tried" in audit_text(audit)
    assert not audit.passed


def test_staff_hear_while_planning_that_a_suite_cannot_mark_scala(course, caplog):
    tests = {"test_lab.py": "from lab import f\ndef test_f(): assert f() == 1"}
    top = "scala: {names: {f: [g]}}"
    lab = course("def f(): return 1", "- {id: a, marks: 1, suite: test_lab.py}", top, tests)
    assert "work in Scala will not be graded" in caplog.text
    assert lab.mark("def f(): return 1").score == 1


def test_a_bundle_checks_scala_and_never_holds_the_reference(using, tmp_path):
    using("scala2")
    starter = "object Lab {\n  def square(n: Int): Int = ???\n}\n"
    checks = "checks:\n  - {id: square, marks: 1, examples: [square(3) == 9]}\n"
    top = "starter: start.scala\nhandout: task.md\nscala: {names: {square: [sq]}}\n"
    files = {**FILES, "start.scala": starter, "task.md": "Write `def square(n: Int): Int`."}
    staff = write(tmp_path / "staff", files | {"scheme.yaml": f"{HEAD}{top}{checks}".encode()})
    out = tmp_path / "bundle"
    done = run_grader("bundle", staff / "scheme.yaml", "--out", out)
    assert done.returncode == 0, done.stderr
    assert "tree-sitter-scala" in (out / ".grader/requirements.txt").read_text()

    (out / "lab.scala").write_text("object Lab { def sq(n: Int): Int = n * n }")
    done = run_grader("check", out, "--json", cwd=out)
    assert json.loads(done.stdout)["score"] == 1, done.stderr

    (staff / "task.md").write_text("For example, `def square(x: Int): Int = x * x`.")
    done = run_grader("bundle", staff / "scheme.yaml", "--out", tmp_path / "leaky")
    assert "or a near copy, in handout.md" in done.stderr
