"""A course's own tests give the verdicts that plain pytest and unittest give."""

from decimal import Decimal
from textwrap import dedent

import pytest

from grader.core.errors import InputError
from grader.core.results.model import not_graded
from grader.reports.mistakes import Group

pytestmark = pytest.mark.slow

RIGHT = "def double(x):\n    return 2 * x\n"
WRONG = "def double(x):\n    return x + 2\n"
UNITTEST = """
    import unittest
    from lab import double

    class Double(unittest.TestCase):
        def test_1(self):
            self.assertEqual(double(1), 2)

        def test_2(self):
            self.assertEqual(double(2), 4)

        def test_3(self):
            self.assertEqual([double(3)], [6])
"""
PYTEST = """
    from lab import double

    def test_1():
        assert double(1) == 2

    def test_2():
        assert double(2) == 4

    def test_3():
        assert [double(3)] == [6]
"""
both = pytest.mark.parametrize("tests", [UNITTEST, PYTEST], ids=["unittest", "pytest"])


def failed(check):
    return [test.id.rpartition("::")[2] for test in check.tests if test.failure]


def on_one(statement):
    """Work that is right, but for what it does when it is given 1."""
    return f"import os, unittest\ndef double(x):\n  if x == 1:\n    {statement}\n  return 2 * x"


@both
def test_each_test_is_reported(suite, tests):
    lab = suite(tests)
    assert lab.plan.checks[0].suite.runner == ("pytest" if tests is PYTEST else "unittest")
    assert lab.check(RIGHT).score == 12
    check = lab.check(WRONG)
    assert (check.score, check.flags, failed(check)) == (4, (), ["test_1", "test_3"])
    failure = check.tests[2].failure
    assert failure.compared == ("[5]", "[6]")
    assert "double(3)" in failure.test_code
    assert [place.function for place in failure.places] == ["double"]
    assert check.group == lab.check("def double(n): return 2 + n").group
    title = Group(check.group, [not_graded("", "")], [check]).title
    assert "test_1 and 1 more: " in title and "3" in title.partition(": ")[2]
    assert check.group != lab.check("def double(n): return n * n").group
    failure = lab.check(on_one("return 1 / 0")).failure
    assert (failure.raised, [place.line for place in failure.places]) == (
        "ZeroDivisionError: division by zero",
        [4],
    )


@both
def test_an_accident_costs_one_test(suite, tests):
    lab = suite(tests, check="limits: {seconds: 0.5, output_mb: 0.1}")
    for statement, words in {
        "while True: pass": "CPU time",
        "os._exit(0)": "exit status 0",
        "os.abort()": "crashed",
        "raise SystemExit": "SystemExit",
        "raise KeyboardInterrupt": "",
        "raise unittest.SkipTest('later')": "skipped",
        "bytearray(10**10)": "memory",
        "print('x' * 200_000)": "printed more",
    }.items():
        check = lab.check(on_one(statement))
        assert (check.score, failed(check)) == (8, ["test_1"]), statement
        assert words in check.failure.summary


REWRAPS = "sys.stdout = io.TextIOWrapper(sys.stdout.{}, encoding='utf-8')"


@both
def test_work_may_wrap_its_output_again(suite, tests):
    lab = suite(tests)
    on_import = f"import io, sys\n{REWRAPS.format('buffer')}\n{RIGHT}"
    in_a_call = on_one(f"import io, sys; {REWRAPS.format('detach()')}")
    by_descriptor = on_one("import sys; os.isatty(sys.stdout.fileno())")
    reopened = f"import sys\nsys.stdout = open(sys.stdout.fileno(), 'w', buffering=1)\n{RIGHT}"
    for work in on_import, in_a_call, by_descriptor, reopened:
        assert lab.check(work).score == 12, work


def test_a_test_sees_what_is_printed_through_the_works_own_wrapper(suite):
    tests = """
        import runpy

        def test_it(capsys):
            runpy.run_path("lab.py")
            assert capsys.readouterr().out == "é\\n"
    """
    lab, start = suite(tests, "print('é')"), f"import io, sys\n{REWRAPS.format('buffer')}\n"
    assert [lab.check(f"{start}print('{text}')").score for text in "ée"] == [12, 0]


@pytest.mark.parametrize("check", ["suite: test_lab.py", "doctests: [greet]"])
def test_a_call_may_wrap_its_output_again_under_capfd_or_doctest(course, check):
    tests = """
        import lab

        def test_it(capfd):
            lab.greet()
            assert capfd.readouterr().out == "é"
    """
    model = "def greet():\n    '>>> greet()\\né'\n    print(end='é')"
    lab = course(model, f"- {{id: old, marks: 1, {check}}}", "", {"test_lab.py": tests})
    for part in "buffer", "detach()":
        start = f"import io, sys\ndef greet():\n    {REWRAPS.format(part)}\n"
        assert [lab.check(f"{start}    print(end='{text}')").score for text in "ée"] == [1, 0]


@pytest.mark.parametrize("check", ["suite: test_lab.py", "doctests: [greet]"])
def test_output_that_a_test_reads_has_no_descriptor_to_pass_it_by(course, check):
    tests = "import lab\ndef test_it(capsys): lab.greet(); assert capsys.readouterr().out == 'a\\n'"
    model = "def greet():\n    '>>> greet()\\na'\n    print('a')"
    lab = course(model, f"- {{id: old, marks: 1, {check}}}", "", {"test_lab.py": tests})
    work = """
        import io, os, sys
        def greet():
            try: os.write(sys.stdout.fileno(), b"a\\n")
            except io.UnsupportedOperation: print("a")
    """
    assert lab.check(dedent(work)).score == 1


def test_many_hangs_leave_the_last_test_its_turn(suite):
    tests = """
        import lab, pytest

        @pytest.mark.parametrize("x", range(6))
        def test_it(x):
            assert lab.double(x) == 2 * x
    """
    lab = suite(tests, check="limits: {seconds: 0.3}")
    assert lab.check("def double(x):\n    while x < 5: pass\n    return 2 * x").score == 2


def test_a_broken_set_up_costs_its_own_class(suite):
    tests = """
        import unittest, lab

        class First(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                lab.double(1)
            def test_a(self): pass
            def test_b(self): pass

        class Second(unittest.TestCase):
            def test_c(self):
                for x in 2, 3:
                    with self.subTest(x=x):
                        self.assertEqual(lab.double(x), 2 * x)
    """
    lab = suite(tests)
    for statement in "1 / 0", "os._exit(1)", "raise unittest.SkipTest":
        assert failed(lab.check(on_one(statement))) == ["test_a", "test_b"]
    assert "x=3" in lab.check(WRONG).failure.test_code
    skips = "import unittest\ndef double(x):\n    if x > 1: raise unittest.SkipTest"
    assert failed(lab.check(skips)) == ["test_c"]


def test_only_what_passes_on_the_reference_counts(suite):
    tests = f"""{PYTEST}
    import pytest

    def test_wrong():
        assert double(1) == 3

    @pytest.mark.skip
    def test_skipped(): pass

    @pytest.mark.xfail
    def test_lucky(): pass
    """
    lab = suite(tests)
    (planned,) = lab.plan.checks
    assert "3 of 6 tests" in planned.warnings[0]
    assert "test_wrong" in planned.warnings[0]
    assert (lab.check(RIGHT).score, lab.check(WRONG).score) == (12, 4)


ORDINARY = """
    import asyncio, random
    from pathlib import Path

    def greet():
        print("Hello,", input("Name? "))
    def roll():
        return random.randint(1, 6)
    def save(path, text):
        Path(path).write_text(text)
    def in_order(items):
        return sorted(items)
    async def later(x):
        await asyncio.sleep(0)
        return x
    def total(path):
        return sum(map(int, open(path)))
"""


def test_what_ordinary_tests_do(course):
    tests = """
        import json, unittest
        from pathlib import Path
        from unittest import mock
        import lab
        from support_code.numbers import SIX

        def test_greet(capsys, monkeypatch):
            monkeypatch.setattr("builtins.input", lambda prompt: "Ada")
            lab.greet()
            assert capsys.readouterr().out == "Hello, Ada\\n"

        @mock.patch("random.randint", return_value=9)
        def test_roll(randint):
            assert lab.roll() == 9

        def test_save(tmp_path):
            lab.save(tmp_path / "a", "text")
            assert (tmp_path / "a").read_text() == "text"

        def test_unchanged(submission, items):
            assert "in_order" in submission and submission.in_order(items) == [1, 2]
            assert items == [2, 1]

        async def test_later():
            assert await lab.later(1) == 1

        class Later(unittest.IsolatedAsyncioTestCase):
            async def test_awaited(self):
                with self.subTest():
                    self.assertEqual(await lab.later(2), 2)

        def test_data():
            files = sorted((Path(__file__).parent / "data").glob("*.txt"))
            assert [lab.total(file) for file in files] == [SIX]
            assert Path("top.json").exists()
    """
    files = {
        "tests/test_lab.py": tests,
        "tests/conftest.py": "import pytest\n@pytest.fixture\ndef items(): return [2, 1]",
        "tests/data/a.txt": "1\n5\n",
        "support_code/__init__.py": "",
        "support_code/numbers.py": "SIX = 6",
        "top.json": "{}",
        "marks.csv": "not for students",
    }
    lab = course(ORDINARY, "- {id: all, marks: 7, partial: true, suite: tests}", files=files)
    assert lab.plan.checks[0].warnings == ()
    assert "marks.csv" not in lab.plan.checks[0].suite.files
    assert lab.check(ORDINARY).score == 7
    for right, wrong, tests in [
        ("Hello,", "Hi,", ["test_greet"]),
        ("random.randint(1, 6)", "4", ["test_roll"]),
        ("write_text(text)", "touch()", ["test_save"]),
        ("sorted(items)", "items.sort() or items", ["test_unchanged"]),
        ("return x", "return -x", ["test_later", "test_awaited"]),
        ("sum(", "max(", ["test_data"]),
    ]:
        assert failed(lab.check(ORDINARY.replace(right, wrong))) == tests


def test_the_courses_settings_and_plugins(suite):
    tests = """
        import lab, shared

        def test_it(worker_id):  # A fixture of pytest-xdist's.
            assert lab.double(shared.X) == 6
    """
    settings = "[pytest]\npythonpath = lib\naddopts = --cov=lab\n"
    lab = suite(tests, files={"pytest.ini": settings, "lib/shared.py": "X = 3"})
    assert {"xdist", "pytest_cov"} <= set(lab.plan.checks[0].suite.libraries)
    assert (lab.check(RIGHT).score, lab.check(WRONG).score) == (12, 0)


SCRIPT = "print(2 * int(input('Number? ')))\n"


def test_tests_that_import_the_file_to_run_it(suite):
    tests = """
        import importlib, sys, unittest
        from unittest.mock import patch

        def run(typed):
            with patch("builtins.input", side_effect=[typed]):
                if "lab" in sys.modules:
                    return importlib.reload(sys.modules["lab"])
                return importlib.import_module("lab")

        class Script(unittest.TestCase):
            def test_1(self):
                run("4")
                self.assertEqual(sys.stdout.getvalue(), "8\\n")
            def test_2(self):
                with open(run("5").__file__) as file:
                    self.assertIn("input", file.read())
            def test_3(self):
                self.assertRaises(ValueError, run, "five")
    """
    lab = suite(tests, SCRIPT)
    result = lab.mark("n = int(input())\nprint(n + n)")
    assert (result.score, result.repairs, result.flags) == (12, (), ())
    result = lab.mark(SCRIPT + "print(undefined)")
    assert (failed(result.checks[0]), result.repairs) == (["test_1", "test_2"], ())
    assert lab.check(SCRIPT + "def broken(:\n    pass").score == 12


@both
def test_top_level_code_is_passed_over_only_if_importing_fails(suite, tests):
    lab = suite(tests, check="limits: {seconds: 0.5}")
    assert lab.mark(RIGHT + "print(double(2))").repairs == ()
    for stray in "input()", "1 / 0", "exit()", "while True: pass", "def other(:\n    pass":
        result = lab.mark({"Lab (1).py": f"{stray}\n{RIGHT}"})
        assert (result.score, len(result.repairs)) == (12, 2), stray
    check = lab.check(f"input()\n{on_one('1 / 0')}")
    assert (check.score, check.place.line) == (8, 5)
    assert suite(tests, top="repairs: false").check(f"input()\n{RIGHT}").score == 0


def test_tests_that_start_python(suite):
    tests = """
        import subprocess, sys
        from subprocess import PIPE

        def test_run(tmp_path):
            command = [sys.executable, "lab.py", tmp_path / "out"]
            done = subprocess.run(command, input="4\\n", text=True, stdout=PIPE, timeout=3)
            assert (done.stdout, done.returncode) == ("8\\n", 3)
            assert (tmp_path / "out").read_text() == "done"

        def test_talk():
            with subprocess.Popen("python3 -u -m lab x".split(), stdin=PIPE, stdout=PIPE) as lab:
                for number in 1, 2:
                    lab.stdin.write(b"%d\\n" % number)
                    lab.stdin.flush()
                    assert int(lab.stdout.readline()) == 2 * number
    """
    program = """
        import sys
        for line in sys.stdin:
            print(2 * int(line))
        open(sys.argv[1], "w").write("done")
        sys.exit(3)
    """
    lab = suite(tests, program)
    assert lab.check(program).score == 12
    assert failed(lab.check(program.replace("exit(3)", "exit()"))) == ["test_run"]
    assert failed(lab.check(program.replace("done", "gone"))) == ["test_run"]
    hangs = program.replace("print(", "while line == '4\\n': pass\n            print(")
    assert "TimeoutExpired" in lab.check(hangs).failure.raised


def test_the_files_that_a_tests_processes_need_are_found(course):
    tests = """
        import multiprocessing, subprocess, sys
        def test_shell():
            assert subprocess.check_output("python3 lab.py < in/1 | sort", shell=True) == b"12\\n"
        def test_no_environment():
            done = subprocess.run([sys.executable, "lab.py"], input=b"1", env={}, stdout=-1)
            assert done.stdout == b"6\\n"
        def work(_): return open("forked.txt").read()
        def test_pool():
            with multiprocessing.get_context("fork").Pool(1) as pool:
                assert pool.map(work, [0]) == ["yes"] and "print" in open("lab.py").read()
    """
    program = "print(int(input()) * int(open(open('name.txt').read()).read()))"
    files = {"in/1": "2", "name.txt": "rate.txt", "rate.txt": "6", "forked.txt": "yes"}
    given = files | {"test_lab.py": tests, "notes.txt": "private"}
    lab = course(program, "- {id: a, marks: 3, suite: test_lab.py, partial: true}", files=given)
    assert set(lab.plan.checks[0].suite.files) - {"in/"} == {*files, "test_lab.py"}
    assert [lab.mark(work).score for work in (program, "print(6)")] == [3, 2]


def test_rules_and_hints(suite):
    lab = suite(UNITTEST, check="forbid: [loops], hint: Multiply.")
    check = lab.check("def double(x):\n    for _ in 'a':\n        return 2 * x")
    assert (check.score, check.failure.cause) == (0, "rule")
    assert lab.check(WRONG).hint == "Multiply."


WEIGHTED = """
    import unittest
    from gradescope_utils.autograder_utils.decorators import *
    from gradescope_utils.autograder_utils.files import check_submitted_files
    from lab import double

    class Weighted(unittest.TestCase):
        @weight(1)
        def test_easy(self):
            self.assertEqual((double(2), check_submitted_files(["lab.py"])), (4, []))

        @weight(3)
        def test_hard(self):
            self.assertEqual(double(3), 6)

        @partial_credit(2)
        def test_some(self, set_score=None):
            set_score(sum(double(x) == 2 * x for x in range(4)) / 2)

        def test_unweighted(self):
            self.assertEqual(double(0), 0)

        @leaderboard("speed")
        def test_board(self, set_leaderboard_value=None):
            set_leaderboard_value(1)
"""


@pytest.mark.parametrize("files", [{}, {"conftest.py": ""}], ids=["unittest", "pytest"])
def test_weights_and_partial_credit(suite, files):
    lab = suite(WEIGHTED, files=files)
    assert lab.check(RIGHT).score == 12
    check = lab.check(WRONG)
    assert [test.score for test in check.tests] == [1, 0, Decimal("0.5"), 0]
    assert check.score == 3


def test_a_score_may_be_any_real_number(suite):
    tests = """
        import unittest, lab
        from gradescope_utils.autograder_utils.decorators import partial_credit
        class Scored(unittest.TestCase):
            @partial_credit(2)
            def test(self, set_score=None): set_score(lab.score() or 0)
    """
    lab = suite(tests, "def score(): return 2")
    for score, marks in {
        "fractions.Fraction(1, 2)": 3,
        "decimal.Decimal('1.5')": 9,
        "numpy.float32(0.5)": 3,
        "numpy.int64(0)": 0,
        "-1": 0,
        "1e300": 12,
        "float('nan')": 0,
        "'2'": 0,
    }.items():
        work = f"import decimal, fractions, numpy\ndef score(): return {score}"
        assert lab.mark(work).score == marks, score


DOCUMENTED = '''
    import math

    def double(x):
        """Multiplies by two, which is a secret.

        >>> double(math.floor(3.5))
        6
        >>> double(None)
        Traceback (most recent call last):
        TypeError: no number
        """
        if x is None:
            raise TypeError("no number")
        return 2 * x

    class Box:
        def get(self):
            """
            >>> for _ in "a":
            ...     print(Box().get())  # doctest: +ELLIPSIS
            [0, ...]
            """
            return [0, 1]
'''


def test_doctests_are_the_references(course):
    lab = course(DOCUMENTED, "- {id: docs, marks: 2, partial: true, doctests: [double, Box]}")
    assert "secret" not in str(lab.plan.checks[0].suite)
    assert lab.check(DOCUMENTED.replace("import math", "")).score == 2
    check = lab.check(DOCUMENTED.replace("6", "5").replace("2 * x", "x + 2"))
    failure = check.failure
    assert (check.score, failure.expected, failure.returned) == (1, "6", "5")
    assert failed(lab.check(DOCUMENTED.replace('("no number")', '("no")'))) == ["double"]
    assert failed(lab.check(DOCUMENTED.replace("return [0, 1]", "exit()"))) == ["get"]
    assert lab.check(f"input()\n{RIGHT}").cases == 2
    with pytest.raises(InputError, match="no docstring"):
        course(DOCUMENTED, "- {id: docs, marks: 1, doctests: [triple]}")


@pytest.mark.parametrize("check", ["doctests: facts", "suite: examples.txt"])
def test_a_numpy_scalar_in_a_doctest_is_the_plain_value(course, check):
    example = ">>> facts(3)\n[True, 1.5, 3, 'a', 3j]\n"
    reference = f'def facts(x):\n    """\n{example}"""\n    return [x > 1, x / 2, x, "a", x * 1j]'
    files = {"examples.txt": f">>> from lab import facts\n{example}"}
    lab = course(reference, f"- {{id: docs, marks: 1, {check}}}", files=files)
    work = """
        import numpy as np
        def facts(x):
            x = np.int64(x)
            return [x > 1, x / 2, x, np.str_("a"), x * 1j]
    """
    assert (lab.mark(work).score, lab.mark(work.replace(">", "<")).score) == (1, 0)


def test_a_doctest_file(course):
    files = {"examples.txt": ">>> from lab import double\n>>> double(3)\n6\n"}
    lab = course(RIGHT, "- {id: docs, marks: 1, suite: examples.txt}", files=files)
    assert lab.check(RIGHT).score == 1
    assert (lab.check(WRONG).failure.expected, lab.check(WRONG).failure.returned) == ("6", "5")


@pytest.mark.parametrize(
    ("named", "tests", "words"),
    [
        ("test_lab.py::test_4", PYTEST, "there is no test in"),
        ("test_lab.py", "import lab", "there is no test in"),
        ("test_lab.py", "import absent", "No module named 'absent'"),
        ("test_lab.py", "def test(:", "SyntaxError"),
        ("test_lab.py", "import lab\ndef test(): assert 0", "passes none"),
        ("test_lab.py", "def test(): pass", "never import lab.py"),
        ("test_lab.py", "import lab, model\ndef test(): pass", "which is the reference"),
        ("test_lab.py", "import lab\ndef test(reference): pass", "no fixture `reference`"),
        ("../staff/test_lab.py", PYTEST, "outside the scheme's folder"),
        ("absent", PYTEST, "there is no file"),
    ],
)
def test_a_suite_that_cannot_work_is_refused(course, named, tests, words):
    with pytest.raises(InputError, match=words):
        course(RIGHT, f"- {{id: old, marks: 1, suite: '{named}'}}", files={"test_lab.py": tests})


@pytest.mark.parametrize(
    "loads",
    [
        "double = runpy.run_path('lab.py')['double']",
        "spec = util.spec_from_file_location('x', 'lab.py'); x = util.module_from_spec(spec); "
        "spec.loader.exec_module(x); double = x.double",
    ],
)
def test_tests_that_load_the_file_by_its_path(suite, loads):
    tests = f"import runpy\nfrom importlib import util\n{loads}\ndef test(): assert double(1) == 2"
    lab = suite(tests)
    assert lab.check(RIGHT).score == 12
    assert lab.check(on_one("1 / 0")).place.line == 4


def test_the_work_neither_adds_tests_nor_renames_them(suite):
    tests = """
        import pytest
        from lab import *

        @pytest.mark.parametrize("function", [double])
        def test_it(function):
            assert function(3) == 6
    """
    lab = suite(tests, f"{RIGHT}def test_of_the_references(): pass")
    own = "".join(f"def test_{n}(): exit()\n" for n in range(5))
    result = lab.mark(f"{own}double = lambda x: 2 * x")
    assert (result.score, result.checks[0].cases) == (12, 1)
    assert lab.check("double = lambda x: x").score == 0


def test_classes_that_need_the_files_order_get_it(suite):
    counts = "seen = []\ndef add():\n    seen.append(1)\n    return len(seen)"
    tests = """
        import unittest, lab
        class Start(unittest.TestCase):
            def test(self): self.assertEqual(lab.add(), 1)
        class GoOn(unittest.TestCase):
            def test(self): self.assertEqual(lab.add(), 2)
    """
    lab = suite(tests, counts)
    assert (lab.mark(counts).score, lab.mark("def add(): return 1").score) == (12, 6)


@pytest.mark.parametrize("files", [{}, {"conftest.py": ""}], ids=["unittest", "pytest"])
def test_a_tear_down_that_fails_costs_the_test_before_it(suite, files):
    tests = """
        import unittest, lab
        class First(unittest.TestCase):
            def test_a(self): lab.double(2)
            def test_b(self): assert lab.double(2) == 4
            @classmethod
            def tearDownClass(cls): lab.double(1)
        class Second(unittest.TestCase):
            def test_c(self): lab.double(2)
            def test_d(self): lab.double(2)
        def tearDownModule(): lab.double(3)
    """
    lab = suite(tests, files=files)
    for statement in "1 / 0", "os._exit(1)":
        assert failed(lab.check(on_one(statement))) == ["test_b"]
        assert failed(lab.check(on_one(statement).replace("== 1", "== 3"))) == ["test_d"]


@pytest.mark.parametrize("files", [{}, {"conftest.py": ""}], ids=["unittest", "pytest"])
def test_an_assertion_in_a_thread_counts(suite, files):
    tests = """
        import threading, unittest, lab
        class Threaded(unittest.TestCase):
            def test(self):
                thread = threading.Thread(target=lambda: self.assertEqual(lab.double(3), 6))
                thread.start()
                thread.join()
    """
    lab = suite(tests, files=files)
    assert (lab.check(RIGHT).score, lab.check(WRONG).failure.compared) == (12, ("5", "6"))


@pytest.mark.parametrize("runner", ["", "import pytest"])
def test_a_tear_down_counts_after_a_test_that_does_not(suite, runner):
    tests = f"""
        import lab, unittest
        {runner}
        class Tests(unittest.TestCase):
            @classmethod
            def tearDownClass(cls): assert lab.double(3) == 6
            def test_a(self): self.assertEqual(lab.double(2), 4)
            @unittest.skip("next week")
            def test_b(self): pass
    """
    lab = suite(tests)
    assert lab.mark("def double(x): return x + x").score == 12
    assert lab.mark("def double(x): return x * x").score == 0


def test_a_limit_leaves_twice_the_references_time(suite):
    tests = """
        import lab, time, unittest
        class Tests(unittest.TestCase):
            def test_slow(self):
                end = time.process_time() + 0.55
                while time.process_time() < end: pass
                self.assertEqual(lab.double(2), 4)
    """
    (check,) = suite(tests, check="limits: {seconds: 1}").plan.checks
    assert check.limits.seconds >= 2 * check.suite.tests[0].seconds > 1
    assert "over half of its 1 s" in check.warnings[0]


def test_blind_tests_are_named_and_sound_ones_are_not(suite):
    tests = """
        import lab
        def test_double(): assert lab.double(3) == 6
        def test_zero(): assert not lab.double(0)
        def test_name(): assert lab.double
        def test_prints(): print("ok" if lab.double(1) else "FAILED")
    """
    (warning,) = suite(tests).plan.checks[0].warnings
    assert "earns 25% of `old`, from test_lab.py::test_prints. " in warning
    assert not suite(tests, check="allow_hollow: true").plan.checks[0].warnings


@pytest.mark.parametrize("files", [{}, {"conftest.py": ""}], ids=["unittest", "pytest"])
def test_assert_true_shows_what_it_compared_without_asking_again(suite, files):
    tests = """
        import unittest, lab
        class Truth(unittest.TestCase):
            def test(self):
                numbers = iter([2, 3, 4])
                self.assertFalse(lab.double(next(numbers)) != 4)
                self.assertTrue(
                    lab.double(next(numbers)) == 6
                )
                self.assertTrue(next(numbers) in [4])
    """
    lab = suite(tests, files=files)
    assert (lab.check(RIGHT).score, lab.check(WRONG).failure.compared) == (12, ("5", "6"))
