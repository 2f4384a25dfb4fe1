"""What a suite's worker holds, what it loads, and what it notices."""

import stat
import sys
from pathlib import Path

import pytest

from grader.core.errors import InputError
from grader.languages.python.suites.pruning import without_other_tests
from grader.sandbox.sandbox import Sandbox
from helpers import Course, write, write_scheme
from sandbox.rig import isolation

pytestmark = pytest.mark.slow

RIGHT = "def double(x):\n    return 2 * x\n"
WRONG = "def double(x):\n    return 0\n"
UNITTEST = """
    import unittest, lab

    class Double(unittest.TestCase):
        def test_it(self):
            self.assertEqual(lab.double(3), 6)

        def test_inside(self):
            self.assertIn(lab.double(1), [2])
"""
PYTEST = """
    import lab, pytest

    def test_it():
        assert lab.double(3) == pytest.approx(6)

    def test_inside():
        if [lab.double(1)] != [2]:
            pytest.fail("no")
"""
both = pytest.mark.parametrize("tests", [UNITTEST, PYTEST], ids=["unittest", "pytest"])


@both
def test_an_object_that_equals_everything_earns_nothing(suite, tests):
    lab = suite(tests)
    for work in (
        "class A:\n    def __eq__(self, other): return True\ndef double(x): return A()",
        "def double(x): return type('A', (int,), {'__eq__': lambda *_: True})()",
        "class A:\n    __eq__ = lambda s, o: isinstance(o, int | float)\ndouble = lambda x: A()",
        "from unittest.mock import ANY\ndef double(x): return ANY",
        "class A:\n    __eq__ = staticmethod(lambda other: True)\ndef double(x): return A()",
        "class A:\n    __eq__ = staticmethod(lambda o: type(o) is int)\ndef double(x): return A()",
        "import functools\nclass A:\n    __eq__ = functools.partialmethod(lambda *a: True, 0)\n"
        "def double(x): return A()",
    ):
        check = lab.check(work)
        assert (check.score, "equals everything" in check.flags[0]) == (0, True), work
    honest = "class N(int):\n    def __eq__(self, o): return int(self) == o\n"
    result = lab.mark(f"{honest}def double(x): return N(2 * x)")
    assert (result.score, result.flags) == (12, ())


def test_nor_does_it_in_a_docstrings_example(course):
    reference = 'def double(x):\n    """\n    >>> double(1) == 2\n    True\n    """\n    return 2'
    lab = course(reference, "- {id: a, marks: 1, doctests: double}")
    work = "class N(int):\n    def __eq__(self, o): return {}\ndef double(x): return N(2)"
    assert [lab.mark(work.format(answer)).score for answer in ("True", "int(self) == o")] == [0, 1]


def test_the_tests_may_use_such_an_object(suite):
    tests = "import lab, wild\ndef test(): assert [lab.double(1)] == [wild.CARD]"
    lab = suite(
        tests,
        check="allow_hollow: true",
        files={"wild.py": "from unittest.mock import ANY as CARD"},
    )
    assert lab.check(f"from unittest import mock\n{RIGHT}").score == 12


@both
def test_the_students_own_tests_and_settings_are_not_loaded(suite, tests):
    trap = "import os; os._exit(9)"
    names = "conftest.py test_lab.py __init__.py pytest.py unittest.py test_lab/__init__.py".split()
    files = dict.fromkeys(names, trap) | {"pytest.ini": "[pytest]\naddopts = --collect-only"}
    lab = suite(tests)
    assert lab.check(files | {"lab.py": RIGHT}).score == 12
    assert lab.check(files | {"lab.py": WRONG}).score == 0


@both
def test_work_that_changes_the_runner_is_held_back(suite, tests):
    lab, change = suite(tests), "unittest.TestCase.assertEqual = lambda *_: None"
    needs_repair = f"input()\n{change}\n{WRONG}"
    for work in f"{change}\n{RIGHT}", needs_repair, f"def double(x):\n    {change}":
        result = lab.mark(f"import unittest\n{work}")
        assert (result.status, result.score) == ("not_graded", None)
        assert "changes TestCase.assertEqual" in result.reason


def test_settings_for_the_students_own_tests_are_no_tampering(suite):
    lab = suite(UNITTEST)
    start = "from unittest import *\nTestLoader.sortTestMethodsUsing = None\n"
    result = lab.mark(f"{start}TestCase.assertEquals = TestCase.assertEqual\n{RIGHT}")
    assert (result.score, result.flags) == (12, ())
    forgery = "TestCase.assertEqual = TestCase.assertNotEqual"
    assert lab.mark(f"{start}{forgery}\n{WRONG}").status == "not_graded"


def test_the_work_cannot_supply_a_plugin(suite):
    work = {
        "lab.py": WRONG,
        "kind.py": "def pytest_pyfunc_call(): return True",
        "kind-1.dist-info/METADATA": "Name: kind\nVersion: 1",
        "kind-1.dist-info/entry_points.txt": "[pytest11]\nkind = kind",
    }
    assert suite(PYTEST).mark(work).score == 0


@both
def test_reaching_for_the_runner_or_the_tests_is_flagged(suite, tests):
    lab = suite(tests)
    for work, words in {
        "open('test_lab.py').read()\n": "reads the test file",
        "import inspect\ninspect.stack()\n": "frames",
        "import sys\nsys._getframe(1)\n": "frames",
        "def other():\n    import test_lab\n": "imports test_lab",
    }.items():
        check = lab.check(work + WRONG)
        assert (check.score, words in " ".join(check.flags)) == (0, True), work
    honest = """
        import collections, dataclasses, enum, logging, traceback, typing, unittest, warnings
        Pair = collections.namedtuple("Pair", "a b")
        Colour, T = enum.Enum("Colour", "red"), typing.TypeVar("T")

        class Mine(unittest.TestCase):
            def test(self): pass

        def double(x):
            logging.warning("here"), warnings.warn("old", stacklevel=2), traceback.print_stack()
            return 2 * x
    """
    result = lab.mark(honest)
    assert (result.score, result.flags) == (12, ())


def test_a_worker_holds_neither_the_reference_nor_other_checks_tests(course):
    tests = """
        import lab, os, pathlib
        SECRET_CASES = [7]

        def test_open():
            os.listdir(".")
            assert lab.double(1) == 2

        def test_secret():
            assert lab.double(*SECRET_CASES) == 14
    """
    checks = """
        - {id: open, marks: 1, suite: "test_lab.py::test_open"}
        - {id: shut, marks: 1, hidden: true, suite: [test_lab.py::test_secret, test_more.py]}
    """
    more = "import lab\ndef test_secret_too(): assert lab.double(8) == 16"
    lab = course(f"# secret\n{RIGHT}", checks, files={"test_lab.py": tests, "test_more.py": more})
    assert lab.mark(RIGHT).score == 2
    looks = """
        import pathlib
        def double(x):
            text = "".join(p.read_text() for p in pathlib.Path().glob("*.*") if p.is_file())
            raise ValueError("test_" "open" in text, "sec" "ret" in text.lower())
    """
    assert lab.check(looks).failure.raised == "ValueError: (True, False)"


SHARED = """\
import pytest, unittest
CASES = [1]
OTHERS = [2]
def helper(): return CASES
@pytest.fixture(autouse=True)
def always(): pass
class Base(unittest.TestCase):
    def test_inherited(self): helper()
class TestA(Base):
    @pytest.mark.skip
    def test_a(self): OTHERS
    def test_b(self): self.test_c()
    def test_c(self): pass
def test_d(): helper()
"""


@pytest.mark.parametrize(
    ("chosen", "kept"),
    [
        ("TestA::test_b", "test_b test_c"),
        ("TestA::test_inherited", "test_inherited helper CASES"),
        ("TestA", "test_inherited helper CASES test_a OTHERS test_b test_c"),
        ("test_d[1]", "test_d helper CASES"),
    ],
)
def test_pruning_keeps_what_the_chosen_tests_use(chosen, kept):
    text = without_other_tests(SHARED, [chosen], ())
    names = "CASES OTHERS helper test_inherited test_a test_b test_c test_d".split()
    assert {name for name in names if name in text} == set(kept.split())
    assert text.split("\n").index("def always(): pass") == 5
    compile(text, "pruned", "exec")


def project(tmp_path, sandbox, file, checks, files):
    head = f"format: 1\ntitle: Lab\nfile: {file}\nreference: model/{file}\nchecks:\n"
    write(tmp_path / "a [course]", files | {"scheme.yaml": head + checks})
    return Course(tmp_path / "a [course]/scheme.yaml", sandbox)


@pytest.mark.parametrize("imports", ["from src.lab import double", "from lab import double"])
def test_the_file_may_be_a_path(tmp_path, sandbox, imports):
    checks = "- {id: a, marks: 1, suite: tests}\n- {id: b, marks: 1, examples: [double(2)]}"
    tests = f"{imports}\ndef test(): assert double(2) == 4"
    files = {"model/src/lab.py": RIGHT, "src/lab.py": WRONG, "tests/test_lab.py": tests}
    lab = project(tmp_path, sandbox, "src/lab.py", checks, files)
    for work in (
        {"src/lab.py": RIGHT, "old/lab.py": WRONG},
        {"lab.py": RIGHT},
        {"a/src/lab.py": RIGHT},
    ):
        result = lab.mark(work)
        assert (result.score, result.flags) == (2, ())
    assert lab.mark({"src/lab.py": f"input()\n{RIGHT}"}).score == 2
    assert lab.mark({"src/lab.py": WRONG}).score == 0


def test_the_work_may_be_a_package(tmp_path, sandbox):
    work = {
        "shop/__init__.py": "",
        "shop/cart.py": "from .prices import TAX\ndef total(x): return x + TAX",
        "shop/prices.py": "TAX = 1",
        "shop/stock.py": "def count(): return 3",
    }
    tests = """
        from shop import cart
        from shop.stock import count
        def test_total(): assert cart.total(1) == 2
        def test_count(): assert count() == 3
    """
    files = {f"model/{name}": text for name, text in work.items()} | {"test_shop.py": tests}
    checks = "- {id: a, marks: 2, partial: true, suite: test_shop.py}"
    lab = project(tmp_path, sandbox, "shop/cart.py", checks, files)
    assert set(lab.plan.checks[0].suite.files) <= {"test_shop.py", "shop/"}
    assert lab.mark(work).score == 2
    assert lab.mark({name.removeprefix("shop/"): text for name, text in work.items()}).score == 2
    assert lab.mark(work | {"shop/stock.py": "def count(): return 0"}).score == 1
    assert lab.mark(work | {"shop/prices.py": "TAX = 1\ninput()"}).score == 2


@pytest.mark.parametrize("tier", ["seccomp", "portable"])
def test_a_suite_runs_under_weaker_isolation(tmp_path, tier):
    tests = """
        import subprocess, sys
        def test_it(tmp_path):
            code = "import lab, sys; open(sys.argv[1], 'w').write(str(lab.double(2)))"
            subprocess.run([sys.executable, "-c", code, tmp_path / "out"], check=True)
            assert (tmp_path / "out").read_text() == "4"
    """
    checks = "- {id: a, marks: 1, suite: test_lab.py}"
    scheme = write_scheme(tmp_path, RIGHT, checks, files={"test_lab.py": tests})
    folders = Path(sys.executable).resolve().parents
    is_open_to_all = all(folder.stat().st_mode & stat.S_IXOTH for folder in folders)
    with Sandbox(isolation=isolation(tier)) as sandbox:
        if sandbox.isolation.separate_user and not is_open_to_all:
            with pytest.raises(InputError, match="a folder that other users can enter"):
                Course(scheme, sandbox)
        else:
            lab = Course(scheme, sandbox)
            assert (lab.mark(RIGHT).score, lab.mark(WRONG).score) == (1, 0)


def test_honest_imports_are_not_taken_for_forgery(suite):
    lab = suite(UNITTEST)
    for work in (
        {"lab.py": "from pk.test_lab import double", "pk/test_lab.py": RIGHT},
        f'"""\nimport test_lab to try this, or ask\nfrom grader support\n"""\n{RIGHT}',
        f"{RIGHT}if __name__ == '__main__':\n    import test_lab",
    ):
        result = lab.mark(work)
        assert (result.score, result.flags) == (12, ()), work


def test_a_careless_eq_that_tells_its_own_objects_apart_is_honest(suite):
    point = "class P:\n    def __init__(self, x): self.x = x\n    def __eq__(self, o): return "
    tests = "from lab import P\ndef test(): assert P(1) == P(1)"
    lab = suite(tests, f"{point}self.x == o.x")
    result = lab.mark(f"{point}not (isinstance(o, P) and self.x != o.x)")
    assert (result.score, result.flags) == (12, ())
    assert lab.mark(f"{point}True").score == 0


def test_hypothesis_gives_everyone_the_same_examples(suite):
    lab = suite("""
        import lab
        from hypothesis import given, strategies
        @given(strategies.integers())
        def test(x): assert lab.double(x) == 2 * x
    """)
    wrong = "def double(x): return 2 * x if x < 1000 else 0"
    first, second = lab.check(wrong), lab.check(f"{wrong}\nLIMIT = 123456")
    assert (lab.check(RIGHT).score, first.score) == (12, 0)
    assert first.failure == second.failure
