"""What commit 00eed96 wrote still opens whole. The samples are its own output, never edited."""

import csv
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from helpers import ROOT, results_in, run_grader, scores, write

SAMPLE = ROOT / "tests/samples/release-1"
RELEASED = results_in(SAMPLE / "marks")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "course")


def regrade(folder, *options):
    arguments = "grade", "staff/scheme.yaml", "class", "--out", "marks", *options
    done = run_grader(*arguments, cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "Moved" not in done.stdout and "reached nobody" not in done.stdout
    return results_in(folder / "marks")


def what_students_get(entries):
    return {
        name: (entry["score"], scores(entry), entry.get("adjustments"), entry.get("comments"))
        for name, entry in entries.items()
    }


def test_its_marks_are_exported(folder):
    write(folder, {"roster.csv": "id,Sums\n" + "".join(f"{name},\n" for name in RELEASED)})
    done = run_grader("export", "marks", "--gradebook", "roster.csv", "--out", "a.csv", cwd=folder)
    assert "Entered 15 marks" in done.stdout, done.stderr
    with (folder / "a.csv").open(encoding="utf-8") as file:
        entered = {row["id"]: row["Sums"] for row in csv.DictReader(file)}
    assert entered == {name: str(entry["score"] or "") for name, entry in RELEASED.items()}


@pytest.mark.slow
def test_a_regrade_keeps_every_mark_and_comment(folder):
    for options in [], ["--fresh"]:
        assert what_students_get(regrade(folder, *options)) == what_students_get(RELEASED)
    for name in "staff/scheme.cases.json", "marks/adjustments.csv":
        assert (folder / name).read_bytes() == (SAMPLE / name).read_bytes()


@pytest.mark.slow
def test_its_adjustments_work_without_the_rest_of_the_folder(folder):
    shutil.rmtree(folder / "marks")
    write(folder, {"marks/adjustments.csv": (SAMPLE / "marks/adjustments.csv").read_bytes()})
    assert what_students_get(regrade(folder)) == what_students_get(RELEASED)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["right", "skips1", "sum1", "raises1", "syntax"])
def test_its_bundle_gives_the_same_marks_and_hints(folder, name):
    with zipfile.ZipFile(folder / "bundle.zip") as archive:
        archive.extractall(folder / "bundle")
    work = folder / "class" / name
    ours = run_grader("check", folder / "bundle", work, "--json")
    own = [sys.executable, folder / "bundle/check.py", work, "--json"]
    expected = [(c["id"], c["score"], c.get("hint")) for c in RELEASED[name]["checks"]]
    for done in ours, subprocess.run(own, capture_output=True):
        checks = json.loads(done.stdout)["checks"]
        assert [(c["id"], c["score"], c.get("hint")) for c in checks] == [
            check for check in expected if check[0] != "any"
        ]
