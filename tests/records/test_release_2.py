"""What commit 24ef346 wrote still opens whole. The samples are its own output, never edited.

Its marks folder has every kind of decision that `review` can store, and a similarity report.
"""

import json
import shutil
import subprocess
import sys
import zipfile
from typing import get_args

import pytest

from grader.records.adjustments.decisions import Decision, Shares
from grader.review.classroom import Classroom
from helpers import ROOT, results_in, run_grader, scores

SAMPLE = ROOT / "tests/samples/release-2"
RELEASED = results_in(SAMPLE / "marks")
DECIDED = "score adjustments awaiting comments placed_comments rubric_items settled_flags flags"
GRADE = "grade", "staff/scheme.yaml", "class", "--out", "marks"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "course")


def decided(entry):
    return scores(entry), {field: entry.get(field) for field in DECIDED.split()}


def test_review_opens_with_every_kind_of_decision(folder):
    room = Classroom(folder / "marks")
    kinds = {type(made) for change in room.decisions.changes for made in change.entries.values()}
    assert kinds == set(get_args(Decision)) - {Shares}  # That came with format 2.
    totals = {name: standing.final.score for name, standing in room.standings.items()}
    assert totals == {"11": 15, "12": None, "13": 6.5, "14": 9, "15": 14}


def test_export_fills_in_the_worksheet_as_the_release_did(folder):
    files = "--gradebook", "worksheet.csv", "--out", "again.csv"
    done = run_grader("export", "marks", *files, cwd=folder)
    assert "Entered 4 marks" in done.stdout, done.stderr
    expected = (SAMPLE / "filled.csv").read_bytes()
    for then, now in [  # An override is now worded as the mark that was given.
        (b"totals: One slip: +1", b"totals was set to 1: One slip"),
        (b"dearest: Nearly right: +1", b"dearest was set to 1: Nearly right"),
        (b"On appeal: +2", b"The final mark was set to 9: On appeal"),
    ]:
        expected = expected.replace(then, now)
    assert (folder / "again.csv").read_bytes() == expected


@pytest.mark.slow
def test_a_regrade_keeps_every_decision_and_the_similarity_report(folder):
    done = run_grader(*GRADE, "--roster", "worksheet.csv", cwd=folder)
    assert done.returncode == 0, done.stderr
    for name, entry in results_in(folder / "marks").items():
        assert decided(entry) == decided(RELEASED[name])
    for name in "review.sqlite", "adjustments.csv", "similarity/similarity.json":
        assert (folder / "marks" / name).read_bytes() == (SAMPLE / "marks" / name).read_bytes()
    assert 'href="similarity/index.html"' in (folder / "marks/index.html").read_text("utf-8")


@pytest.mark.slow
def test_the_similarity_report_can_be_made_again_in_place(folder):
    done = run_grader("similarity", "marks", "--out", "marks/similarity", cwd=folder)
    assert done.returncode == 0, done.stderr
    old, new = (
        json.loads((top / "marks/similarity/similarity.json").read_bytes())["pairs"]
        for top in (SAMPLE, folder)
    )
    assert {(pair["a"], pair["b"]) for pair in new} == {(pair["a"], pair["b"]) for pair in old}


@pytest.mark.slow
@pytest.mark.parametrize("student", ["Ada Alder_11", "Bo Birch_12", "Di Elm_14"])
def test_the_bundle_with_a_suite_gives_the_same_marks(folder, student):
    with zipfile.ZipFile(folder / "bundle.zip") as archive:
        archive.extractall(folder / "bundle")
    work = folder / "class" / f"{student}_assignsubmission_file"
    ours = run_grader("check", folder / "bundle", work, "--json")
    own = [sys.executable, folder / "bundle/check.py", work, "--json"]
    public = scores(RELEASED[student[-2:]])
    del public["secret"]
    for done in ours, subprocess.run(own, capture_output=True):
        assert scores(json.loads(done.stdout)) == public


@pytest.mark.slow
@pytest.mark.parametrize("student", ["Ada Alder_11", "Bo Birch_12"])
def test_a_bundle_of_format_2_gives_the_same_marks(student):
    work = SAMPLE / "class" / f"{student}_assignsubmission_file"
    done = run_grader("check", ROOT / "tests/samples/bundle-2", work, "--json")
    public = scores(RELEASED[student[-2:]])
    del public["secret"]
    assert scores(json.loads(done.stdout)) == public
