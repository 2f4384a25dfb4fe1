"""Nothing that a worker learns from a hidden test reaches a student but the verdict."""

import json

import pytest

from grader.core.results.storage import to_json
from grader.core.results.student_view import for_student
from grader.records.adjustments.hidden_cases import quotes_hidden_case
from grader.reports.gradescope import gradescope_results

pytestmark = pytest.mark.slow

RIGHT = "def double(x):\n    return 2 * x\n"
HEAD = """
    import pathlib, unittest
    from gradescope_utils.autograder_utils.decorators import hide_errors, visibility, weight
    from lab import double
"""
MIXED = f"""{HEAD}
    TABLE = [50001]

    class Doubling(unittest.TestCase):
        @visibility("hidden")
        def test_a_secret(self):
            for x in [*TABLE, 60001, int(pathlib.Path("secret.txt").read_text())]:
                self.assertEqual(double(x), 2 * x)

        @hide_errors("Try a large number.")
        def test_b_quiet(self):
            self.assertEqual(double(80001), 160002)

        @visibility("after_due_date")
        def test_c_later(self):
            self.assertEqual(double(90001), 180002)

        def test_d_open(self):
            self.assertEqual(double(int(pathlib.Path("open.txt").read_text())), 6)
"""
FILES = {"secret.txt": "70001", "open.txt": "3"}
NEVER_SHOWN = "50001", "60001", "70001", "80001"
ECHO = """
    import pathlib, re
    seen = []
    def double(x):
        seen.append(x)
        texts = [path.read_text() for path in pathlib.Path().rglob("*.*") if path.is_file()]
        raise ValueError(seen, re.findall(r"\\d{5,}", " ".join(texts)))
"""
ECHO_ON_IMPORT = """
    import pathlib
    def double(x):
        return 2 * x
    for path in pathlib.Path().glob("test_secret.py"):
        raise ValueError(path.read_text())
"""
SECRET_SUITE = "import lab\ndef test_it(): assert lab.double(70001) == 140002\n"


def seen_by_student(result):
    return to_json(for_student(result)).decode()


def test_a_visible_test_runs_where_no_hidden_test_has_been(suite):
    result = suite(MIXED, files=FILES).mark(ECHO)
    shown = seen_by_student(result)
    assert "ValueError: ([3], [])" in shown
    assert not any(secret in shown for secret in (*NEVER_SHOWN, "90001"))
    assert all(secret in to_json(result).decode() for secret in NEVER_SHOWN)
    entries = {test["name"]: test for test in gradescope_results(result, 1)["tests"]}
    assert "([90001], ['90001', '180002'])" in entries["Doubling::test_c_later"]["output"]
    assert not any(secret in json.dumps(entries, default=str) for secret in NEVER_SHOWN)


def test_a_hidden_test_may_build_on_a_visible_one_but_not_the_reverse(suite):
    tests = f"""{HEAD}
    made = []
    class Steps(unittest.TestCase):
        def test_1(self): made.append(double(1))
        @weight(1)
        @visibility("hidden")
        def test_2(self): made.append(double(made[0] + 70000))
        def test_3(self): self.assertEqual(double(made[1]), 280008)
    """
    course = suite(tests)
    (warning,) = course.plan.checks[0].warnings
    assert "only a verdict for 1 test, such as test_lab.py::Steps::test_3" in warning
    right = course.check(RIGHT)
    assert (right.score, [test.max_score for test in right.tests]) == (12, [0, 1, 0])
    shown = seen_by_student(course.mark("def double(x):\n    return x"))
    assert "runs together with hidden tests" in shown and "70001" not in shown


def test_tests_that_cannot_be_parted_give_only_verdicts(suite):
    tests = f"""{HEAD}
    class Made(unittest.TestCase):
        pass
    for number, (x, shown) in enumerate([(1, "visible"), (70001, "hidden")]):
        check = lambda self, x=x: self.assertEqual(double(x), 2 * x)
        setattr(Made, f"test_{{number}}", visibility(shown)(check))
    """
    course = suite(tests)
    assert "cannot be taken out of its file" in course.plan.checks[0].warnings[0]
    assert course.check(RIGHT).score == 12
    assert "70001" not in seen_by_student(course.mark(ECHO))


def test_the_checks_visibility_is_for_tests_with_none_of_their_own(suite):
    tests = f"""{HEAD}
    class Doubling(unittest.TestCase):
        @visibility("visible")
        def test_open(self): self.assertEqual(double(3), 6)
        def test_plain(self): self.assertEqual(double(70001), 140002)
    """
    result = suite(tests, check="visibility: after_published").mark(ECHO)
    assert [test.visibility for test in result.checks[0].tests] == ["visible", "after_published"]
    assert "70001" not in seen_by_student(result)


@pytest.mark.parametrize(
    ("public", "hidden", "visibilities"),
    [
        ("test_lab.py", "test_lab.py::test_b", ["visible", "hidden"]),
        ("test_lab.py::test_a", "test_lab.py", ["visible"]),
    ],
)
def test_a_test_that_two_checks_share_follows_the_narrower(course, public, hidden, visibilities):
    tests = "import lab\ndef test_a(): assert lab.double(3)\ndef test_b(): assert lab.double(70001)"
    checks = f"""
        - {{id: a, marks: 1, suite: "{public}"}}
        - {{id: b, marks: 1, suite: "{hidden}", hidden: true}}
    """
    result = course(RIGHT, checks, files={"test_lab.py": tests}).mark(ECHO)
    assert [test.visibility for test in result.checks[0].tests] == visibilities
    assert "70001" not in seen_by_student(result)


def test_a_file_that_keeps_a_hidden_checks_test_gives_only_verdicts(course):
    tests = """
        import lab, pytest
        @pytest.mark.parametrize("x", [3, 70001], ids=["small", "large"])
        def test_it(x): assert lab.double(x) == 2 * x
    """
    checks = """
        - {id: a, marks: 1, suite: "test_lab.py::test_it[small]"}
        - {id: b, marks: 1, suite: "test_lab.py::test_it[large]", hidden: true}
    """
    made = course(RIGHT, checks, files={"test_lab.py": tests})
    assert "the hidden test_lab.py::test_it cannot be taken out" in made.plan.checks[0].warnings[0]
    assert made.mark(RIGHT).score == 2
    assert "70001" not in seen_by_student(made.mark(ECHO))


@pytest.mark.parametrize(("repairs", "score"), [("{cost: 1}", 3), ("false", 2)])
def test_a_repair_beside_a_hidden_suite_is_for_staff_alone(course, repairs, score):
    checks = """
        - {id: secret, marks: 2, suite: test_secret.py, hidden: true}
        - {id: open, marks: 2, examples: [double(1)]}
    """
    made = course(RIGHT, checks, f"repairs: {repairs}", {"test_secret.py": SECRET_SUITE})
    result = made.mark(ECHO_ON_IMPORT)
    assert result.score == score
    assert "70001" in to_json(result).decode()
    assert "70001" not in seen_by_student(result)
    # An error that a visible check meets too is the student's to read.
    assert "NameError" in seen_by_student(made.mark(f"{RIGHT}oops\n"))


def test_a_pause_that_only_a_hidden_input_meets_is_for_staff_alone(course):
    checks = "- {id: a, marks: 1, stdin: ['1'], hidden: true}"
    result = course("print(input())", checks).mark("print(input())\ninput()")
    assert (result.score, len(result.repairs), for_student(result).repairs) == (1, 1, ())


def test_a_hidden_test_still_names_the_limit_that_it_hit(suite):
    work = "def double(x):\n    print('x' * 20 * x)\n    return 2 * x"
    result = suite(MIXED, files=FILES, check="limits: {output_mb: 0.5}").mark(work)
    hidden = for_student(result).checks[0].tests[0]
    assert hidden.failure.summary.endswith("Your code went over the output limit.")


def test_a_comment_may_quote_a_visible_test_but_no_hidden_one(suite):
    tests = f"""{HEAD}
    class Doubling(unittest.TestCase):
        def test_open(self): self.assertEqual(double(1234), 2468)
        @visibility("hidden")
        def test_short(self): self.assertEqual(double(37), 74)
        @visibility("hidden")
        def test_text(self):
            word = "kumquat"
            self.assertEqual(double(word), word * 2)
    """
    checks = suite(tests).mark("def double(x):\n    return None").checks
    for comment in "Try double( 37 ).", "It fails on 'kumquat'.":
        assert quotes_hidden_case(comment, checks)
    for comment in "Try double(1234).", "You return None. Use a word such as `ab`.":
        assert not quotes_hidden_case(comment, checks)


SHARED_TABLE = f"""{HEAD}
    class Doubling(unittest.TestCase):
        def setUp(self):
            self.numbers = NUMBERS
        def test_open(self): self.assertEqual(double(self.numbers[0]), 6)
        @visibility("hidden")
        def test_kept(self): self.assertGreater(double(self.numbers[-1] + 0), 0)
"""


@pytest.mark.parametrize(
    "numbers", ["[3, 70123]", "[*map(int, pathlib.Path('numbers.txt').read_text().split())]"]
)
def test_visible_tests_that_share_a_table_with_hidden_ones_give_only_verdicts(suite, numbers):
    lab = suite(SHARED_TABLE.replace("NUMBERS", numbers), files={"numbers.txt": "3 70123"})
    assert "70123" not in seen_by_student(lab.mark(ECHO))
    assert "which holds a case of the hidden check" in lab.plan.checks[0].warnings[0]
    assert lab.mark("def double(x):\n    return 6 * (x == 3)").score == 6


def test_a_shared_table_with_no_hidden_case_leaves_visible_tests_open(suite):
    tests = SHARED_TABLE.replace("NUMBERS", "[3]").replace("+ 0", "+ 70123")
    lab = suite(tests)
    assert "ValueError: ([3], [])" in seen_by_student(lab.mark(ECHO))
    assert not lab.plan.checks[0].warnings


def test_provided_data_that_only_a_hidden_check_names_is_warned_of(course):
    checks = """
        - {id: open, marks: 1, examples: ['read("small.txt")']}
        - {id: again, marks: 1, hidden: true, examples: ['read("small.txt")']}
        - {id: kept, marks: 1, hidden: true, examples: ['read("large.txt")']}
    """
    model, files = "def read(name): return open(name).read()", {"small.txt": "a", "large.txt": "b"}
    lab = course(model, checks, "provide: [small.txt, large.txt]", files)
    (warning,) = (warning for check in lab.plan.checks for warning in check.warnings)
    assert "`kept` uses large.txt" in warning


@pytest.mark.parametrize("name", ["doubles.{}", "doubles_{}", "doubles().{}"])
def test_a_name_made_from_a_hidden_input_is_never_suggested(course, name):
    checks = "- {id: a, marks: 1, hidden: true, examples: [note(701), double(1)], partial: true}"
    note = f"def note(x):\n    globals()[{name!r}.format(x)] = note\n    return x\n"
    work = note + "def doubles(): ...\ndel doubles\n"
    result = course(note + RIGHT, checks).mark(work)
    assert "There is no function called `double`" in seen_by_student(result)
    assert "701" not in for_student(result).checks[0].message
