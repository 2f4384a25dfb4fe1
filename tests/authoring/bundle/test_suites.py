"""A public suite ships with what it is seen to need, or is left out with the reason."""

import json

import pytest

from grader.languages.python.suites.pruning import Modules, without_other_tests
from helpers import write
from prying import decoded_text

pytestmark = pytest.mark.slow

SPLIT = """
    - {id: public, marks: 1, suite: "test_lab.py::test_a"}
    - {id: private, marks: 1, hidden: true, suite: "test_lab.py::test_b"}
"""
APART = SPLIT.replace("test_lab.py::test_a", "test_a.py").replace(
    "test_lab.py::test_b", "test_b.py"
)
BOTH = "def test_a(): assert double(1) == 2\ndef test_b(): assert double(424242)\n"


@pytest.mark.parametrize(
    "rest",
    [
        "if '__main__' == __name__: test_a(); test_b(); print(424242)",
        "if __name__ in ('__main__',) and len(ARGS):\n    print(double(424242))",
        "if __name__ != '__main__':\n    pass\nelse:\n    print(double(424242))",
        "def main():\n    test_b()\nTESTS = [test_a, test_b]\nfor test in TESTS[:0]: test_b()",
        "MORE = []\ndef add(n): MORE.append(n)\nadd(424242)\ndef test_c(): MORE",
        "A = 1; B = 424242\ndef test_c(): B",
    ],
)
def test_no_way_of_running_the_file_keeps_a_hidden_test(rest):
    text = without_other_tests(f"{BOTH}{rest}\n", ["test_a"], ())
    assert "424242" not in text and "test_b" not in text and "def test_a" in text
    compile(text, "pruned", "exec")


def test_a_method_goes_though_another_class_has_one_of_its_name():
    text = "class TestA:\n def test_x(s): 1\n def test_y(s): 424242\n"
    text += "class TestB:\n def test_x(s): 424242\n def test_y(s): 2\n"
    kept = without_other_tests(text, ["TestA::test_x", "TestB::test_y"], ())
    assert "424242" not in kept and ": 1" in kept and ": 2" in kept


def test_what_may_decide_a_mark_is_kept_though_no_test_names_it():
    text = "import random\nfrom lab import f, g\nSEED = 3\nrandom.seed(SEED)\n"
    text += "class TestA:\n    maxDiff = None\n    def test_a(self): f()\n"
    modules = Modules({"t.py": f"{text}    def test_b(self): g(SEED)\n"})
    assert modules.cut_down(["t.py::TestA::test_a"], keep_unused=False)["t.py"].startswith(text)


PARTED = {
    "cases that differ in punctuation": (
        SPLIT,
        {
            "test_lab.py": "from lab import double\n"
            "def test_a(): assert double('one two three') == 2 * 'one two three'\n"
            "def test_b(): assert double('one, two, three') and double(424242)\n"
        },
    ),
    "unused code and comments": (
        SPLIT,
        {"test_lab.py": f"'424242'\nfrom lab import *\n# 424242\nOLD = [424242]\n{BOTH}# 424242"},
    ),
    "hidden tests by another name": (
        SPLIT.replace("test_b", "check_b"),
        {
            "test_lab.py": f"from lab import double\n{BOTH.replace('test_b', 'check_b')}",
            "pytest.ini": "[pytest]\npython_functions = test_* check_*",
        },
    ),
    "a conftest and a module of cases": (
        APART,
        {
            "conftest.py": "import pytest, more\nfrom cases import EASY, HARD\n"
            "@pytest.fixture\ndef easy(): return EASY\n"
            "@pytest.fixture\ndef hard(): return HARD + more.HARDER\n",
            "cases.py": "EASY = 1\nHARD = 424242\n",
            "more.py": "HARDER = 424242 - 424242\n",
            "test_a.py": "import lab\ndef test_a(easy): assert lab.double(easy) == 2",
            "test_b.py": "import lab\ndef test_b(hard): assert lab.double(hard)",
        },
    ),
    "a folder that is listed": (
        APART,
        {
            f"test_{x}.py": "import lab, pathlib\ndef test():\n"
            f"    (path,) = pathlib.Path('data').glob('{x}*.txt')\n"
            "    assert lab.double(int(path.read_text())) > 1"
            for x in "ab"
        }
        | {"data/a.txt": "1", "data/b.txt": "424242", "data/a.txt~": "424242"},
    ),
}


@pytest.mark.parametrize("name", PARTED)
def test_a_suite_ships_without_what_it_does_not_need(make, grader, tmp_path, name):
    done = make(*PARTED[name])
    assert "1 public check," in done.stdout, done.output
    assert "424242" not in decoded_text(tmp_path / "out", leaving_out="grader.zip")
    for body, status in ("n + n", 0), ("n", 1):
        write(tmp_path / "out", {"lab.py": f"def double(n): return {body}"})
        assert grader("check", tmp_path / "out", tmp_path / "out").exit_code == status


def test_a_module_that_the_work_may_import_is_never_cut_down(course):
    files = {
        "rates.py": "TWO = 2\nFOUR = 4\n",
        "test_a.py": "import lab, rates\ndef test(): assert lab.double(1) == rates.TWO",
        "test_b.py": "import lab, rates\ndef test(): assert lab.double(2) == rates.FOUR",
    }
    files["task.md"] = "You may use the constants in rates.py."
    lab = course("def double(n): return 2 * n", APART, "hand_in: [lab.py]\nhandout: task.md", files)
    assert lab.mark("from rates import FOUR\ndef double(n): return FOUR * n // 2").score == 2


def sharing(cases):
    loops = [f"def test_{x}(): assert all(double(n) for n, _ in CASES['{x}'])\n" for x in "ab"]
    return f"import json\nfrom lab import double\nCASES = {cases}\n{''.join(loops)}"


CASES = json.dumps({"a": [[1, 2]], "b": [[7, 14]]})


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"test_lab.py": sharing(CASES)}, "it needs `CASES` of test_lab.py, which holds a case"),
        (
            {"test_lab.py": sharing("json.load(open('cases.json'))"), "cases.json": CASES},
            "it needs cases.json, which holds a case of the hidden check `private` (with 7)",
        ),
        (
            {
                "test_lab.py": "import lab\ndef double(x): return x + x\n"
                + BOTH.replace("double(1) == 2", "lab.double(1) == double(1)").replace(
                    "double(4", "lab.double(4"
                )
            },
            "it needs test_lab.py, which holds the reference",
        ),
    ],
    ids=["one table", "one data file", "a copy of the answer"],
)
def test_a_suite_that_cannot_be_parted_from_a_secret_is_left_out(make, files, why):
    done = make(SPLIT, files)
    assert f"`public` is left out: {why}" in done.stdout, done.output
    assert "0 public checks" in done.stdout
