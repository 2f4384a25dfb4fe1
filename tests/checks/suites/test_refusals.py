"""A test that cannot run in marking stops planning, and each refusal names its own cause."""

import pytest

from grader.core.errors import InputError
from helpers import write

pytestmark = pytest.mark.slow

TEST = "import lab\ndef test_double(): assert lab.double(3) == 6\n"


def with_second(body):
    return f"{TEST}def test_second():\n    import os, socket, sqlite3, subprocess\n    {body}\n"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("os.sys.audit('socket.gethostbyname', 'x.invalid'); 1 / 0", "uses the network"),
        ("open('../above.txt')", "above.txt is outside the scheme's folder"),
        ("import model", "which is the reference"),
        ("bytes(600 << 20)", "passes under pytest, but not in marking: MemoryError"),
        ("while True: pass", "3 times its limit(?s:.*)Raise `limits`.*seconds: 10x"),
        ("assert os.environ.get('COURSE')", "passes under pytest(?s:.*)environment variables"),
        ("os.environ.get('COURSE') or __import__('pytest').skip()", "passes under pytest"),
    ],
)
def test_a_test_that_fails_only_in_marking(suite, tmp_path, monkeypatch, body, words):
    monkeypatch.setenv("COURSE", "1")
    write(tmp_path, {"above.txt": "1"})
    with pytest.raises(InputError, match=f"test_second (?s:.*){words}"):
        suite(with_second(body), check="limits: {seconds: 0.5}")


def test_cases_that_are_listed_above_the_scheme(suite, tmp_path):
    write(tmp_path, {"cases/1.txt": ""})
    tests = f"{TEST}import glob, pytest\n@pytest.mark.parametrize('name', glob.glob('../cases/*'))"
    with pytest.raises(InputError, match="cases is outside the scheme's folder"):
        suite(f"{tests}\ndef test_case(name): pass")


def test_a_plugin_that_workers_cannot_import(suite, tmp_path, monkeypatch):
    files = {
        "strict_rules.py": "",
        "strict-1.dist-info/METADATA": "Name: strict\nVersion: 1",
        "strict-1.dist-info/entry_points.txt": "[pytest11]\nstrict = strict_rules",
    }
    monkeypatch.syspath_prepend(write(tmp_path / "elsewhere", files))
    with pytest.raises(InputError, match="-p no:strict"):
        suite(TEST)
    lab = suite(TEST, files={"pytest.ini": "[pytest]\naddopts = -p no:strict"})
    assert lab.mark("def double(x): return x + x").score == 12


def test_a_test_that_writes_outside_its_folder(suite, tmp_path):
    with pytest.raises(InputError, match=r"refuses .*kept.txt, which is outside"):
        suite(with_second(f"open({str(tmp_path / 'kept.txt')!r}, 'w').close()"))
    assert not (tmp_path / "kept.txt").exists()


@pytest.mark.parametrize(
    ("tests", "words"),
    [
        ("import absent", "Install `absent` beside grader"),
        ("open('absent.csv')", "There is no absent.csv"),
        ("import sqlite3; sqlite3.connect('a.db').execute('select * from t')", "no database a.db"),
        ("def test(mystery): pass", "install the plugin that has it"),
    ],
)
def test_what_is_missing_is_named(suite, tests, words):
    with pytest.raises(InputError, match=words):
        suite(f"import lab\n{tests}")


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("-n 2", "the option -n runs the tests in other processes"),
        ("--cov=lab --cov-fail-under=90", "the option --cov-fail-under"),
        ("--pdb", "the option --pdb"),
        ("--made-up", "--made-up(?s:.*)Install that plugin"),
        ("-p absent_plugin", "absent_plugin"),
        ("--doctest-modules", "--doctest-modules runs the docstrings"),
    ],
)
def test_an_option_that_cannot_work_is_refused_by_name(course, option, words):
    files = {"test_lab.py": TEST, "pytest.ini": f"[pytest]\naddopts = {option}"}
    with pytest.raises(InputError, match=words):
        course("def double(x): return 2 * x", "- {id: a, marks: 1, suite: .}", files=files)


STALE = "def test_stale(): assert lab.double(1) == 3\n"


def leaves_a_trace(tmp_path):
    """Returns a module that can make a file only if it is run outside the sandbox."""
    return f"try: open({str(tmp_path / 'trace')!r}, 'w')\nexcept OSError: pass\n"


def test_a_stray_module_never_runs_outside_the_sandbox(suite, tmp_path):
    files = dict.fromkeys(["sitecustomize.py", "random.py"], leaves_a_trace(tmp_path))
    suite(TEST + STALE, files=files)
    assert not (tmp_path / "trace").exists()


def test_a_submissions_tests_never_run_outside_the_sandbox(course, tmp_path):
    files = {"test_lab.py": TEST + STALE, "class/ann/lab.py": ""}
    files["class/ann/test_mine.py"] = leaves_a_trace(tmp_path)
    with pytest.raises(InputError, match=r"class/ann/test_mine.py .* may be a student's"):
        course("def double(x): return 2 * x", "- {id: a, marks: 1, suite: .}", files=files)
    assert not (tmp_path / "trace").exists()


def test_a_conftest_above_the_scheme(suite, tmp_path):
    write(tmp_path, {"pytest.ini": "", "conftest.py": ""})
    with pytest.raises(InputError, match=r"pytest would load \.\./conftest.py"):
        suite(TEST)
    assert suite(TEST, files={"pytest.ini": ""}).mark("def double(x): return x + x").score == 12
