"""The forms in which students hand Scala in."""

import shutil
from contextlib import nullcontext

import pytest
import yaml

from grader.languages.api import Assignment, Submission
from grader.languages.registry import PYTHON, language_of
from grader.languages.scala.compiler import Compiler
from grader.languages.scala.discovery import candidates
from grader.languages.scala.outline import Outline
from grader.languages.sources import Ambiguous
from grader.planning.load import load_scheme
from helpers import ROOT, Course, results_in, run_grader, write, write_scheme
from languages.scala.rig import COMPILERS, by_id, files_in, lost

pytestmark = pytest.mark.slow

REFERENCE = """
    def double(n: int) -> int: return 2 * n
    def add(a: int, b: int) -> int: return a + b
"""
CHECKS = """
    - {id: double, marks: 1, examples: [double(2)]}
    - {id: add, marks: 1, examples: ["add(1, 2)"]}
"""
PARTS = "scala: {files: {one.scala: [double], two.scala: [add]}, names: {add: [plus]}}"
DOUBLE, ADD = "def double(n: Int) = 2 * n\n", "def add(a: Int, b: Int) = a + b\n"
IN_B = f"object B {{ {DOUBLE}{ADD}}}"
STUBS = "def double(n: Int): Int = ???\ndef add(a: Int, b: Int): Int = ???"


@pytest.fixture
def mark(lab):
    def run(files, top=PARTS, **options):
        return lab(REFERENCE, CHECKS, top, **options).mark(files)

    return run


@pytest.fixture
def bundled(using, tmp_path):
    def make(name, compiler):
        for folder in "specs", "reference":
            shutil.copytree(ROOT / folder, tmp_path / folder)
        return Course(tmp_path / f"specs/{name}.yaml", using(compiler))

    return make


@pytest.mark.thorough
@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_model_answer_earns_ten(bundled, compiler):
    result = bundled("knights_tour", compiler).mark(files_in(ROOT / "reference/knights_tour_scala"))
    assert (lost(result), result.score, result.flags) == ({}, 10, ())


@pytest.mark.thorough
def test_mastermind_needs_no_change_to_its_scheme(bundled):
    result = bundled("mastermind", "scala2").mark(files_in(ROOT / "reference/mastermind_scala"))
    assert (lost(result), result.score) == ({}, 10)


@pytest.mark.thorough
def test_the_cohort(bundled):
    course, cohort = bundled("knights_tour", "scala2"), ROOT / "tests/cohort"
    expected = yaml.safe_load((cohort / "expected.yaml").read_text())["knights_tour_scala"]
    for name, wanted in expected.items():
        result = course.mark(files_in(cohort / "knights_tour_scala" / name))
        got = {check: by_id(result)[check].score for check in wanted["marks"]}
        assert (got, bool(result.flags)) == (wanted["marks"], wanted.get("flagged", False)), name


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_script_as_it_is_pasted_into_the_repl(mark, compiler):
    script = """
        #!/usr/bin/env scala
        :load helpers.scala
        type N = Int
        def step(n: N): N = 2 * n
        def double(n: N) = step(later(n))
        def forever(n: Int): Int = { while (true) {}; n }
        println(forever(1))
        val slow = forever(2)
        val (a, b) = (forever(3), 1)
        var slower = forever(4)
        for (n <- 1 to 3) {
          assert(double(n) == 0)
        }
        type N = Long
        def step(n: N): N = n + 1
        def plus(a: N)(b: N): N = if (b == 0) a else plus(step(a))(b - 1)
        def later(n: Int) = n
        def show(n: Int)
        {
          println(n)
        }
    """
    result = mark({"one.scala": script}, compiler=compiler)
    assert lost(result) == {}
    assert [repair.place.line for repair in result.repairs] == [14, 15, 7]
    assert "line 7 of one.scala (and in 4 more places)" in result.flags[-1]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_packages_apps_traits_and_borrowed_helpers(mark, compiler):
    one = """
        package cw.parts
        trait Doubling { val two = 2; def double(n: Int) = two * n }
        object Outer
        {
          object Inner extends Doubling
          def sum(a: Int, b: Int) = a + b
        }
    """
    two = """
        import cw.parts.Outer._
        object Main extends App {
          val zero = 0
          val table = scala.collection.mutable.Map[Int, Int]()
          for (n <- 0 to 9) table(n) = same(n)
          def add(a: Int, b: Int): Int = add(a, b, zero)
          def add(a: Int, b: Int, c: Int): Int = sum(table(a), b) + c
          println(add(args(0).toInt, 1))
        }
    """
    files = {"src/One (1).scala": one, "src/two.scala": two, "src/h.sc": "def same(n: Int) = n"}
    result = mark(files, compiler=compiler)
    assert lost(result) == {}
    assert ["line 8 of src/two.scala" in flag for flag in result.flags] == [True]


@pytest.mark.parametrize(
    "setup",
    [
        "def fill(a: Array[Int]) = a(0) = 2\nfill(table)",
        "java.util.Arrays.fill(table, 2)",
        "def fill() = { table(0) = 2; true }\nval filled = fill()",
    ],
)
def test_code_that_fills_in_a_table_is_run(mark, setup):
    source = f"val table = Array(0)\n{setup}\ndef double(n: Int) = table(0) * n\n{ADD}"
    result = mark({"one.scala": f"{source}println(double(1) / (table.length - 1))"})
    assert lost(result) == {}
    assert ["more place" in flag for flag in result.flags] == [False]


@pytest.mark.parametrize(
    "trial",
    ["val tried = times(0)", "println(look(seen, 0))", "def show(n: Int) = n\nprintln(seen)"],
)
def test_a_trial_of_a_helper_that_keeps_a_table_is_passed_over(mark, trial):
    source = """
        val seen = scala.collection.mutable.Map[Int, Int]()
        val unready: Int = sys.error("only add needs this")
        def look(in: scala.collection.mutable.Map[Int, Int], n: Int) = in.getOrElse(n, 4 / n)
        def times(n: Int) = seen.getOrElseUpdate(n, n * look(seen, 2) * n / n)
        def double(n: Int) = times(n)
        def add(a: Int, b: Int) = unready
    """
    assert list(lost(mark({"one.scala": source + trial}))) == ["add"]


def test_scala_3_syntax(mark):
    source = """
        object Lab:
          def double(n: Int): Int =
            if n == 0 then 0
            else 2 + double(n - 1)
          end double
          println(double(-1))

        def add(a: Int, b: Int) = a + b
        @main def run(): Unit = println(add(1, 2))
    """
    assert lost(mark({"one.scala": source}, compiler="scala3")) == {}


@pytest.mark.parametrize(
    ("compiler", "source", "line", "message"),
    [
        ("scala2", '// é\n\ndef add(a: Int, b: Int): Int = "3"', 3, "type mismatch"),
        ("scala3", '// é\n\ndef add(a: Int, b: Int): Int = "3"', 3, "Required: Int"),
        ("scala2", "object A {\n  def add(a: Int, b: Int) = {\n a + b\n}\n", 3, "closing brace"),
        ("scala2", "object A {\n  def add(a: Int b: Int) = (a +\n}\n", 2, "expected"),
    ],
)
def test_a_file_that_does_not_compile_costs_only_its_part(mark, compiler, source, line, message):
    result = mark({"one.scala": DOUBLE, "two.scala": source}, compiler=compiler)
    assert list(lost(result)) == ["add"]
    failure = by_id(result)["add"].failure
    assert [(place.file, place.line) for place in failure.places] == [("two.scala", line)]
    assert failure.raised.startswith(f"CompileError: two.scala:{line}: ")
    assert message in failure.raised
    assert result.sources["two.scala"] == source


def test_a_function_is_taken_from_its_own_part_unless_it_is_a_stub(mark):
    one = f"object CW {{\n{DOUBLE}{ADD}}}"
    two = "object CW {\ndef double(n: Int) = 0\ndef add(a: Int, b: Int): Int = { ??? }\n}"
    assert lost(mark({"two.scala": two, "one.scala": one})) == {}


@pytest.mark.parametrize(
    "before",
    [
        "object Main { val double = B.double(1) }",
        "val double = B.double(1)",
        "object A { def double(n: Int): Int = ??? }",
        f"object A {{ {DOUBLE}}}",
    ],
)
def test_the_function_is_told_from_others_of_its_name(mark, before):
    assert lost(mark({"lab.scala": f"{before}\n{IN_B}"}, top="")) == {}


@pytest.mark.parametrize(
    "value",
    [
        "val double: Int => Int = { case n => 2 * n }",
        "val double = twice _",
        "val double = memo(twice)",
    ],
)
def test_a_function_in_a_val_is_not_passed_over_for_a_deeper_def(mark, value):
    helpers = "def twice(n: Int) = 2 * n\ndef memo(f: Int => Int) = f\n"
    source = f"{helpers}{value}\n{ADD}object Old {{ def double(n: Int) = 0 }}"
    assert lost(mark({"lab.scala": source}, top="")) == {}


def test_a_trait_in_another_file_is_compiled_with_its_object(mark):
    files = {
        "base.scala": f"trait Base {{ {DOUBLE}}}",
        "two.scala": f"object B extends Base {{ {ADD}}}",
    }
    assert lost(mark(files)) == {}


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"k17_knight1": "is_legal", "knight2": "is_legal first"}, "k17_knight1"),
        ({"knight1_old": "is_legal", "knight1": "is_legal"}, "knight1"),
        ({"a": "is_legal first", "b": "is_legal count_tours"}, "b"),
        ({"knight2": "is_legal first", "part1": "is_legal count_tours"}, "part1"),
        ({"new": "is_legal", "old": "is_legal count_tours"}, None),
        ({"knight1_a": "is_legal", "knight1_b": "is_legal"}, None),
    ],
)
def test_a_part_is_recognised_under_another_name(files, chosen):
    scheme = load_scheme(ROOT / "specs/knights_tour.yaml").scheme
    outlines = [
        Outline(f"{file}.scala", "".join(f'def {f} = "{file}"\n' for f in names.split()), False)
        for file, names in files.items()
    ]
    with nullcontext() if chosen else pytest.raises(Ambiguous):
        found = candidates("is_legal", outlines, scheme)
        assert [entry.outline.file for entry in found] == [f"{chosen}.scala"]


def test_types_that_cannot_hold_the_arguments_are_explained(mark):
    messages = lost(mark({"one.scala": "def double(n: String) = 4\ndef addd(a: Int, b: Int) = 3"}))
    assert "does not fit your `double(n: String)`" in messages["double"]
    assert "Did you mean to give that name to `addd`?" in messages["add"]


def test_windows_files_are_read(mark):
    text = f"// café\n{DOUBLE}{ADD}".replace("\n", "\r\n")
    result = mark({"one.scala": text.encode("cp1252")})
    assert (lost(result), [repair.kind for repair in result.repairs]) == ({}, ["encoding"])


def test_without_repairs_the_top_level_runs(mark):
    result = mark({"one.scala": f"{DOUBLE}{ADD}assert(double(1) == 0)"}, top="repairs: false")
    assert (result.score, result.repairs) == (0, ())
    assert "raised AssertionError on line 3" in lost(result)["add"]


@pytest.mark.parametrize("top", ["repairs: false", "repairs: {cost: 1}"])
def test_a_whole_programs_top_level_is_no_accident(lab, top):
    reference = (
        "def double(n): return 2 * n\nif __name__ == '__main__': print(double(int(input())))"
    )
    checks = '- {id: a, marks: 1, examples: [double(2)]}\n- {id: b, marks: 1, stdin: ["4\\n"]}'
    work = f"{DOUBLE}println(double(scala.io.StdIn.readInt()))"
    result = lab(reference, checks, top).mark({"lab.scala": work})
    assert (result.score, result.flags) == (2, ())


def test_a_whole_programs_repairs_are_flagged(lab):
    course = lab("print(input())", '- {id: a, marks: 1, stdin: ["4\\n"]}')
    result = course.mark({"lab.scala": "println(4) // café".encode("cp1252")})
    assert (result.score, [repair.kind for repair in result.repairs]) == (1, ["encoding"])


def test_the_courses_files_are_provided(lab):
    files = {"given.scala": "object Given { def two = { var n = 2; n } }", "n.txt": "1"}
    checks = "- {id: double, marks: 1, examples: [double(2)], forbid: [mutation]}"
    course = lab(REFERENCE, checks, "provide: [given.scala, n.txt]", files=files)
    work = 'def double(n: Int) = Given.two * n * io.Source.fromFile("n.txt").mkString.toInt'
    assert lost(course.mark({"lab.scala": work, "given.scala": "edited"})) == {}


def test_a_provided_template_does_not_replace_the_work(lab):
    checks = "- {id: double, marks: 1, examples: [double(2)], forbid: [var]}"
    course = lab(REFERENCE, checks, "provide: [lab.scala]", files={"lab.scala": STUBS})
    assert lost(course.mark({"lab.scala": DOUBLE})) == {}
    assert lost(course.mark({"lab.scala": STUBS, "lab.py": REFERENCE})) == {}
    with_var = "def double(n: Int) = { var m = 4; m }"
    assert "uses `var`" in lost(course.mark({"lab.scala": with_var}))["double"]


def test_new_line_ends_do_not_make_a_provided_part_the_students_own(lab):
    given = "object One {\n  def two = { var n = 2; n }\n}\n"
    checks = "- {id: double, marks: 1, examples: [double(2)], forbid: [var]}"
    top = "provide: [one.scala]\nscala: {files: {one.scala: [add], two.scala: [double]}}"
    course = lab(REFERENCE, checks, top, files={"one.scala": given})
    copy = given.replace("\n", "\r\n").encode()
    work = {"one.scala": copy, "two.scala": "def double(n: Int) = One.two * n"}
    assert lost(course.mark(work)) == {}


def test_a_copy_of_a_provided_folder_is_not_the_work(lab):
    files = {"lib/given.scala": "object Given { def double(n: Int) = 0 }"}
    course = lab(REFERENCE, CHECKS, "provide: [lib]", files=files)
    assert lost(course.mark({"mine.scala": DOUBLE + ADD, **files})) == {}


@pytest.mark.parametrize(
    ("files", "top", "reason"),
    [
        ({"a/one.scala": DOUBLE, "b/one.scala": DOUBLE + ADD}, PARTS, "Cannot tell which file"),
        ({"x.scala": DOUBLE, "y.scala": "def double(n: Int) = 0"}, "", "x.scala and y.scala"),
        ({"x.scala": f"object A {{ def double(n: Int) = 0 }}\n{IN_B}"}, "", "lines 1 and 2 of x"),
        ({"one.scala": DOUBLE}, "scala: {names: {ad: [plus]}}", "Did you mean `add`?"),
        ({"one.scala": "/" * 500_001}, "", "larger than the limit"),
    ],
)
def test_what_cannot_be_marked_fairly_is_not_graded(mark, files, top, reason):
    result = mark(files, top)
    assert (result.status, result.score) == ("not_graded", None)
    assert reason in result.reason


def test_checks_on_classes_are_not_graded(lab):
    files = {"t.py": "def test(submission): submission.Box()"}
    course = lab("class Box: pass", "- {id: a, marks: 1, pytest: t.py}", files=files)
    assert "only functions can be marked" in course.mark({"lab.scala": "class Box"}).reason


def test_a_source_is_compiled_once_and_the_compiler_started_once(mark, monkeypatch):
    mark({"one.scala": DOUBLE})
    asked, ask = [], Compiler._ask
    monkeypatch.setattr(Compiler, "_ask", lambda *given: asked.append(given[2]) or ask(*given))
    assert lost(mark({"one.scala": DOUBLE, "two.scala": f"{ADD}// unlike any other"})) == {}
    assert ["unlike any other" in str(sources) for sources in asked] == [True]


@pytest.mark.parametrize(
    ("files", "language"),
    [
        ({"lab.scala": DOUBLE}, "Scala"),
        ({"lab.scala": "rubbish"}, "Scala"),
        ({"lab.scala": DOUBLE, "plot.py": "print(1)"}, "Scala"),
        ({"lab.scala": DOUBLE, "lab.py": "def double(n): ...\ndef add(a, b): ..."}, "Scala"),
        ({"lab.scala": DOUBLE, "lab.py": REFERENCE}, "Python"),
        ({"notes.txt": "nothing"}, "Python"),
        ({"lab.scala": STUBS, "lab.py": "def double(n): return 2 * n"}, "Python"),
        ({"lab.scala": DOUBLE, "lab.py": "# Ash\ndef double(n): ...\ndef add(a, b): ..."}, "Scala"),
        ({"lab.scala": DOUBLE, "LAB.PY": REFERENCE}, "Python"),
        ({"lab.scala": DOUBLE, "lab.py.txt": REFERENCE}, "Python"),
        ({"lab.scala.txt": DOUBLE}, "Scala"),
        ({"lab.scala": DOUBLE, "lab.py": "", "handout.txt": "Write\ndef double(n):"}, "Scala"),
        ({"lab.scala": DOUBLE, "copy.txt": DOUBLE, "plot.py": "print(1)"}, "Scala"),
        ({"t.sc": f"trait T {{ {DOUBLE}}}", "lab.sc": "object A extends T", "x.py": "1"}, "Scala"),
    ],
)
def test_the_language_is_that_of_the_work(tmp_path, files, language):
    scheme = load_scheme(write_scheme(tmp_path, REFERENCE, CHECKS)).scheme
    starter = "def double(n): ...\ndef add(a, b): ..."
    assignment = Assignment(
        scheme, tmp_path, frozenset({"double", "add"}), starter=starter, language=PYTHON
    )
    submission = Submission("id", {name: text.encode() for name, text in files.items()})
    assert language_of(submission, assignment).name == language


def test_python_work_needs_no_scala_parser(tmp_path):
    given = {"given.scala": "object Given"}
    blocked = write(tmp_path / "blocked", {"tree_sitter.py": "raise ImportError"})
    scheme = write_scheme(tmp_path / "staff", REFERENCE, CHECKS, "provide: [given.scala]", given)
    work = write(tmp_path / "ash", {"lab.py": REFERENCE, **given})
    done = run_grader("check", scheme, work, env={"PYTHONPATH": str(blocked)})
    assert done.returncode == 0, done.stdout + done.stderr


def test_without_a_compiler_only_scala_is_not_graded(tmp_path):
    scheme = write_scheme(tmp_path / "staff", REFERENCE, CHECKS)
    work = write(tmp_path / "class", {"ash.py": REFERENCE, "box.scala": DOUBLE + ADD})
    bare = {"PATH": str(tmp_path), "GRADER_SCALAC": ""}
    done = run_grader("grade", scheme, work, "--out", tmp_path / "out", env=bare)
    results = results_in(tmp_path / "out")
    assert (done.returncode, results["ash"]["score"], results["box"]["score"]) == (3, 2, None)
    assert "There is no Scala compiler. Install Scala" in done.stdout
    assert "Scala: not available" in run_grader("doctor", env=bare).stdout


@pytest.mark.parametrize(
    ("named", "reason"), [("absent", "not a program or a folder"), ("", "jars were not found")]
)
def test_a_wrong_setting_is_explained(course, tmp_path, monkeypatch, named, reason):
    monkeypatch.setenv("GRADER_SCALAC", str(tmp_path / named))
    assert reason in course(REFERENCE, CHECKS).mark({"lab.scala": DOUBLE}).reason
