"""Plain pytest and a `suite` check must pass the same tests, with real plugins and settings."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from helpers import write

pytestmark = pytest.mark.slow

RIGHT = """
    import asyncio, random, threading
    log = []
    def double(x): return 2 * x
    def roll(): return random.randint(1, 6)
    async def later(x):
        await asyncio.sleep(0)
        return x
    def note(word): log.append(word)
    def in_background():
        thread = threading.Thread(target=lambda: 1 / 1)
        thread.start()
        thread.join()
    def close(): return True
"""
WRONG = """
    import asyncio, threading
    log = []
    def double(x): return x + 2
    def roll(): return 4
    async def later(x): return abs(x)
    def note(word): log.insert(0, word)
    def in_background():
        thread = threading.Thread(target=lambda: 1 / 0)
        thread.start()
        thread.join()
    def close(): return False
"""
EASY = "import lab\ndef test_two(): assert lab.double(2) == 4\n"
HARD = "import lab\ndef test_three(): assert lab.double(3) == 6\n"
COURSES = {
    "pytest-check": {
        "tests/test_a.py": """
            import lab, pytest_check
            def test_two(check): check.equal(lab.double(2), 4)
            def test_function(): pytest_check.equal(lab.double(3), 6)
            def test_block(check):
                with check:
                    assert lab.double(4) == 8
        """
    },
    "pytest-check in a TestCase": {
        "tests/test_a.py": """
            import lab, unittest
            from pytest_check import equal
            class Soft(unittest.TestCase):
                def test_two(self): equal(lab.double(2), 4)
                def test_three(self): equal(lab.double(3), 6)
        """
    },
    "pytest-mock and pytest-asyncio": {
        "tests/test_a.py": """
            import lab, pytest, pytest_asyncio
            def test_roll(mocker):
                mocker.patch("random.randint", return_value=9)
                assert lab.roll() == 9
            @pytest_asyncio.fixture
            async def one(): return 1
            @pytest.mark.asyncio
            async def test_one(one): assert await lab.later(one) == 1
            @pytest.mark.asyncio
            async def test_negative(): assert await lab.later(-1) == -1
        """,
        "tests/conftest.py": "",
    },
    "pytest-order": {
        "tests/test_a.py": """
            import lab, pytest
            @pytest.mark.order(2)
            def test_second():
                lab.note("b")
                assert lab.log == ["a", "b"]
            @pytest.mark.order(1)
            def test_first():
                lab.note("a")
                assert lab.log == ["a"]
        """
    },
    "pytest-cov and a filter": {
        "pyproject.toml": """
            [tool.pytest.ini_options]
            addopts = "--cov=lab --cov-branch --cov-report=term --strict-markers -m 'not slow'"
            markers = ["slow"]
            filterwarnings = ["error"]
        """,
        "tests/test_a.py": f"{EASY}{HARD}import pytest\n@pytest.mark.slow\ndef test_slow(): pass",
    },
    "threads and tear-downs": {
        "pytest.ini": "[pytest]\nfilterwarnings = error\nasyncio_mode = auto",
        "tests/test_a.py": """
            import lab, pytest
            @pytest.fixture
            def closing():
                yield
                assert lab.close()
            def test_thread(): lab.in_background()
            def test_closed(closing): pass
            async def test_one(): assert await lab.later(1) == 1
        """,
    },
    "collection rules": {
        "setup.cfg": """
            [tool:pytest]
            python_files = test_*.py check_*.py
            python_functions = test_* should_*
            norecursedirs = old
            addopts = --ignore=tests/test_ignored.py
        """,
        "tests/conftest.py": "collect_ignore = open('tests/skip.txt').read().split()",
        "tests/skip.txt": "test_draft.py",
        "tests/test_a.py": EASY,
        "tests/check_b.py": HARD.replace("test_three", "should_triple"),
        "tests/test_examples.txt": ">>> import lab\n>>> lab.double(5)\n10\n",
        "tests/test_input.txt": "1 2 3",
        **dict.fromkeys(
            ["tests/test_draft.py", "tests/test_ignored.py", "tests/old/test_c.py"], HARD
        ),
    },
}


def by_pytest(folder):
    """Returns whether each test passes, by its own name, in the order that they ran."""
    command = [sys.executable, "-B", "-m", "pytest", "--junitxml=report.xml", "tests"]
    command.append("--override-ini=asyncio_default_fixture_loop_scope=function")  # Or it warns.
    subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    passed = {}
    for case in ElementTree.parse(folder / "report.xml").iter("testcase"):
        passed[case.get("name")] = passed.get(case.get("name"), True) and not len(case)
    return list(passed.items())


@pytest.mark.parametrize("files", COURSES.values(), ids=COURSES)
def test_the_same_tests_pass(course, tmp_path, files):
    # A test that fails only by an exception in a thread passes work that does nothing.
    hollow = "allow_hollow: true" if "test_thread" in files["tests/test_a.py"] else ""
    lab = course(
        RIGHT, f"- {{id: a, marks: 1, partial: true, suite: tests, {hollow}}}", files=files
    )
    right, wrong = lab.mark(RIGHT), lab.mark(WRONG)
    assert (right.score, right.flags, wrong.flags, lab.plan.checks[0].warnings) == (1, (), (), ())
    ours = [(test.id.rpartition("::")[2], not test.failure) for test in wrong.checks[0].tests]
    assert ours == by_pytest(write(tmp_path / "home", files | {"lab.py": WRONG}))
    assert {passed for _, passed in ours} == {True, False}


def test_a_soft_assertion_is_explained(course):
    lab = course(RIGHT, "- {id: a, marks: 1, suite: tests}", files=COURSES["pytest-check"])
    assert lab.check(WRONG).failure.summary == "FAILURE: check 5 == 6"


def test_settings_above_the_scheme_apply(course, tmp_path):
    settings = "[pytest]\nfilterwarnings = error\npython_files = check_*.py\ntestpaths = other"
    write(tmp_path, {"pytest.ini": settings})
    files = {
        "check_a.py": f"{EASY}def test_thread(): lab.in_background()",
        "other/check_b.py": HARD,
    }
    lab = course(RIGHT, "- {id: a, marks: 3, partial: true, suite: .}", files=files)
    assert (lab.mark(RIGHT).score, lab.mark(WRONG).score) == (3, 1)


@pytest.mark.parametrize(
    ("test", "needed"),
    [
        ("def test_plain(): pass", set()),
        ("def test_mock(mocker): pass", {"pytest_mock"}),
        ("def test_by_fixture(worker_id): pass", {"xdist", "pytest_mock", "pytest_cov"}),
    ],
)
def test_marking_needs_no_plugin_that_is_idle(course, test, needed):
    lab = course(RIGHT, "- {id: a, marks: 1, suite: test_a.py}", files={"test_a.py": EASY + test})
    plugins = {name.partition(".")[0] for name in lab.plan.checks[0].suite.plugins}
    assert plugins & {"xdist", "pytest_mock", "pytest_cov"} == needed
    assert lab.mark(RIGHT).score == 1
