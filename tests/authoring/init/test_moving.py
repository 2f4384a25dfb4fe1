"""`init --tests` and `audit` on tests that a course already has."""

import re
import sqlite3
from contextlib import closing

import pytest
import yaml

from grader.authoring.init.draft import write_draft
from helpers import Course, run_grader, write, write_scheme

pytestmark = pytest.mark.slow

COUNT = "def positives(items{}):\n    return sum(item > 0 for item in items)"


@pytest.fixture
def draft(tmp_path):
    def run(files, tests, *options):
        write(tmp_path, files)
        done = run_grader(
            "init", "model.py", "--tests", tests, "--out", "out", *options, cwd=tmp_path
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout, yaml.safe_load((tmp_path / "out/scheme.yaml").read_text())

    return run


@pytest.mark.thorough
def test_generated_cases_ask_for_no_more_than_the_tests_do(draft, tmp_path, sandbox):
    model = """
        ODD, EVEN = 1, 2
        def divides(d, n): return n % d == 0
        def divisors(n): return [d for d in range(1, n + 1) if divides(d, n)]
        def parity(n): return ODD if n % 2 else EVEN
        def spare(): return 1
    """
    tests = """
        import json, pathlib, work
        def test_divisors():
            for n, wanted in json.loads((pathlib.Path(__file__).parent / "n.json").read_text()):
                assert sorted(work.divisors(n)) == wanted
        def test_parity():
            assert work.parity(1) == work.ODD != work.parity(2)
    """
    data = "[[1, [1]], [6, [1, 2, 3, 6]]]"
    files = {"model.py": model, "tests/test_a.py": tests, "tests/n.json": data}
    said, _ = draft(files, "tests", "--add-checks")
    assert "No test calls `spare`" in said
    lab = Course(tmp_path / "out/scheme.yaml", sandbox)
    other = """
        ODD, EVEN = "odd", "even"
        def divisors(n): return [d for d in range(n, 0, -1) if n % d == 0]
        def parity(n): return [EVEN, ODD][n % 2]
    """
    assert lab.mark(other).score == lab.plan.max_score == 4
    assert lab.mark(other.replace("n % d == 0", "6 % d == 0")).score == 2


def drafted(model, tests):
    """Drafts a scheme in this process. Returns its path and what it says."""
    out = model.parent.parent / "drafted"
    write_draft(model, out, tests)
    return out / "scheme.yaml", yaml.safe_load((out / "scheme.yaml").read_text())


def test_init_says_whose_files_are_whose_and_adds_no_marks(tmp_path, sandbox):
    work = {
        "lab.py": "import stock, units\ndef worth(price): return price * stock.count() * units.ONE",
        "stock.py": "def count(): return 3",
    }
    tests = """
        import lab, stock
        def test_worth(): assert lab.worth(2) == 6
        def test_count(): assert stock.count() == 3
    """
    course = write(tmp_path / "course", work | {"units.py": "ONE = 1", "test_lab.py": tests})
    path, scheme = drafted(course / "lab.py", course / "test_lab.py")
    assert (scheme["hand_in"], scheme["provide"]) == (
        ["lab.py", "stock.py"],
        ["../course/units.py"],
    )
    lab = Course(path, sandbox)
    assert lab.mark(work).score == lab.plan.max_score == 2
    assert lab.mark(work | {"stock.py": "def count(): return 0"}).score == 0


def test_init_finds_helpers_and_a_database_beside_the_model(tmp_path, sandbox):
    shop = """
        from store import connect, Item
        def size(): return len(connect().execute("select * from items").fetchall())
    """
    files = {
        "pytest.ini": "[pytest]\npython_files = check_*.py",
        "app/shop.py": shop,
        "app/store.py": """
            import pathlib, sqlite3
            class Item: pass
            def connect(): return sqlite3.connect(pathlib.Path(__file__).parent / "db/items.db")
        """,
        "app/expected.py": "SIZE = 0",
        "app/db/items.db": b"",
        "app/checks/check_size.py": """
            import expected, shop
            from store import connect, Item
            def test_size(): assert shop.size() == expected.SIZE
        """,
    }
    course = write(tmp_path / "course", files)
    with closing(sqlite3.connect(course / "app/db/items.db")) as database:
        database.execute("create table items (name)")
    path, scheme = drafted(course / "app/shop.py", course / "app/checks")
    assert scheme["hand_in"] == ["shop.py"]
    lab = Course(path, sandbox)
    assert (lab.mark(shop).score, lab.mark("def size(): return 1").score) == (1, 0)


def test_init_finds_a_helper_that_only_doctests_import(tmp_path, sandbox):
    examples = ">>> import rules\n>>> f(rules.X)\n4\n"
    model = f'def f(x):\n    """\n{examples}"""\n    return 2 * x'
    course = write(tmp_path / "course", {"lab.py": model, "rules.py": "X = 2"})
    lab = Course(drafted(course / "lab.py", course / "lab.py")[0], sandbox)
    assert (lab.mark("f = lambda x: x + x").score, lab.mark("f = lambda x: x").score) == (1, 0)


def test_tests_that_need_each_other_stay_together_and_free_marks_are_named(draft):
    tests = """
        import unittest, lab
        seen = []
        class A(unittest.TestCase):
            def test_a(self): seen.append(lab.one())
            def test_there(self): self.assertTrue(lab.one)
        class B(unittest.TestCase):
            def test_b(self): self.assertEqual(seen, [1])
            def test_stale(self): self.assertEqual(lab.one(), 2)
    """
    said, scheme = draft({"model.py": "def one(): return 1", "check.py": tests}, "check.py")
    assert [(check["suite"], check["marks"]) for check in scheme["checks"]] == [("check.py", 3)]
    assert "B::test_stale" in said
    assert "earns 1 from" in said


@pytest.mark.parametrize(
    ("tests", "words"),
    [
        ("gone", "no such file"),
        ("empty", "no test file"),
        ("model.py", "no docstring"),
        ("test_a.py", "passes none of the tests"),
    ],
)
def test_tests_that_cannot_be_used_are_an_error(tmp_path, tests, words):
    failing = "from lab import f\ndef test_it(): assert f() == 2"
    write(tmp_path, {"model.py": "def f(): return 1", "empty/a.txt": "", "test_a.py": failing})
    done = run_grader("init", "model.py", "--tests", tests, "--out", "out", cwd=tmp_path)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("hint", "check", "words"),
    [
        ("", "examples: ['positives([])']", "nothing is proven about too many"),
        (": list[int]", "examples: ['positives([])']", "from the type hints"),
        ("", "pytest: checks.py", "from variations of the tests' calls"),
    ],
)
def test_a_weak_scheme_does_not_pass(tmp_path, hint, check, words):
    tests = "def test_it(submission): assert submission.positives([3, -2, 2]) == 2"
    checks = f"- {{id: a, marks: 1, {check}}}"
    scheme = write_scheme(tmp_path, COUNT.format(hint), checks, files={"checks.py": tests})
    done = run_grader("audit", scheme, "--jobs", 1)
    assert (done.returncode, words in done.stdout) == (1, True), done.stdout + done.stderr
    assert ("but WRONG" in done.stdout) == ("proven" not in words)
    assert re.search(r"positives\(\[.+\]\)\n +expected", done.stdout)


@pytest.mark.thorough
def test_a_drafted_class_test_has_calls_that_succeed(tmp_path, sandbox):
    model = """
        class Shelf:
            def __init__(self, room):
                self.room, self._stock = room, {}
            def put(self, name, count):
                if count < 1 or 50 * (count + sum(self._stock.values())) > self.room:
                    raise ValueError
                self._stock[name] = self._stock.get(name, 0) + count
            def take(self, name):
                if name not in self._stock:
                    raise KeyError(name)
                return self._stock.pop(name)
    """
    write(tmp_path, {"model.py": model})
    done = run_grader("init", "model.py", "--out", "out", cwd=tmp_path)
    assert (done.returncode, "To do" in done.stdout) == (0, False), done.stdout + done.stderr
    lab = Course(tmp_path / "out/scheme.yaml", sandbox)
    for condition in "count < 1", "name not in self._stock":
        assert lab.mark(model.replace(condition, "True")).score == 0
