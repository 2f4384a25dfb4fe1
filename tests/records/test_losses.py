"""Decisions that have gone, or been put back, stop every command. A backup restores them."""

import os
import shutil
import zipfile

import openpyxl
import pytest

from helpers import ROOT

pytestmark = pytest.mark.slow


def sheet(course, marks):
    course.write("marks/adjustments.csv", f"id,override,reason\nbo,{marks},Appeal\n")


def workbook(course, marks):
    book = openpyxl.Workbook()
    for row in ["id", "override", "reason"], ["bo", marks, "Appeal"]:
        book.active.append(row)
    book.save(course.out / "adjustments.xlsx")


def assert_everything_stops(course, name):
    before = course.files()
    for _ in range(2):
        assert name in course.grade(status=2)
    course.export(status=2)
    assert "--accept-loss" in course.said
    for command in ["review"], ["backup"], ["similarity", "--out", "pairs"]:
        assert name in course.run(*command, "marks", status=2)
    assert course.files() == before


@pytest.fixture
def decided(marked):
    """Monday's files are in `monday`, and both marks have changed since."""
    for marks in 2, 7:
        shutil.rmtree("monday", ignore_errors=True)
        shutil.copytree("marks", "monday")
        sheet(marked, marks)
        marked.grade()
        marked.override("ada", marks)
    return marked


@pytest.mark.parametrize("name", ["review.sqlite", "adjustments.csv", "record.json"])
@pytest.mark.parametrize("is_older", [False, True])
def test_a_lost_file_stops_everything_until_it_is_restored(decided, name, is_older):
    os.rename(f"marks/{name}", "kept")
    if is_older:
        shutil.copyfile(f"monday/{name}", f"marks/{name}")
    assert_everything_stops(decided, name)
    os.replace("kept", f"marks/{name}")
    assert decided.export() == {"ada": "7", "bo": "7"}


@pytest.mark.parametrize(
    ("name", "marks"),
    [("review.sqlite", (2, 7)), ("adjustments.csv", (7, 2)), ("record.json", (7, 7))],
)
def test_staff_can_say_that_they_mean_it(decided, name, marks):
    shutil.copyfile(f"monday/{name}", f"marks/{name}")
    decided.settle("--accept-loss")
    assert tuple(decided.marks.values()) == marks
    decided.grade()
    assert tuple(map(int, decided.export().values())) == marks


def test_an_older_sheet_that_no_run_saw_is_known_by_its_time(decided):
    sheet(decided, 5)
    os.utime("marks/adjustments.csv", (1e9, 1e9))
    assert_everything_stops(decided, "adjustments.csv")


def test_a_sheet_with_nothing_in_it_is_no_loss(marked):
    os.remove("marks/adjustments.csv")
    marked.grade()
    assert marked.export() == {"ada": "8", "bo": "8"}


@pytest.mark.parametrize("older", ["adjustments.csv", "adjustments.xlsx"])
def test_no_time_chooses_between_two_sheets(marked, older):
    workbook(marked, 3)
    os.utime(f"marks/{older}", (1e9, 1e9))
    marked.grade()
    assert marked.marks["bo"] == 3
    sheet(marked, 4)
    os.utime(f"marks/{older}", (1e9, 1e9))
    assert "both hold decisions" in marked.grade(status=2)


def test_a_lost_workbook_is_noticed_beside_the_blank_sheet(marked):
    workbook(marked, 3)
    marked.grade()
    os.remove("marks/adjustments.xlsx")
    assert_everything_stops(marked, "adjustments.xlsx")


def test_an_open_app_saves_nothing_to_an_older_store(decided):
    app = decided.open_review()
    shutil.copyfile("monday/review.sqlite", "marks/review.sqlite")
    decided.override("ada", 3, app, status=500)
    decided.settle("--accept-loss")
    decided.override("ada", 3, app)
    assert decided.marks["ada"] == 3


def test_a_backup_restores_a_lost_folder_but_not_in_silence_over_later_marks(decided):
    app = decided.open_review()
    decided.run("backup", "marks", "--out", "backup.zip")
    assert "exists already" in decided.run("backup", "marks", "--out", "backup.zip", status=2)
    decided.override("ada", 1, app)
    with zipfile.ZipFile("backup.zip") as archive:
        archive.extractall("marks")
        assert_everything_stops(decided, "review.sqlite")
        shutil.rmtree("marks")
        archive.extractall("marks")
    decided.run("grade", "--out", "marks")
    assert decided.export() == {"ada": "7", "bo": "7"}


def test_a_restored_backup_still_holds_a_row_that_was_for_older_work(marked):
    sheet(marked, 0)
    marked.grade()
    marked.download({"ada/lab.py": "Ada", "bo/lab.py": "Bo, second try"})
    marked.grade()
    marked.run("backup", "marks", "--out", "backup.zip")
    shutil.rmtree("marks")
    shutil.unpack_archive("backup.zip", "marks")
    marked.run("grade", "--out", "marks")
    assert marked.marks == {"ada": 8, "bo": None}


@pytest.mark.parametrize("name", ["review.sqlite", "adjustments.csv"])
def test_a_released_folder_notices_too(course, name):
    shutil.copytree(ROOT / "tests/samples/release-2/marks", course.out)
    os.remove(course.out / name)
    course.export(status=2)
    assert f"{name}: it is missing" in course.said
