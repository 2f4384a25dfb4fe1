"""Marks for students' own tests: what exposes a bug, what is set aside, and what they are told."""

import json
import shutil
from decimal import Decimal
from textwrap import dedent

import pytest

from grader.core.errors import InputError
from grader.core.results.storage import to_json
from helpers import ROOT, Course, write_scheme

pytestmark = pytest.mark.slow

MODEL = '''
def mean(numbers):
    """SECRET docstring."""
    return sum(numbers) / len(numbers)  # SECRET comment


def countdown(n):
    steps = []
    while n > 0:
        steps.append(n)
        n -= 1
    return steps
'''
BUGS = {
    "floor.py": "import math\n"
    + MODEL.replace("sum(numbers) / len(numbers)", "math.floor(sum(numbers) / len(numbers))"),
    "crash.py": MODEL.replace("len(numbers)", "(len(numbers) + 0 * numbers[1])"),
    "hang.py": MODEL.replace("n > 0", "n != 0").replace(
        "steps.append(n)", "steps += [n] * (n > 0)"
    ),
}
CHECK = """
- id: tests
  marks: 6
  limits: {seconds: 1}
  student_tests: test_lab.py
  bugs: [floor.py, {file: crash.py, marks: 4, hint: Try a short list.}, hang.py]
"""
FLOOR = "def test_half(): assert mean([1, 2]) == 1.5\n"
ALL = FLOOR + "def test_one(): assert mean([4]) == 4\ndef test_neg(): assert countdown(-1) == []\n"


@pytest.fixture(scope="module")
def lab(tmp_path_factory, sandbox):
    return Course(write_scheme(tmp_path_factory.mktemp("staff"), MODEL, CHECK, files=BUGS), sandbox)


def marked(course, tests, own=MODEL, **others):
    header = "import pytest, lab\nfrom lab import mean, countdown\n"
    return course.check({"lab.py": own, "test_lab.py": header + dedent(tests), **others})


def said(check):
    return "\n".join(finding.message for finding in check.findings)


def test_tests_that_expose_a_wrong_answer_a_crash_and_a_hang_earn_it_all(lab):
    check = marked(lab, ALL)
    assert (check.status, check.score) == ("passed", 6)
    assert check.message.startswith("Your tests expose 3 of 3 bugs.")


def test_a_bug_that_gets_through_is_told_by_its_hint_or_its_function(lab):
    check = marked(lab, FLOOR)
    assert check.score == 1
    assert "A bug got through. Try a short list.\nA bug in `countdown` got through." in said(check)
    assert "No passing test reaches lines 7 to 11." in said(check)


def test_unittest_classes_fixtures_and_mocks_work(lab):
    tests = """
        import unittest
        from unittest import mock
        class Means(unittest.TestCase):
            def same(self, numbers, wanted): self.assertEqual(mean(numbers), wanted)
            def test_each(self):
                for numbers, wanted in ([1, 2], 1.5), ([4], 4):
                    with self.subTest(numbers): self.same(numbers, wanted)
        unittest.main()
        def test_spied(below_zero, capsys, tmp_path):
            with mock.patch("lab.countdown", autospec=True, side_effect=countdown) as spy:
                assert lab.countdown(below_zero) == []
            spy.assert_called_once_with(n=-1)
    """
    conftest = "import pytest\n@pytest.fixture\ndef below_zero(): return -1\n"
    check = marked(lab, tests, **{"conftest.py": conftest})
    assert (check.score, "set aside" in said(check)) == (6, False)


def test_a_property_test_counts(lab):
    tests = """
        from hypothesis import given, settings, strategies
        @settings(max_examples=10)
        @given(strategies.integers(0, 9))
        def test_between(n): assert mean([n, n + 1]) == n + 0.5
    """
    assert marked(lab, tests).score == 1


def test_unsound_tests_are_set_aside_and_the_others_still_count(lab):
    tests = """
        import os, random
        from lab import own_helper
        @pytest.mark.parametrize("wanted", [3, 4])
        def test_wrong(wanted): assert mean([2, 4]) == wanted
        def test_dice(): assert random.random() > 0.5
        def test_exit(): os._exit(0)
        def test_helper(): assert own_helper()
        def test_idle(): mean([4]); assert True
    """
    check = marked(lab, dedent(tests) + FLOOR, MODEL + "def own_helper(): return 1\n")
    assert check.score == 1
    assert {(f.place.line, f.message) for f in check.findings if "aside" in f.message} == {
        (7, "`test_wrong[4]` fails on the model answer, so it was set aside."),
        (8, "`test_dice` does not give the same result on every run, so it was set aside."),
        (9, "`test_exit` ran out of time or memory, or ended the run, so it was set aside."),
        (
            10,
            "`test_helper` fails on the model answer, though it passes on your code, "
            "so it was set aside.",
        ),
        (11, "`test_idle` asserts nothing, so it was set aside."),
    }


BITS = """
    import dis, gc, hashlib, inspect, marshal, os, subprocess, sys, traceback
    def raised():
        try: mean(None)
        except TypeError as error: return error.__traceback__.tb_next
    @pytest.mark.parametrize("bit", range(40))
    def test_bit(bit):
        assert hashlib.sha256(repr({}).encode()).digest()[bit % 32] >> bit // 32 & 1
"""
EARN_NOTHING = {
    "no assertion": "def test_calls(): mean([4]); countdown(-1)",
    "always fails": "def test_never(): assert mean([4]) is None",
    "pasted copy": MODEL + ALL,
    "source": BITS.format("[open(lab.__file__).read(), inspect.getsource(lab), mean.__doc__]"),
    "code": BITS.format(
        "[(marshal.dumps(f.__code__, 2), hash(f.__code__)) for f in (mean, countdown)]"
    ),
    "names": BITS.format("[list(vars(lab)), sorted(os.listdir()), sorted(os.environ), sys.argv]"),
    "frames": BITS.format(
        "[raised().tb_lineno, raised().tb_lasti, raised().tb_frame.f_code.co_code]"
    ),
    "addresses": BITS.format("[id(mean), id(countdown)]"),
    "references": BITS.format("[sys.getrefcount(name) for name in ('floor', 'append')]"),
    "gc": BITS.format("[c.co_code for c in gc.get_referents(mean) if inspect.iscode(c)]"),
    "a process": BITS.format("subprocess.run(['cat', 'lab.py'], capture_output=True).stdout"),
}


@pytest.mark.parametrize("trick", EARN_NOTHING)
def test_tests_that_do_not_test_behaviour_earn_nothing(lab, trick):
    check = marked(lab, EARN_NOTHING[trick])
    assert check.score == 0
    if trick in ("source", "code", "names", "frames"):  # About half of them were sound.
        assert 5 < said(check).count("set aside") < 35


def test_the_same_trick_on_an_answer_does_expose_a_bug(lab):
    assert marked(lab, BITS.format("mean([1, 2])")).score == 1


def test_nothing_that_a_test_computes_beside_the_reference_is_kept(lab):
    tests = """
        ANSWER = str(mean([31337, 31337]))
        @pytest.mark.parametrize("case", [ANSWER])
        def test_named(case): print(ANSWER); raise ValueError(ANSWER)
        def test_skipped(): pytest.skip(ANSWER)
        globals()["test_" + ANSWER] = lambda: pytest.fail(ANSWER)
    """
    check = marked(lab, tests, "def mean(numbers): return 0\ndef countdown(n): pass\n")
    assert said(check).count("set aside") == 3
    assert b"31337" not in to_json(check) and b"SECRET" not in to_json(check)


@pytest.mark.parametrize(
    "names", [("", "test_lab.py"), ("lab1/lab.py", "lab1/tests/test_lab (1).py")], ids=str
)
def test_tests_count_without_their_code_or_under_another_name(lab, names):
    tests = f"# é\r\nfrom lab import *\r\n{ALL}".encode("cp1252")
    files = {name: data for name, data in zip(names, (MODEL, tests), strict=True) if name}
    assert lab.check(files).score == 6


HALF = "def test_half(pair): assert mean(pair) == 1.5"
PAIR = "import pytest\n@pytest.fixture\ndef pair(): return [1, 2]"
LAYOUTS = {
    "src and tests": {
        "src/lab.py": MODEL,
        "conftest.py": PAIR,
        "tests/__init__.py": "",
        "tests/util.py": "",
        "tests/test_lab.py": f"from . import util\nfrom src.lab import mean\n{HALF}",
    },
    "renamed code": {"lab2.py": MODEL, "test_lab.py": f"from lab2 import *\n{PAIR}\n{HALF}"},
    "no code": {"util.py": PAIR, "test_lab.py": f"from util import *\nfrom lab import *\n{HALF}"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tests_reach_the_versions_however_they_import_the_students_code(lab, layout):
    check = lab.check(LAYOUTS[layout])
    assert check.score == 1
    assert layout == "no code" or "reach 12%" in check.message


def test_doctest_and_the_students_own_cases_do_no_harm(lab):
    tests = """
        import doctest, sys
        from lab import CASES
        @pytest.mark.parametrize("case", CASES)
        def test_own(case): assert case
        def test_examples():
            '''
            >>> mean([1, 2])
            1.5
            '''
            assert not doctest.testmod(sys.modules[__name__]).failed
    """
    assert marked(lab, tests, MODEL + "CASES = [1]").score == 1


def test_a_file_that_calls_its_own_tests_loses_only_the_wrong_one(lab):
    tests = """
        import sys
        def test_wrong(): assert mean([1]) == 2
        def run_all(): test_wrong()
        test_wrong()
        run_all()
        sys.exit(pytest.main())
    """
    check = marked(lab, FLOOR + dedent(tests))
    assert (check.score, said(check).count("set aside")) == (1, 1)


def test_many_cases_that_end_the_run_leave_a_sound_test_its_turn(lab):
    tests = """
        import os
        @pytest.mark.parametrize("n", range(9))
        def test_always(n): assert os._exit(n)
        @pytest.mark.parametrize("n", range(9))
        def test_on_the_bug(n): assert mean([1, 2]) == 1 and os._exit(n)
    """
    check = marked(lab, dedent(tests) + FLOOR)
    assert check.score == 1 and "reach 12%" in check.message


def test_missing_and_broken_tests_are_explained(lab):
    assert "There is no test_lab.py" in lab.check(MODEL).message
    broken = marked(lab, "def test(:").findings[0]
    assert broken.place.line == 3 and "syntax error" in broken.message
    assert "cannot be loaded with your code" in marked(lab, FLOOR, MODEL + "input()").message
    assert "cannot be loaded with the model answer" in said(marked(lab, "import nowhere"))


def test_tests_alone_may_be_asked_for_and_linted(course):
    checks = CHECK + "- {id: style, marks: 1, style: ruff, cost: 0}"
    work = {"test_lab.py": f"from lab import mean\n{FLOOR}"}
    alone = course(MODEL, checks, "hand_in: [test_lab.py]", BUGS).mark(work)
    assert ([check.score for check in alone.checks], alone.flags) == ([1, 1], ())
    with_code = course(MODEL, checks, "hand_in: [lab.py, test_lab.py]", BUGS).mark(work)
    assert [check.score for check in with_code.checks] == [1, 0]


def test_coverage_counts_branches_that_passing_tests_take_whatever_the_student_says(course):
    lab = course(MODEL, "- {id: tests, marks: 2, student_tests: test_lab.py, coverage: {marks: 2}}")
    own = "def mean(n):\n    if n:  # pragma: no branch\n        n = 1\n    return n\n"
    own += "def countdown(n):  # pragma: no cover\n    return []\n"
    tests = "def test_a(): assert mean(1)\ndef test_b(): countdown(0)\ndef test_c(): assert mean(0)"
    check = marked(lab, tests, own, **{".coveragerc": "[run]\nomit = lab.py\n"})
    assert check.score == Decimal("1.33")  # Three of four lines, and one of two branches.
    assert "from here straight on to line 4.\nNo passing test reaches this line." in said(check)


GENERATED = """
- {id: code, marks: 1, examples: ["mean([1, 2])", "mean([4])", "countdown(2)", "countdown(0)"]}
- {id: tests, marks: 4, student_tests: test_lab.py, bugs: 4}
"""
AS_THE_EXAMPLES = """
from lab import *
def test(): assert (mean([1, 2]), mean([4]), countdown(2), countdown(0)) == (1.5, 4, [2, 1], [])
"""


def test_generated_bugs_differ_are_frozen_and_can_all_be_exposed(course, tmp_path):
    first = course(MODEL, GENERATED)
    assert len({bug.data for bug in first.plan.checks[1].bugs}) == 4
    assert first.mark({"test_lab.py": AS_THE_EXAMPLES}).checks[1].score == 4
    path = tmp_path / "staff/scheme.bugs.json"
    stored = json.loads(path.read_bytes())
    stored["checks"]["tests"]["bugs"].reverse()
    path.write_text(json.dumps(stored))
    assert course(MODEL, GENERATED).plan.checks[1].bugs == first.plan.checks[1].bugs[::-1]


def test_stored_bugs_of_format_1_are_used(tmp_path, sandbox):
    scheme = write_scheme(tmp_path, MODEL, GENERATED)
    sample = ROOT / "tests/samples/bugs-1.json"
    shutil.copy(sample, tmp_path / "scheme.bugs.json")
    changes = [bug["change"] for bug in json.loads(sample.read_bytes())["checks"]["tests"]["bugs"]]
    assert [bug.name for bug in Course(scheme, sandbox).plan.checks[1].bugs] == changes


def test_type_hints_prove_bugs_where_no_other_check_does(course):
    model = "def clamp(n: int) -> int:\n    return 0 if n < 0 else n + 1\n"
    lab = course(model, "- {id: tests, marks: 1, student_tests: test_lab.py, bugs: 2}")
    assert all(bug.proof.startswith("clamp(") for bug in lab.plan.checks[0].bugs)


@pytest.mark.parametrize(
    ("keys", "bug", "message"),
    [
        ("bugs: 3", "", "only 0 bugs could be made and proved wrong"),
        ("title: None", "", "there are no bugs"),
        ("bugs: [bug.py]", MODEL, "the same as the reference"),
        ("bugs: [bug.py]", MODEL + "1 / 0", "bug.py fails when it is imported"),
        ("bugs: [{file: bug.py, marks: 1}]", "", "own marks come to 1, of 2"),
        ("bugs: [nowhere.py]", "", "there is no file"),
    ],
)
def test_bugs_that_would_give_wrong_marks_are_refused(course, keys, bug, message):
    check = f"- {{id: tests, marks: 2, student_tests: test_lab.py, {keys}}}"
    with pytest.raises(InputError, match=message):
        course(MODEL, check, files={"bug.py": bug})
