"""The manual's examples, through the commands that a lecturer and a student would use."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from helpers import ROOT, results_in, run_grader, tool, write

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "docs/examples"
MARKS = {
    "c": {"right": 10, "lucky": 10, "overflow": 4, "no-semicolon": 0},
    "java": {"right": 10, "unfinished": 6, "empty-list": 6},
    "commands": {"right": 2, "case": 1},
    "sql": {"right": 2, "no-filter": 0},
}


@pytest.fixture(autouse=True)
def tools():
    tool("gcc"), tool("javac")


def succeeds(*arguments):
    done = run_grader(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", MARKS)
def test_the_example_is_marked(name, tmp_path):
    folder = EXAMPLES / name
    succeeds(
        "grade", folder / "scheme.yaml", folder / "submissions", "--out", tmp_path, "--jobs", 1
    )
    assert {who: entry["score"] for who, entry in results_in(tmp_path).items()} == MARKS[name]


@pytest.mark.parametrize(
    ("name", "work", "words"),
    [
        ("c", "overflow", "writes past the end of `marks`"),
        ("java", "unfinished", "there is no method `mean"),
        pytest.param("commands", "case", "1 / 2", marks=pytest.mark.thorough),
        pytest.param("sql", "no-filter", "0 / 2", marks=pytest.mark.thorough),
    ],
)
def test_a_bundle_checks_work_and_holds_no_secret(name, work, words, tmp_path):
    succeeds("bundle", EXAMPLES / name / "scheme.yaml", "--out", tmp_path)
    shutil.copytree(EXAMPLES / name / "submissions" / work, tmp_path, dirs_exist_ok=True)
    done = subprocess.run(
        [sys.executable, "check.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1 and words in done.stdout, done.stdout + done.stderr
    (manifest,) = tmp_path.rglob("bundle.json")
    for check in json.loads(manifest.read_text())["checks"]:
        assert not any("Hidden" in file for file in check.get("suite", {}).get("files", ()))


def test_the_gradescope_zip_has_the_tests_and_installs_the_jdk(tmp_path):
    succeeds("gradescope", EXAMPLES / "java/scheme.yaml", "--out", tmp_path / "lab.zip")
    with zipfile.ZipFile(tmp_path / "lab.zip") as archive:
        assert b"default-jdk-headless" in archive.read("setup.sh")
        wanted = {"staff/tests/HiddenTest.java", "runner/grader/languages/java/runner/JUnit5.java"}
        assert wanted <= set(archive.namelist())


def test_init_drafts_from_inputs_and_outputs(tmp_path):
    cases = {"a.in": "2\r\n1 3\r\n", "a.out": "1 above the mean", "secret/b.in": "1\n5\n"}
    tests, model = write(tmp_path / "tests", cases), EXAMPLES / "c/model.c"
    said = succeeds("init", model, "--tests", tests, "--file", "above.c", "--out", tmp_path / "a")
    assert "the reference earns 2 / 2" in said
    public, hidden = (tmp_path / "a/scheme.yaml").read_text().split("hidden: true")
    assert "a.in" in public and "b.in" in hidden
    assert "Work that does nothing fails" in succeeds("audit", tmp_path / "a/scheme.yaml")
    write(tests, {"secret/b.out": "7 above the mean"})
    done = run_grader("init", model, "--tests", tests, "--out", tmp_path / "b")
    assert "b.out: given b.in, model.c prints '0 above" in done.stderr
    assert not (tmp_path / "b").exists()


def test_init_drafts_from_junit_tests(tmp_path):
    java = EXAMPLES / "java"
    said = succeeds("init", java / "model/Stats.java", "--tests", java / "tests", "--out", tmp_path)
    assert "2 checks: the reference earns 4 / 4" in said and "names say: HiddenTest." in said
    assert 'suite: "tests/StatsTest.java"' in (tmp_path / "scheme.yaml").read_text()
