"""Adjusting and publishing need only the marks folder, and can be done for one student."""

import shutil

from grader.records.final_marks import refresh
from grader.records.settle import settle
from helpers import ROOT, results_in, write

LATE = "late: {deadline: 2026-03-09 17:00, timezone: UTC, rate: 1 mark per day}"


def test_the_download_and_the_scheme_are_not_needed(lab):
    lab.set_scheme(top=LATE)
    lab.adjust("id,override,reason\n007,9,Appeal")
    lab.grade()
    shutil.rmtree(lab.work)
    shutil.rmtree(lab.staff)
    lab.adjust("id,override,reason,submitted\nbob,7,Appeal,\nann,,,2026-03-10 09:00")
    refresh(lab.out)
    assert lab.marks == {"007": 4, "ann": 9, "bob": 7}
    assert "7 / 10" in lab.page("students/bob")


def test_automatic_marks_of_format_1_open(tmp_path):
    stored = (ROOT / "tests/samples/automatic-1.json").read_bytes()
    sheet = (ROOT / "tests/samples/release-1/marks/adjustments.csv").read_bytes()
    write(
        tmp_path, {".grader/automatic.json": stored, ".grader/lock": "", "adjustments.csv": sheet}
    )
    settle(tmp_path, accept_loss=True, same=(), different=())
    released = results_in(ROOT / "tests/samples/release-1/marks")
    for name, entry in results_in(tmp_path).items():
        assert entry["score"] == released[name]["score"]


def test_a_comment_outlasts_a_grader_that_renames_its_group(lab, monkeypatch):
    lab.grade()
    before = lab["bob"].checks[0].group
    lab.adjust(f"id,comment\n{before},Double is not square.")
    monkeypatch.setattr("grader.checks.cases.replay.short_digest", lambda answers: f"new {answers}")
    for module in "commands.grade_class", "marking.regrade.cache_keys":
        monkeypatch.setattr(f"grader.{module}.grader_version", lambda: "99")
    for _ in range(2):
        assert "reached nobody" not in lab.grade()
        assert lab["bob"].checks[0].group != before
        assert [bool(lab[name].comments) for name in ("007", "ann", "bob")] == [True, False, True]
    lab.edit("class/bob/lab.py", "n * n", "n + 7")
    lab.grade()
    assert not lab["bob"].comments


def test_bad_input_makes_no_folder(lab):
    shutil.rmtree(lab.work)
    lab.out = lab.folder / "new/marks"
    lab.grade(status=2)
    assert not lab.out.parent.exists()
