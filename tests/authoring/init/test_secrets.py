"""`init` hands out nothing that a course has marked as secret, and stops where it cannot tell."""

import json
import random

import pytest
import yaml

from grader.authoring.init.draft import write_draft
from grader.authoring.init.redaction import secrets_at
from grader.authoring.markers import MarkerError, secrets_in_file
from grader.core.errors import InputError
from helpers import write

pytestmark = pytest.mark.slow

DOUBLE = "def double(x: int):\n    return 2 * x\n"
GRADESCOPE_TESTS = """
    import unittest
    from gradescope_utils.autograder_utils.decorators import visibility
    from lab import double

    class Public(unittest.TestCase):
        @visibility("visible")
        def test_small(self):
            self.assertEqual(double(1), 2)

    class Plain(unittest.TestCase):
        def test_large(self):
            self.assertEqual(double(70001), 140002)
"""


def cell(source, kind="code", **metadata):
    return {"cell_type": kind, "source": source, "metadata": metadata}


def notebook(*cells, **metadata):
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}).encode()


def draft(folder, name, files, **options):
    """Returns the starter's text and the checks, by id."""
    write(folder, files)
    write_draft(folder / name, folder / "out", **options)
    (starter,) = (folder / "out").glob("starter.*")
    checks = yaml.safe_load((folder / "out/scheme.yaml").read_text("utf-8"))["checks"]
    return starter.read_text("utf-8"), {check["id"]: check for check in checks}


def public(checks):
    return str([check for check in checks.values() if not check.get("hidden")])


def test_a_python_file(tmp_path):
    model = '''
        RATE = 70001  # SOLUTION
        SHOWN = 5
        ### BEGIN SOLUTION
        import fractions
        TABLE = [70002]
        def secret_helper(x):
            return x
        ### END SOLUTION

        class Box:
            size = 70003  # SOLUTION

        def double(x: int):
            """Doubles.

            >>> double(4)
            8

            BEGIN HIDDEN TESTS
            >>> double(70004)
            140008

            END HIDDEN TESTS
            """
            return 2 * secret_helper(x)  # SOLUTION

        assert double(1) == 2
        assert double(
            70005
        ) == 140010  # HIDDEN
        # HIDDEN
        import answers
        assert double(70006) == 140012

        # BEGIN SOLUTION
        def triple(x: int, by=70007):
            """Uses 70008."""
            return 3 * x
        # END SOLUTION
    '''
    starter, checks = draft(tmp_path, "lab.py", {"lab.py": model, "answers.py": "X = 1"})
    for secret in "7000", "secret_helper", "fractions", "answers":
        assert secret not in starter + public(checks)
    for shown in "RATE = ...", "SHOWN = 5", ">>> double(4)", "def triple(x, by=...):":
        assert shown in starter
    assert checks["double-examples"]["examples"] == ["double(4) == 8", "double(1) == 2"]
    assert checks["double-hidden"]["hidden"]
    assert checks["double-hidden"]["examples"] == [
        "double(70005) == 140010",
        "double(70006) == 140012",
    ]
    assert "provide" not in yaml.safe_load((tmp_path / "out/scheme.yaml").read_text("utf-8"))


def test_an_nbgrader_notebook(tmp_path):
    written = cell("![](attachment:a.png) 70001", "markdown", nbgrader={"solution": True})
    model = notebook(
        cell(f"# Uses 70002\nSCALE = 70003\n{DOUBLE}one = SCALE * 0", nbgrader={"solution": True}),
        cell(
            "kept = double(1)\nassert double(2) == 4\n### BEGIN HIDDEN TESTS\n"
            "assert double(70004) == 140008\n### END HIDDEN TESTS",
            nbgrader={"grade": True},
        ),
        written | {"attachments": {"a.png": {"image/png": "70005"}}},
        cell("Why?\n=== BEGIN MARK SCHEME ===\n70006\n=== END MARK SCHEME ===\nSay.", "markdown"),
        cell("How?\nBEGIN SOLUTION\n70007\nEND SOLUTION", "markdown", nbgrader={"solution": True}),
        cell("%%writefile notes.txt\nshown\n# BEGIN SOLUTION\n70008\n# END SOLUTION"),
    )
    starter, checks = draft(tmp_path, "lab.ipynb", {"lab.ipynb": model})
    assert "7000" not in starter + public(checks)
    assert ["".join(stored["source"]) for stored in json.loads(starter)["cells"]] == [
        "def double(x):\n    raise NotImplementedError\n\none = ...",
        "",
        "*Write your answer here.*",
        "Why?\nSay.",
        "How?\n*Write your answer here.*",
        "%%writefile notes.txt\nshown",
    ]
    assert "kept" not in checks
    assert checks["double-hidden"]["examples"] == ["double(70004) == 140008"]


def test_an_otter_notebook(tmp_path):
    config = '""" # BEGIN TEST CONFIG\nhidden: true\n""" # END TEST CONFIG\n'
    model = notebook(
        cell("# ASSIGNMENT CONFIG\ntoken: t70001", "raw"),
        cell("import math\nimport random\nrandom.seed(70002)  # SEED"),
        cell("```otter\n# BEGIN QUESTION\nname: q70003\n```", "markdown"),
        cell("# BEGIN SOLUTION", "raw"),
        cell('def double(x: int):\n    """Doubles."""\n    return 2 * x  # SOLUTION'),
        cell("It takes 70004 steps.", "markdown"),
        cell("# END SOLUTION", "raw"),
        cell("# BEGIN TESTS", "raw"),
        cell("# a hidden one\ndouble(70005) == 140010"),
        cell(f"{config}double(70006) == 140012"),
        cell("assert double(70007,\n) == 140014  # HIDDEN"),
        cell("# END TESTS", "raw"),
        cell("# END QUESTION", "raw"),
        cell("## Ignore ##\n70008", "markdown"),
        cell("Why?\n\n**Solution:** 70009", "markdown"),
        otter={"tests": "70000"},
    )
    starter, checks = draft(tmp_path, "lab.ipynb", {"lab.ipynb": model})
    assert "7000" not in starter + public(checks)
    assert "Doubles." in starter and "import math" in starter and "QUESTION" not in starter
    assert len(checks["double-hidden"]["examples"]) == 3


@pytest.mark.parametrize(
    ("doubtful", "cause"),
    [
        (cell("x = 1\n### BEGIN ANSWER\ny = 2\n### END ANSWER"), "cell 2, line 2: `### BEGIN AN"),
        (cell("### START CODE HERE ###\ny = 2\n### END CODE HERE ###"), "not understood"),
        (cell("y = 2  # INSTRUCTOR ONLY"), "not understood"),
        (cell("# solution starts\ny = 2"), "not understood"),
        (cell("# SOLUTION START\ny = 2\n# SOLUTION END"), "not understood"),
        (cell("# INSTRUCTOR NOTE: it is 2"), "not understood"),
        (cell('"""Task.\n\nMARK SCHEME: one for 2\n"""'), "not understood"),
        (cell("Why?\n\n## Mark scheme\nOne for 2.", "markdown"), "not understood"),
        (cell("Why? **SOLUTION:** It is 2.", "markdown"), "not understood"),
        (cell(":::{solution}\nIt is 2.\n:::", "markdown"), "not understood"),
        (cell("<!-- BEGIN RUBRIC -->\nTwo marks.", "markdown"), "not understood"),
        (cell("y = 2", tags=["instructor-only"]), "tag `instructor-only`"),
        (cell("y = 2", solution2="hidden"), "has `solution2`"),
        (cell("## SOLUTION", "markdown"), "not clear what"),
        (cell("### BEGIN SOLUTION\ny = 2"), "has no `END SOLUTION`"),
        (cell("# BEGIN SOLUTION", "raw"), "cell 2, line 1: `BEGIN SOLUTION` has no"),
        (cell("y = 2\n# END HIDDEN TESTS"), "has no `BEGIN HIDDEN TESTS`"),
    ],
)
def test_a_doubtful_marker_stops_it(tmp_path, doubtful, cause):
    with pytest.raises(InputError, match=cause):
        draft(tmp_path, "lab.ipynb", {"lab.ipynb": notebook(cell(DOUBLE), doubtful)})
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "marked",
    [
        cell("# HIDDEN TEST 1\nassert double(70001)"),
        cell("# HIDDEN TESTS: edge cases\nassert double(70001)"),
        cell("n = 1\n# HIDDEN - a large one\nassert double(70001)"),
        cell("assert double(70001)  # HIDDEN (large)"),
        cell("n = 1\n# It comes to 70001  # SOLUTION NO PROMPT"),
        cell("n = 70001  # solution"),
        cell("n = 70001  #Solution no prompt"),
        cell("# SOLUTION: by doubling\nn = 70001"),
        cell("Why?\n\n```python\nn = 70001  # SOLUTION\n```", "markdown"),
    ],
)
def test_a_marker_may_have_a_label_or_end_a_line_of_prose(tmp_path, marked):
    model = notebook(cell(DOUBLE), marked)
    secrets = secrets_at(write(tmp_path, {"lab.ipynb": model}) / "lab.ipynb")
    assert "70001" not in secrets.blanked(model.decode())


def test_ordinary_words_are_no_markers(tmp_path):
    model = notebook(
        cell("# HIDDEN LAYER 2\n# Answer: below\nANSWER: int = 0\nmark_scheme: dict = {}"),
        cell("The mark scheme is online. A `# SOLUTION` line is removed.", "markdown"),
        cell("# hidden layer\nn = 5  # hidden\n# YOUR ANSWER HERE\n# the solution is\n# END"),
        cell("x = 2  # solution of the warm-up"),
        cell('begin_tests()\nsql = "BEGIN TRANSACTION"', tags=["answer", "hide-cell"]),
        cell("Solutions are due.\n```\nBEGIN TRANSACTION\n```\n**Answer:**", "markdown"),
    )
    assert not secrets_at(write(tmp_path, {"lab.ipynb": model}) / "lab.ipynb")


def test_every_line_inside_a_block_is_secret_or_else_the_file_is_refused():
    chooser = random.Random(0)
    pieces = ["x = 1", "    y = 2", "", "# HIDDEN", "z = 3  # SOLUTION", "def f():", "# %%"]
    blocks = ["SOLUTION", "HIDDEN TESTS", "MARK SCHEME"]
    pieces += [f"### {edge} {block}" for edge in ("BEGIN", "END") for block in blocks]
    accepted = 0
    for _ in range(2000):
        lines = chooser.choices(pieces, k=chooser.randint(1, 6))
        try:
            marked = secrets_in_file("\n".join(lines))
        except MarkerError:
            continue
        depth = 0
        for number, line in enumerate(lines, 1):
            depth += ("BEGIN" in line) - ("END" in line)
            assert number in marked or not depth, lines
        assert depth == 0
        accepted += "BEGIN" in "".join(lines)
    assert accepted > 10


def test_a_helper_with_a_solution_in_it_is_not_provided(tmp_path):
    files = {"lab.py": f"import helper\n{DOUBLE}", "helper.py": "X = 1  # SOLUTION"}
    with pytest.raises(InputError, match=r"helper\.py: students would be given this file"):
        draft(tmp_path, "lab.py", files)


def test_a_test_file_with_a_hidden_part_is_hidden(tmp_path):
    files = {
        "lab.py": DOUBLE,
        "tests/test_a.py": "import lab\ndef test(): assert lab.double(1) == 2",
        "tests/test_b.py": "import lab\n# HIDDEN\ndef test(): assert lab.double(9) == 18",
    }
    _, checks = draft(tmp_path, "lab.py", files, tests=tmp_path / "tests")
    hidden = {check["suite"]: check.get("hidden") for check in checks.values() if "suite" in check}
    assert hidden == {"tests/test_a.py": None, "tests/test_b.py": True}


def test_a_docstring_with_a_hidden_example_is_hidden(tmp_path):
    model = '''
        def double(x):
            """
            >>> double(70001)  # HIDDEN
            140002
            """
            return 2 * x
    '''
    starter, checks = draft(tmp_path, "lab.py", {"lab.py": model}, tests=tmp_path / "lab.py")
    assert checks["double-docstring"]["hidden"]
    assert "70001" not in starter and "140002" not in starter


def test_the_runners_visibility_is_written_into_the_scheme(tmp_path):
    runner = "from x import JSONTestRunner as Runner\nRunner(visibility='after_published')"
    files = {"lab.py": DOUBLE, "tests/test_lab.py": GRADESCOPE_TESTS, "run_tests.py": runner}
    _, checks = draft(tmp_path, "lab.py", files, tests=tmp_path / "tests", add_checks=True)
    visibilities = [checks[name].get("visibility") for name in ("public-tests", "plain-tests")]
    assert visibilities == [None, "after_published"]
    assert "70001" not in (tmp_path / "out/support.py").read_text("utf-8")


def test_planning_reads_the_runners_visibility_too(course):
    def visibilities(runner, key=""):
        files = {"tests/test_lab.py": GRADESCOPE_TESTS, "run_tests.py": runner}
        made = course(DOUBLE, f"- {{id: a, marks: 1, suite: tests, {key}}}", files=files)
        return sorted(test.visibility for test in made.check(DOUBLE).tests)

    assert visibilities("x.JSONTestRunner(visibility='hidden')") == ["hidden", "visible"]
    assert visibilities("JSONTestRunner(stream=f, visibility=None)") == ["visible", "visible"]
    with pytest.raises(InputError, match=r"run_tests\.py:1: the `visibility` given"):
        visibilities("JSONTestRunner(**options)")
    assert visibilities("JSONTestRunner(**options)", "visibility: hidden") == ["hidden", "visible"]
