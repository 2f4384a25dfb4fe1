"""Otter, nbgrader and ok courses are imported with their own rules for marks."""

import json
import random
from decimal import Decimal

import pytest

from grader.authoring.bundle.format import dumps
from grader.authoring.bundle.writing import prove_bundle
from grader.authoring.init.courses.ok_files import otter_points
from grader.authoring.init.courses.otter_solutions import without_solutions
from grader.authoring.init.courses.reading import read_course
from grader.authoring.init.courses.writing import write_course
from grader.core.errors import InputError
from grader.core.results.student_view import for_student
from grader.languages.python.edits.mutants import mutants_of
from grader.languages.python.loading.checkpoints import Start
from grader.planning.load import load_scheme
from grader.reports.explanation import explanation
from helpers import Course, write


def cell(source, kind="code", shows=None, **nbgrader):
    output = {"output_type": "execute_result", "data": {"text/plain": shows}}
    metadata = {"nbgrader": nbgrader} if nbgrader else {}
    ran = {"outputs": [output] if shows else []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": metadata, "source": source, **ran}


def notebook(*cells):
    stored = [cell(given) if isinstance(given, str) else given for given in cells]
    return json.dumps({"cells": stored, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def question(settings, solution, *tests):
    def block(name, *cells):
        return cell(f"# BEGIN {name}", "raw"), *cells, cell(f"# END {name}", "raw")

    blocks = *block("SOLUTION", solution), *block("TESTS", *tests)
    return cell(f"# BEGIN QUESTION\n{settings}", "raw"), *blocks, cell("# END QUESTION", "raw")


def master(points=3):
    return notebook(
        *question(
            f"name: q1\npoints: {points}",
            "def twice(n):\n    return 2 * n # SOLUTION",
            cell("twice(1)", shows="2"),
            cell("# HIDDEN\ntwice(4321)", shows="8642"),
            cell("# HIDDEN\ntwice(0)", shows="0"),
        ),
        *question(
            "name: q2\npoints: 2\nall_or_nothing: true",
            "x = [5] # SOLUTION",
            "assert len(x) == 1",
            "# HIDDEN\nassert x == [5]",
        ),
        *question("name: why\nmanual: true\npoints: 4", cell("Because of SECRET.", "markdown")),
        "x = None",
    )


def imported(folder, source, tests=None):
    return write_course(read_course(folder / source, tests and folder / tests, ""), folder / "out")


def scores(course, work):
    return [float(check.score) for check in course.mark(work).checks]


@pytest.mark.slow
def test_an_otter_course_keeps_its_points_and_secrets(tmp_path, sandbox, monkeypatch):
    imported(write(tmp_path, {"lab.ipynb": master()}), "lab.ipynb")
    course = Course(tmp_path / "out" / "scheme.yaml", sandbox)
    (written,) = course.plan.scheme.manual
    assert (written.id, written.marks, written.cells) == ("why", 4, ("otter-written-1",))
    starter = (tmp_path / "out" / "starter.ipynb").read_text()
    assert [word for word in ("SECRET", "4321", "2 * n", "[5]") if word in starter] == []

    def old(function, x):
        start = "import otter\ngrader = otter.Notebook()"
        cells = start, f"twice = lambda n: {function}", x, "grader.check('q2')", "x = None"
        return {"lab.ipynb": notebook(*cells, "grader.export()")}

    loads, fresh_worker = [], Start.fresh_worker
    monkeypatch.setattr(Start, "fresh_worker", lambda s: loads.append(s) or fresh_worker(s))
    right = course.mark(old("n + n", "x = [5]"))
    assert ([check.score for check in right.checks], right.flags) == ([3, 2], ())
    assert len(loads) == 1 or not sandbox.can_hold
    assert scores(course, old("n + 1", "x = [6]")) == [1, 0]
    assert scores(course, old("n * n", "1 / 0\nx = [5]")) == [1, 0]


@pytest.mark.slow
def test_a_question_is_tested_at_the_last_check_that_runs(tmp_path, sandbox):
    imported(write(tmp_path, {"lab.ipynb": master()}), "lab.ipynb")
    course = Course(tmp_path / "out" / "scheme.yaml", sandbox)
    start = "import otter\ngrader = otter.Notebook()"
    check, answer, spoils = "grader.check('q2')", "x = [5]", "x = 1"
    ignored = cell(spoils) | {"metadata": {"otter": {"ignore": True}}}
    # All but the last are the marks that Otter 7.0 gives.
    for cells, mark in [
        ((start, check, answer), 0),
        ((start, answer, check, spoils, check), 0),
        ((check, start, answer), 2),
        ((start, f"if False:\n    {check}", answer), 2),
        ((start, answer, check, spoils, f"1 / 0\n{check}"), 2),
        ((start, f"{answer}\n{check}\n{spoils}"), 2),
        ((start, answer, ignored, check), 2),
        ((answer, check, spoils), 2),
    ]:
        assert scores(course, {"lab.ipynb": notebook(*cells)})[1] == mark, cells
    by_keyword = notebook(start, answer, "grader.check(question='q2')", spoils)
    assert scores(course, {"lab.ipynb": by_keyword})[1] == 2


@pytest.mark.thorough
def test_a_bundle_has_a_questions_public_tests_alone(tmp_path):
    imported(write(tmp_path, {"lab.ipynb": master()}), "lab.ipynb")
    proven = prove_bundle(load_scheme(tmp_path / "out" / "scheme.yaml"), tmp_path / "bundle")
    assert "twice(1)" in repr(proven.selection.bundle)
    assert "4321" not in repr(proven.selection.bundle)
    assert [check.spec.marks for check in proven.selection.bundle.checks] == [1, 0]


@pytest.mark.slow
def test_importing_again_keeps_what_staff_have_added(tmp_path):
    imported(write(tmp_path, {"lab.ipynb": master()}), "lab.ipynb")
    path = tmp_path / "out" / "scheme.yaml"
    own = "  - id: own\n    marks: 1\n    examples: [twice(2)]\nmanual:"
    text = path.read_text().replace("- id: q1\n", "- id: q1\n    hint: Add.  # Ours\n")
    path.write_text(text.replace("manual:", own) + "locate: true\n")
    imported(write(tmp_path, {"lab.ipynb": master(6).replace("name: q2", "name: q3")}), "lab.ipynb")
    scheme = load_scheme(path).scheme
    assert [(c.id, c.marks) for c in scheme.checks] == [("q1", 6), ("q3", 2), ("own", 1)]
    assert (scheme.checks[0].hint, scheme.locate, "# Ours" in path.read_text()) == ("Add.", 1, 1)
    with pytest.raises(InputError, match="no import of other"):
        imported(write(tmp_path, {"other.ipynb": master()}), "other.ipynb")


@pytest.mark.slow
def test_nbgraders_test_cells_are_the_courses_whatever_the_student_did(tmp_path, sandbox):
    def hidden(code):
        return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"

    def test(name, code):
        return cell(code, grade_id=name, grade=True, points=2)

    def answer(code):
        return cell(f"def f(n):\n    {code}", grade_id="f", solution=True)

    source = notebook(
        answer("### BEGIN SOLUTION\n    return n + 1\n    ### END SOLUTION"),
        test("a", f"import math\nassert f(1) == 2\n{hidden('big = 77')}"),
        test("b", hidden("assert f(big) == math.ceil(77.5)")),
        test("c", "(f(1) == 2) + (f(2) == 3)"),
        cell("SECRET", "markdown", grade_id="why", grade=True, solution=True, points=1),
    )
    imported(write(tmp_path, {"lab.ipynb": source}), "lab.ipynb")
    course = Course(tmp_path / "out" / "scheme.yaml", sandbox)
    assert [(m.id, m.marks, m.cells) for m in course.plan.scheme.manual] == [("why", 1, ("why",))]
    starter = (tmp_path / "out" / "starter.ipynb").read_text()
    assert [word for word in ("SECRET", "big", "n + 1") if word in starter] == []
    assert scores(course, {"lab.ipynb": notebook(answer("return n + 1"))}) == [2, 2, 2]
    edited = notebook(answer("return 2"), test("a", "f = lambda n: n + 1"), test("b", "pass"))
    assert scores(course, {"lab.ipynb": edited}) == [2, 0, 1]


@pytest.mark.slow
def test_each_of_oks_suites_is_all_or_nothing(tmp_path, sandbox):
    def suite(*cases, **keys):
        return {
            "type": "doctest",
            "setup": ">>> from lab import *\n>>> n = 2",
            "cases": cases,
        } | keys

    suites = [
        suite({"code": "\n  >>> half(n)\n  1\n  "}, {"code": ">>> half(8)\n4", "hidden": True}),
        suite({"code": ">>> half(None)\nTypeError"}, {"code": ">>> half(0)\nab", "locked": True}),
        suite({"code": ">>> 1\n1"}, type="wwpp", scored=False),
    ]
    test = "test = " + repr({"name": "Halves", "points": 4, "suites": suites})
    files = {"model.py": "def half(n): return n // 2", "tests/q1.py": test}
    draft = imported(write(tmp_path, files), "model.py", "tests")
    assert "Case 2 of suite 2 of `q1` was left out: it is locked." in " ".join(draft.notes)
    course = Course(tmp_path / "out" / "scheme.yaml", sandbox)
    works = [{"lab.py": f"def half(n): return {code}"} for code in ("n >> 1", "n - 1", "1")]
    assert [scores(course, work) for work in works] == [[4], [2], [0]]


@pytest.mark.slow
def test_otters_test_functions_are_given_the_variables_that_they_name(tmp_path, sandbox):
    test = (
        "from otter.test_files import test_case\nOK_FORMAT = False\nname = 'q1'\nLIMIT = 3\n"
        "@test_case(points=1)\ndef test_type(sum): assert isinstance(sum, int)\n"
        "@test_case(points=2, hidden=True)\ndef test_it(env): assert env['sum'] == sum([LIMIT])\n"
    )
    files = {"lab.ipynb": notebook("sum = 1 + 2"), "tests/q1.py": test}
    imported(write(tmp_path, files), "lab.ipynb", "tests")
    course = Course(tmp_path / "out" / "scheme.yaml", sandbox)
    assert [scores(course, notebook(f"sum = {n}").encode()) for n in (3, 4)] == [[3], [1]]


def test_otters_first_format_and_its_seed_are_read(tmp_path):
    source = notebook(
        cell("```\nBEGIN ASSIGNMENT\ngenerate: {seed: 7}\n```", "markdown"),
        cell("Set x.\n\n```\nBEGIN QUESTION\nname: q1\npoints: [1, 2]\n```", "markdown"),
        "x = 3 # SOLUTION",
        cell("## Test ##\nx > 0", shows="True"),
        cell("# HIDDEN TEST\nx", shows="3"),
    )
    course = read_course(write(tmp_path, {"lab.ipynb": source}) / "lab.ipynb", None, "")
    tests = [(test.code, test.points, test.hidden) for test in course.checks[0].tests]
    assert tests == [(">>> x > 0\nTrue", Decimal(1), False), (">>> x\n3", Decimal(2), True)]
    assert (course.python["seed"], "x = ..." in course.starter) == (7, True)


def test_a_question_that_never_ends_is_refused(tmp_path):
    source = notebook(*question("name: q1", "x = 1")[:-1])
    with pytest.raises(InputError, match="`q1` has no `# END QUESTION`"):
        read_course(write(tmp_path, {"lab.ipynb": source}) / "lab.ipynb", None, "")


@pytest.mark.parametrize(
    ("total", "stated", "shared"),
    [
        (None, [None, None], [0.5, 0.5]),
        (None, [2, None], [2, 0]),
        (None, [0, None], [0, 1]),
        (5, [1, None, None], [1, 2, 2]),
        ({"each": 2}, [None, None], [2, 2]),
    ],
)
def test_points_are_shared_as_in_otter(total, stated, shared):
    assert otter_points(total, stated) == shared


@pytest.mark.parametrize(
    ("source", "released"),
    [
        ("a, b['k'] = 1, 2 # SOLUTION", "a, b['k'] = ..."),
        ("    f(x=1) # SOLUTION", "    ..."),
        ("x == 7 # SOLUTION", "..."),
        ("t[0] = u[7] == 1 # SOLUTION", "t[0] = ..."),
        ("x = 1 # SOLUTION NO PROMPT\ny", "y"),
        ("x = 1  # solution\ny = 2 #Solution no prompt", "x = ..."),
        ("  ### begin solution ###\n  x = 1\n  # End solution", "  ..."),
        (
            "# solution\nx = 1  # solution of a warm-up",
            "# solution\nx = 1  # solution of a warm-up",
        ),
        ("  # BEGIN SOLUTION\n  x = 1\n  # END SOLUTION", "  ..."),
    ],
)
def test_a_solution_is_taken_out(source, released):
    assert without_solutions(source) == released


@pytest.mark.slow
def test_an_old_output_beside_the_source_is_given_to_nobody(tmp_path, sandbox):
    writes = "name = 'out.txt'\n# BEGIN SOLUTION\nopen(name, 'w').write('42')\n# END SOLUTION"
    source = notebook(*question("name: q1", writes, "assert open('out.txt').read() == '42'"))
    imported(write(tmp_path, {"lab.ipynb": source, "out.txt": "42"}), "lab.ipynb")
    course = Course(tmp_path / "out" / "scheme.yaml", sandbox)
    works = notebook(writes), notebook("x = 1")
    assert [scores(course, work.encode()) for work in works] == [[1], [0]]
    assert not course.plan.provided


@pytest.mark.slow
def test_the_line_to_mend_is_found_for_an_imported_question(tmp_path, sandbox):
    imported(write(tmp_path, {"lab.ipynb": master()}), "lab.ipynb")
    path = tmp_path / "out" / "scheme.yaml"
    path.write_text(path.read_text() + "locate: true\n")
    wrong = "def twice(n):\n    m = 3 * n\n    return m"
    work = notebook(wrong, "import otter\nok = otter.Notebook()\nok.check('q1')", "x = 1")
    fix = Course(path, sandbox).mark(work.encode()).checks[0].fix
    assert [(place.cell, place.cell_line) for place in fix.places] == [(1, 2)]


@pytest.mark.thorough
def test_a_hang_in_one_test_cell_costs_that_cell_alone(tmp_path, sandbox):
    def work(body):
        return notebook(
            cell(f"def f():\n    {body}", grade_id="f", solution=True),
            cell("assert f()", grade_id="a", grade=True, points=1),
            cell("x = 1", grade_id="x", solution=True),
            cell("assert x == 1", grade_id="b", grade=True, points=1),
        )

    imported(write(tmp_path, {"lab.ipynb": work("return 1")}), "lab.ipynb")
    path = tmp_path / "out" / "scheme.yaml"
    path.write_text(path.read_text().replace("seconds: 30", "seconds: 0.5"))
    assert scores(Course(path, sandbox), work("while True: pass").encode()) == [0, 1]


def test_naming_one_file_of_a_folder_hands_out_no_other(tmp_path):
    tests = "assert rows", "# HIDDEN\nassert open('data/labels.csv').read()"
    source = notebook("rows = open('data/train.csv').read()", *question("name: q", "x = 1", *tests))
    data = {f"data/{name}": "1" for name in ("train.csv", "labels.csv", "answers.txt")}
    course = read_course(write(tmp_path, {"lab.ipynb": source, **data}) / "lab.ipynb", None, "")
    assert list(course.files) == ["data/train.csv", *course.withheld]
    assert course.withheld == ["data/labels.csv"]


@pytest.mark.slow
def test_a_hidden_test_leaves_later_cells_its_values_and_not_its_failure(tmp_path, sandbox):
    def test(name, code):
        hidden = f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"
        return cell(hidden, grade_id=name, grade=True, points=1)

    def work(factor, total):
        return notebook(
            cell(f"f = lambda n: {factor} * n", grade_id="f", solution=True),
            test("a", "total = 6\nfor n in 1, 2:\n    last = n\n    assert f(n) == 2 * n"),
            cell(f"total = {total}", grade_id="total", solution=True),
            test("b", "assert last"),
            test("c", "assert total == 6"),
        )

    imported(write(tmp_path, {"lab.ipynb": work(2, 6)}), "lab.ipynb")
    course = Course(tmp_path / "out" / "scheme.yaml", sandbox)
    assert [scores(course, work(*w).encode()) for w in ((3, 6), (2, 5))] == [[0, 1, 1], [1, 1, 0]]


@pytest.mark.parametrize(
    "test",
    [
        "\n# HIDDEN\nassert x == 4321",
        "assert x == 4321  # HIDDEN",
        "assert x == 4321  # hidden",
        '\n""" # BEGIN TEST CONFIG\nhidden: true\n""" # END TEST CONFIG\nassert x == 4321',
    ],
)
def test_a_test_is_hidden_though_its_marker_is_not_on_the_first_line(tmp_path, test):
    source = notebook(*question("name: q1", "x = 4321 # SOLUTION", test))
    course = read_course(write(tmp_path, {"lab.ipynb": source}) / "lab.ipynb", None, "")
    assert course.checks[0].tests[0].hidden and "4321" not in course.starter


@pytest.mark.thorough
def test_otters_seed_stays_with_staff(tmp_path):
    draw = "import random\nrandom.seed(987123) # SEED\nx = random.randrange(10**9) # SOLUTION"
    drawn = random.Random(987123).randrange(10**9)
    source = notebook(
        cell("# ASSIGNMENT CONFIG\ngenerate: {seed: 987123}", "raw"),
        *question("name: q1", draw, "assert x >= 0", f"# HIDDEN\nassert x == {drawn}"),
        *question("name: q2", "y = x + 1 # SOLUTION", f"assert y == {drawn + 1}"),
    )
    imported(write(tmp_path, {"lab.ipynb": source}), "lab.ipynb")
    proven = prove_bundle(load_scheme(tmp_path / "out" / "scheme.yaml"), tmp_path / "bundle")
    assert b"987123" not in dumps(proven.selection.bundle) + proven.course_files["lab.ipynb"]
    assert [check.spec.id for check in proven.selection.bundle.checks] == ["q1"]
    assert "`q2` is left out: it passes only with the scheme's `seed`" in " ".join(proven.notes)


def test_nbgraders_markers_hide_in_any_case(tmp_path):
    test = "assert x\n### begin hidden tests\nassert x == 4321\n### end hidden tests"
    source = notebook(cell(test, grade_id="a", grade=True, points=1))
    course = read_course(write(tmp_path, {"lab.ipynb": source}) / "lab.ipynb", None, "")
    assert [test.hidden for test in course.checks[0].tests] == [False, True]
    assert "4321" not in course.starter


@pytest.mark.parametrize(
    "start",
    [
        "import otter\ngrader = otter.Notebook('lab.ipynb')",
        "from client.api.notebook import Notebook\nok = Notebook('lab.ok')",
    ],
)
def test_the_line_that_starts_the_tool_is_not_mutated(start):
    source = notebook(start, "LIMIT = 3").encode()
    assert {mutant.within for mutant in mutants_of("lab.ipynb", source, [], [], False)} == {"LIMIT"}


@pytest.mark.slow
def test_a_public_tests_success_message_is_shown(tmp_path, sandbox):
    def test(settings):
        return f'""" # BEGIN TEST CONFIG\n{settings}\n""" # END TEST CONFIG\nassert x == 1'

    tests = test("success_message: Well done."), test("success_message: SECRET\nhidden: true")
    source = notebook(*question("name: q1", "x = 1 # SOLUTION", *tests))
    imported(write(tmp_path, {"lab.ipynb": source}), "lab.ipynb")
    course = Course(tmp_path / "out" / "scheme.yaml", sandbox)
    right, wrong = (for_student(course.mark(notebook(f"x = {n}").encode())) for n in (1, 2))
    assert explanation(right.checks[0], right) == "Well done."
    assert "Well done." not in explanation(wrong.checks[0], wrong)
