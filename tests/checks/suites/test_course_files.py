"""Which of the files that lie about in a course's folder are given to a student's worker."""

import pytest

from grader.core.errors import InputError
from grader.languages.python.analysis.tested_modules import tested_modules as modules_tested
from grader.languages.python.suites.pruning import without_other_tests
from helpers import write

pytestmark = pytest.mark.slow

RIGHT = "def double(x):\n    return 2 * x\n"
STOCK = "def count():\n    return 3\n"
TEST = "import lab\ndef test_double(): assert lab.double(3) == 6\n"


@pytest.mark.parametrize(
    ("tests", "is_tested"),
    [
        ("from stock import *\ndef test(): assert count() == 3", True),
        ("import stock as s\nclass T:\n  def test(self): self.assertEqual(s.count(), 3)", True),
        ("import lab, stock\ndef test(): assert lab.double(1) < stock.count()", False),
        ("from lab import *\nimport stock\ndef test(): assert double(1) < stock.count()", False),
        ("import lab, stock\nX = lab.double(1)\ndef test(): assert X < stock.count()", False),
        ("import stock\nfrom kit import run\ndef test(): assert run(stock.count())", False),
        ("import stock\ndef test(work): assert work.double(stock.count())", False),
        ("import stock\ndef test(): assert open('lab.py').read(stock.count())", False),
        ("import kit\ndef test(): assert kit.run(1) == 2", False),
    ],
)
def test_a_helper_is_not_taken_for_the_solution(tmp_path, tests, is_tested):
    files = {
        "model.py": RIGHT,
        "stock.py": STOCK,
        "kit.py": "from lab import double as run",
        "conftest.py": "import pytest, lab\n@pytest.fixture\ndef work(): return lab",
        "test_lab.py": tests,
    }
    write(tmp_path, files)
    found = modules_tested(tmp_path / "model.py", "lab", [tmp_path / "test_lab.py"])
    assert found == ([tmp_path / "stock.py"] if is_tested else [])


def test_a_listing_brings_no_solution_and_no_classmate(suite):
    tests = f"""{TEST}import glob
def test_files(): assert sorted(glob.glob("**/*.*", recursive=True))[0] == "cases/one.txt"
"""
    files = {"solution.py": f"# Another\n{RIGHT}", "class/a/lab.py": RIGHT, "cases/one.txt": "1"}
    held = suite(tests, files=files).plan.checks[0].suite.files
    assert set(held) == {"test_lab.py", "cases/", "cases/one.txt"}


def test_a_copy_of_the_reference_is_kept_back(suite):
    tests = "import lab, answer\ndef test(): assert lab.double(3) == answer.double(3)"
    with pytest.raises(InputError, match="answer"):
        suite(tests, files={"answer.py": RIGHT})


def test_output_left_from_an_old_run_earns_nothing(suite):
    saves = "def save(name):\n    with open(name, 'w') as file: file.write(open('in.txt').read())"
    tests = """
        import lab
        def test_new():
            lab.save("out/a.txt")
            assert open("out/a.txt").read() == "hi"
    """
    lab = suite(tests, saves, files={"in.txt": "hi", "out/a.txt": "hi"})
    assert (lab.mark(saves).score, lab.mark("def save(name): pass").score) == (12, 0)


PACKS = """
    def pack(source, target):
        with open(source) as plain, open(target, "w") as packed:
            packed.write(plain.read()[::-1])
"""


@pytest.mark.parametrize("top", ["", "provide: [packed.txt]"])
def test_an_old_output_is_withheld_even_if_a_test_looks_at_it_first(suite, top):
    tests = """
        import lab, os
        def test_first():
            assert not os.path.isdir("packed.txt") and lab.pack
        def test_pack():
            lab.pack("plain.txt", "packed.txt")
            assert open("packed.txt").read() == "cba"
    """
    lab = suite(tests, PACKS, top=top, files={"plain.txt": "abc", "packed.txt": "cba"})
    idle = "def pack(source, target): pass"
    assert (lab.mark(PACKS).score, lab.mark(idle).score) == (12, 6)
    assert lab.mark({"lab.py": idle, "packed.txt": "cba"}).score == 6


@pytest.mark.parametrize(
    "checks",
    [
        "- {id: a, marks: 1, suite: test_lab.py}",
        "- {id: a, marks: 1, suite: 'test_lab.py::test_reads'}\n"
        "- {id: b, marks: 1, suite: 'test_lab.py::test_writes'}",
    ],
)
def test_a_test_that_needs_an_old_output_stops_planning(course, checks):
    tests = """
        import lab
        def test_reads():
            lab.pack("packed.txt", "back.txt")
            assert open("back.txt").read() == "abc"
        def test_writes():
            lab.pack("plain.txt", "packed.txt")
            assert open("packed.txt").read() == "cba"
    """
    files = {"test_lab.py": tests, "plain.txt": "abc", "packed.txt": "cba"}
    with pytest.raises(InputError, match=r"the reference writes packed\.txt"):
        course(PACKS, checks, files=files)


def test_an_input_that_the_work_updates_is_given(suite):
    tests = "import lab\ndef test(): lab.tidy('n.txt'); assert open('n.txt').read() == '123'"
    tidies = (
        "def tidy(p):\n    text = open(p).read()\n    open(p, 'w').write(''.join(sorted(text)))"
    )
    lab = suite(tests, tidies, files={"n.txt": "312"})
    assert (lab.mark(tidies).score, lab.mark("def tidy(p): pass").score) == (12, 0)
    with pytest.raises(InputError, match=r"the reference writes n\.txt"):
        suite(tests, tidies, files={"n.txt": "123"})


def test_a_program_that_a_test_starts_brings_no_other_file(suite):
    tests = """
        import subprocess, sys
        def test(): assert subprocess.check_output([sys.executable, "lab.py"]).strip() == b"7"
    """
    lab = suite(tests, "print(open('n.txt').read())", files={"n.txt": "7", "marks.csv": "private"})
    assert set(lab.plan.checks[0].suite.files) == {"test_lab.py", "n.txt"}


def test_other_tests_go_with_their_comments_and_their_tables():
    text = """\
import sys
sys.path.append("..")
SHARED = [1]
SHARED.append(2)
SECRET_A, SECRET_B = list(range(3)), {}
SECRET_A += [4]
for n in SHARED:
    SECRET_B[n] = 0
def test_open(): assert SHARED, '''
# text'''
# A secret.
def test_secret(): assert sys, (SECRET_A, SECRET_B, SHARED)
if __name__ == "__main__":
    test_open(), test_secret()
"""
    lines = text.split("\n")
    kept = without_other_tests(text, ["test_open"], ()).split("\n")
    assert kept == [*lines[:4], "", "", "", "", *lines[8:10], "", "", "", "", ""]


def test_an_old_suite_function_keeps_no_other_test():
    text = """\
class T(unittest.TestCase):
    SHARED = [1]
    SECRET = [2]
    def test_open(self): self.SHARED
    def test_secret(self): self.SECRET, self.SHARED
def suite(): return TestSuite([T("test_open"), T("test_secret")])
"""
    kept = without_other_tests(text, ["T::test_open"], ())
    assert ("secret" in kept.lower(), "SHARED = [1]" in kept) == (False, True)


DOCUMENTED = 'def double(x):\n    """\n    >>> double(3)\n    6\n    """\n    return 2 * x'


@pytest.mark.parametrize(
    "tests",
    [
        "def load_tests(*_): return doctest.DocTestSuite(lab)",
        "def test(): assert not doctest.testmod(lab).failed",
    ],
)
def test_a_suite_of_the_students_own_docstrings_is_refused(suite, tests):
    with pytest.raises(InputError, match=r"(?s)docstrings.*`doctests`"):
        suite(f"import doctest, lab\n{tests}", DOCUMENTED)


def test_a_suite_may_run_docstrings_of_its_own(suite):
    tests = """
        ">>> lab.double(4)\\n8"
        import doctest, lab
        def load_tests(*_): return doctest.DocTestSuite(__name__)
    """
    lab = suite(tests, DOCUMENTED)
    assert (lab.mark(RIGHT).score, lab.mark("def double(x): pass").score) == (12, 0)
