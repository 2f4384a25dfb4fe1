"""Whose files are whose: `hand_in`, what happens without it, and copies of provided files."""

import re

import pytest

from grader.core.errors import InputError
from grader.planning.load import load_scheme
from grader.scheme.hand_in import is_handed_in
from helpers import Course, write, write_scheme

pytestmark = pytest.mark.slow

RIGHT = "def double(x):\n    return 2 * x\n"
STOCK = "def count():\n    return 3\n"
NO_STOCK = "def count():\n    return 0\n"
TEST = "import lab\ndef test_double(): assert lab.double(3) == 6\n"


def line_to_add(make, *arguments, **options):
    with pytest.raises(InputError) as refusal:
        make(*arguments, **options)
    return re.search(r"hand_in: \[.*\]", str(refusal.value))[0]


@pytest.mark.parametrize("module", ["stock", "shop.stock"])
def test_a_module_with_tests_of_its_own_is_offered_as_the_students(suite, module):
    tests = f"{TEST}from {module} import count\ndef test_count(): assert count() == 3"
    path = f"{module.replace('.', '/')}.py"
    files = {path: STOCK} | ({"shop/__init__.py": ""} if "." in module else {})
    line = line_to_add(suite, tests, files=files)
    assert path in line
    lab = suite(tests, top=line, files=files)
    assert lab.mark(files | {"lab.py": RIGHT}).score == 12
    assert lab.mark(files | {"lab.py": RIGHT, path: NO_STOCK}).score == 6
    assert path not in lab.plan.checks[0].suite.files


def test_a_helper_is_offered_as_the_courses(suite):
    tests, files = "import lab, stock\ndef test(): assert lab.double(stock.count()) == 6", {}
    files["stock.py"] = STOCK
    assert line_to_add(suite, tests, files=files) == "hand_in: [lab.py]"
    for top in "hand_in: [lab.py]", "provide: [stock.py]":
        lab = suite(tests, top=top, files=files)
        result = lab.mark({"lab.py": RIGHT, "stock.py": NO_STOCK})
        assert (result.score, result.flags, lab.plan.checks[0].warnings) == (12, (), ())


def test_the_line_keeps_the_references_own_modules_from_students(suite):
    tests = f"{TEST}import stock\ndef test_count(): assert stock.count() == 3"
    files = {"stock.py": STOCK, "method.py": RIGHT}
    line = line_to_add(suite, tests, "from method import double", files=files)
    assert line == "hand_in: [lab.py, method.py, stock.py]"


def test_the_students_own_tests_are_the_ones_that_run(suite):
    tests = """
        import subprocess, sys
        def test_theirs_pass():
            assert subprocess.run([sys.executable, "-m", "pytest", "test_mine.py"]).returncode == 0
    """
    options = {"files": {"test_mine.py": TEST}, "check": "limits: {seconds: 30}"}
    line = line_to_add(suite, tests, **options)
    assert line == "hand_in: [lab.py, test_mine.py]"
    lab = suite(tests, top=line, **options)
    assert lab.mark({"lab.py": RIGHT, "test_mine.py": TEST}).score == 12
    assert lab.mark({"lab.py": RIGHT, "test_mine.py": TEST.replace("6", "7")}).score == 0
    assert lab.mark(RIGHT).score == 0


@pytest.mark.parametrize(
    "check", ["examples: ['total()']", "stdin: ['']", "pytest: checks.py", "suite: test_lab.py"]
)
def test_every_kind_of_check_follows_hand_in(course, check):
    work = """
        import stock
        def total(): return stock.count() + 1
        if __name__ == "__main__": print(total())
    """
    files = {
        "stock.py": STOCK,
        "checks.py": "def test(submission): assert submission.total() == 4",
        "test_lab.py": "import lab\ndef test(): assert lab.total() == 4",
    }
    checks, edited = f"- {{id: a, marks: 1, {check}}}", {"lab.py": work, "stock.py": NO_STOCK}
    lab = course(work, checks, "hand_in: [lab.py]", files)
    assert (lab.mark(work).score, lab.mark(edited).score) == (1, 1)
    lab = course(work, checks, "hand_in: [lab.py, stock.py]", files)
    assert (lab.mark(edited).score, lab.mark(edited | {"stock.py": STOCK}).score) == (0, 1)
    assert lab.plan.provided == {}


def test_a_package_may_be_partly_the_courses(tmp_path, sandbox):
    cart = "from . import tax\ndef total(x): return x + tax.RATE"
    scheme = """
        format: 1
        title: Shop
        file: shop/cart.py
        reference: model/shop/cart.py
        hand_in: [shop/cart.py]
        checks:
          - {id: a, marks: 1, examples: [total(1)]}
          - {id: b, marks: 1, suite: test_shop.py}
    """
    files = {
        "scheme.yaml": scheme,
        "model/shop/__init__.py": "",
        "model/shop/cart.py": cart,
        "model/shop/tax.py": "RATE = 1",
        "model/shop/another_answer.py": cart,
        "model/prices.py": "ONE = 1",
        "test_shop.py": """
            import prices, shop.cart
            def test(): assert shop.cart.total(prices.ONE) == 2
        """,
    }
    lab = Course(write(tmp_path, files) / "scheme.yaml", sandbox)
    assert lab.plan.provided == {"tax.py": b"RATE = 1"}
    assert lab.plan.checks[1].suite.beside_reference["prices.py"] == "model/prices.py"
    assert lab.mark({"shop/cart.py": cart}).score == 2
    assert lab.mark({"shop/cart.py": cart, "shop/tax.py": "RATE = 5"}).score == 2
    assert lab.mark({"shop/cart.py": cart.replace("+", "-")}).score == 0


@pytest.mark.parametrize(
    ("pattern", "covered", "others"),
    [
        ("shop/*.py", "shop/a.py", "a.py shop/in/a.py shop/a.txt"),
        ("shop/**/*.py", "shop/a.py shop/in/a.py", "shopping/a.py"),
        ("shop/", "shop/a.txt shop/in/a.py", "shop.py"),
        ("q?.py", "q1.py", "q10.py q1xpy in/q1.py"),
    ],
)
def test_patterns(tmp_path, pattern, covered, others):
    checks = "- {id: a, marks: 1, examples: [double(1)]}"
    scheme = load_scheme(write_scheme(tmp_path, RIGHT, checks, f"hand_in: [lab.py, '{pattern}']"))
    paths = f"{covered} {others}".split()
    assert [path for path in paths if is_handed_in(path, scheme.scheme)] == covered.split()


@pytest.mark.parametrize(
    ("top", "words"),
    [
        ("hand_in: [other.py]", r"hand_in: \[lab.py, other.py\]"),
        ("hand_in: [lab.py, ../up.py]", "not a path in a submission"),
        ("hand_in: [lab.py, conftest.py]", "never loaded"),
        ("hand_in: ['*.py']", "cannot hold the course's tests"),
        ("hand_in: [lab.py, stock.py]\nprovide: [stock.py]", "under both"),
    ],
)
def test_a_contradiction_is_refused(suite, top, words):
    with pytest.raises(InputError, match=words):
        suite(TEST, top=top, files={"stock.py": STOCK})


@pytest.mark.parametrize("check", ["examples: ['total()']", "suite: test_lab.py"])
def test_a_provided_file_replaces_a_copy_wherever_that_lies(course, check):
    files = {
        "nums.txt": "4",
        "stock.py": STOCK,
        "test_lab.py": "import lab\ndef test(): assert lab.total() == 7",
    }
    reference = "import stock\ndef total(): return stock.count() + int(open('nums.txt').read())"
    lab = course(
        reference, f"- {{id: a, marks: 1, {check}}}", "provide: [nums.txt, stock.py]", files
    )
    moved = reference.replace("import", "from lib import").replace("nums", "data/nums")
    assert lab.mark({"lab.py": moved, "data/nums.txt": "0", "lib/stock.py": NO_STOCK}).score == 1
    # This module has only its name in common with the course's.
    own = {"lab.py": "from lib.stock import total", "lib/stock.py": "def total(): return 7"}
    assert lab.mark(own).score == 1


@pytest.mark.parametrize(
    "check", ["examples: [double(3)]", "pytest: checks.py", "suite: test_lab.py"]
)
def test_a_module_that_holds_the_answer_is_not_left_to_the_course(course, check):
    files = {
        "method.py": RIGHT,
        "checks.py": "def test(submission): assert submission.double(3) == 6",
        "test_lab.py": TEST,
    }
    model, checks = "from method import double", f"- {{id: a, marks: 1, {check}}}"
    with pytest.raises(InputError, match="defines `double`, which they are to write") as refusal:
        course(model, checks, "hand_in: [lab.py]", files)
    line = re.search(r"hand_in: \[.*\]", str(refusal.value))[0]
    lab = course(model, checks, line, files)
    assert (lab.mark(model).score, lab.mark(RIGHT).score) == (0, 1)


def test_nor_is_a_helper_that_the_starter_asks_for(course):
    model = "from stock import count\ndef total(): return count() + 1"
    files = {"stock.py": STOCK, "start.py": "def count(): ...\ndef total(): ..."}
    top = "hand_in: [lab.py]\nstarter: start.py"
    with pytest.raises(InputError, match="defines `count`"):
        course(model, "- {id: a, marks: 1, examples: [total()]}", top, files)
