"""Suites through the real commands: what students see, regrading, bundles and Gradescope."""

import io
import json
import os
import subprocess
import sys
import zipfile

import pytest

from grader.authoring.bundle.format import read_bundle
from grader.authoring.bundle.gradescope import autograder_zip
from grader.marking.executors.cluster import _pack
from grader.marking.executors.pool_process import Job
from grader.planning.load import load_scheme
from helpers import Course, results_in, run_grader, scores, write, write_scheme

pytestmark = pytest.mark.slow
RIGHT = "def double(x):\n    return 2 * x\n"
WRONG = "def double(x):\n    return x + 2\n"
TESTS = """
    import pathlib, unittest
    from gradescope_utils.autograder_utils.decorators import hide_errors, visibility
    from lab import double

    class Open(unittest.TestCase):
        def test_files(self):
            for path in pathlib.Path("data").iterdir():
                x = int(path.read_text())
                self.assertEqual(double(x), 2 * x, "<b>twice</b>")

    class Shut(unittest.TestCase):
        def test_it(self):
            self.assertEqual(double(70001), 140002)

    class Later(unittest.TestCase):
        @visibility("after_due_date")
        def test_late(self):
            self.assertEqual(double(80001), 160002)

        @hide_errors("Try a large number.")
        def test_quiet(self):
            self.assertEqual(double(90001), 180002)
"""
CHECKS = """
    - {id: open, marks: 1, suite: "test_lab.py::Open"}
    - {id: shut, marks: 1, suite: "test_lab.py::Shut", hidden: true}
    - {id: later, marks: 1, suite: "test_lab.py::Later"}
"""
SECRETS = "140002", "160002", "180002"


@pytest.fixture
def scheme(tmp_path):
    write(tmp_path / "class", {"right/lab.py": RIGHT, "wrong/lab.py": WRONG})
    files = {"test_lab.py": TESTS, "data/two": "2"}
    return write_scheme(tmp_path / "staff", RIGHT, CHECKS, files=files)


def test_pages_hide_what_is_hidden_and_a_new_data_file_is_a_change(scheme, tmp_path):
    out = tmp_path / "out"

    def grade():
        done = run_grader("grade", scheme, tmp_path / "class", "--out", out, "--jobs", 1)
        assert done.returncode == 0, done.stderr
        return {name: scores(entry) for name, entry in results_in(out).items()}

    assert grade()["wrong"] == {"open": 1, "shut": 0, "later": 0}
    write(scheme.parent, {"data/three": "3"})
    assert [sum(entry.values()) for entry in grade().values()] == [3, 0]
    page = (out / "students/wrong.html").read_text()
    assert "Open::test_files" in page and "&lt;b&gt;twice" in page
    assert "Try a large number." in page
    assert not any(secret in page for secret in (*SECRETS, "test_late", "Shut"))
    assert all(secret in (out / "staff/wrong.html").read_text() for secret in SECRETS)


def test_a_bundle_has_only_the_public_tests(scheme, tmp_path):
    write(scheme.parent, {"data/three": "3"})
    bundle = tmp_path / "bundle"
    assert "`later` is left out" in run_grader("bundle", scheme, "--out", bundle).stdout
    assert "pytest" not in (bundle / ".grader/requirements.txt").read_text()
    (check,) = read_bundle(bundle).checks
    assert not any(secret in str(check) for secret in SECRETS)
    scheme.parent.rename(tmp_path / "gone")
    assert run_grader("check", bundle, tmp_path / "class/right").returncode == 0
    done = run_grader("check", bundle, tmp_path / "class/wrong")
    assert (done.returncode, "5 != 6" in done.stdout) == (1, True)


def test_gradescope_gets_each_test_with_its_visibility(scheme, tmp_path):
    assert run_grader("gradescope", scheme, "--out", tmp_path / "upload.zip").returncode == 0
    root = write(tmp_path / "autograder", {"submission/lab.py": WRONG, "results/.keep": ""})
    with zipfile.ZipFile(tmp_path / "upload.zip") as archive:
        archive.extractall(root / "source")
    assert "gradescope-utils" in (root / "source/requirements.txt").read_text()
    environment = os.environ | {"PYTHONPATH": str(root / "source/runner")}
    for step in "prepare", "mark":
        command = [sys.executable, "-P", "-m", "grader.authoring.bundle.autograder", step, root]
        subprocess.run(command, env=environment, check=True)
    results = json.loads((root / "results/results.json").read_bytes())
    tests = {test["name"]: test for test in results["tests"]}
    assert results["score"] == 1
    assert tests["Later::test_late"]["visibility"] == "after_due_date"
    assert "160002" in tests["Later::test_late"]["output"]
    visible = json.dumps([test for test in tests.values() if test["visibility"] == "visible"])
    assert not any(secret in visible for secret in SECRETS)


def test_files_that_only_a_run_reveals_travel_too(tmp_path, sandbox):
    tests = """
        import importlib, pathlib
        def test_it(submission):
            x = int(pathlib.Path(__file__).with_name("x.txt").read_text())
            assert submission.double(x) == importlib.import_module("wanted").VALUE
    """
    files = {"checks.py": tests, "x.txt": "3", "wanted.py": "VALUE = 6", "notes.txt": "private"}
    checks = "- {id: a, marks: 1, pytest: 'checks.py::test_it'}"
    scheme = write_scheme(tmp_path / "staff", RIGHT, checks, files=files)
    plan = Course(scheme, sandbox).plan
    wanted = {"checks.py", "model.py", "x.txt", "wanted.py"}
    assert set(_pack(Job(plan, scheme.parent, (), sandbox.isolation), False).files) == wanted
    zipped = zipfile.ZipFile(io.BytesIO(autograder_zip(load_scheme(scheme))[0])).namelist()
    assert {name[6:] for name in zipped if name.startswith("staff/")} == {*wanted, "scheme.yaml"}


def test_a_students_test_file_never_joins_the_suite(tmp_path):
    test = "import lab\ndef test(): assert lab.double(3) == 6"
    files = {"test_lab.py": test, "class/a/lab.py": RIGHT, "class/a/test_mine.py": test}
    scheme = write_scheme(tmp_path, RIGHT, "- {id: a, marks: 1, suite: .}", files=files)
    done = run_grader("grade", scheme, tmp_path / "class", "--out", tmp_path / "out")
    assert (done.returncode, "class/a/test_mine.py" in done.stderr) == (2, True)
