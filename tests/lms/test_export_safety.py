"""`export` writes all or nothing, over nothing else, and never skips a late policy."""

import errno
import io
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest

ADA = "Ada Quill_1_assignsubmission_file/lab.py"
HEADER = (
    "Identifier,Full name,Status,Grade,Maximum grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade)\n"
)


def worksheet(time):
    return f'{HEADER}Participant 1,Ada Quill,Submitted for grading,,10,Yes,"{time}",-\n'


@pytest.fixture
def marked(term):
    term.hand_in(ADA)
    term.write("sheet.csv", worksheet("9 March 2026, 9:04 AM"))
    term.grade()
    return term


@pytest.mark.parametrize("name", ["filled.csv", "filled-feedback.zip"])
def test_another_file_is_not_overwritten(marked, name):
    marked.write(name, "mine")
    assert "would be overwritten" in marked.export("sheet.csv", status=2)
    assert {path.name: path.read_text() for path in marked.folder.glob("filled*")} == {name: "mine"}


def test_its_own_earlier_output_is_replaced_unless_it_was_edited(marked):
    marked.export("sheet.csv")
    marked.hand_in(wrong=[ADA])
    marked.grade()
    marked.export("sheet.csv")
    assert marked.filled[1][3] == "0"
    marked.write("filled.csv", (marked.folder / "filled.csv").read_bytes() + b"A note\n")
    marked.export("sheet.csv", status=2)


@pytest.mark.parametrize("name", ["adjustments.csv", "record.json", "students/a.csv", "marks.csv"])
def test_nothing_goes_among_the_folders_own_files(marked, name):
    marked.run("export", "marks", "--gradebook", "sheet.csv", "--out", f"marks/{name}", status=2)


@pytest.mark.parametrize("moves", range(1, 7))
def test_a_failure_at_any_step_leaves_the_earlier_files(marked, monkeypatch, moves):
    marked.export("sheet.csv")
    marked.hand_in(wrong=[ADA])
    marked.grade()
    earlier = {path: path.read_bytes() for path in marked.folder.iterdir() if path.is_file()}
    replace, count = Path.replace, iter(range(99))

    def failing(source, target):
        if next(count) == moves:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    assert "Nothing was changed" in marked.export("sheet.csv", status=2)
    assert {p: p.read_bytes() for p in marked.folder.iterdir() if p.is_file()} == earlier


def test_a_worksheets_time_that_makes_work_late_holds_its_mark_back(marked):
    marked.write("sheet.csv", worksheet("13 March 2026, 9:04 AM"))
    assert "change its late penalty" in marked.export("sheet.csv", status=3)
    assert marked.filled[1][3] == ""
    marked.write("marks/adjustments.csv", "id,extension\n1,1 week\n")
    marked.grade()
    marked.export("sheet.csv")
    assert marked.filled[1][3] == "10"


def test_a_time_that_cannot_be_read_holds_the_total_back(marked):
    marked.write("sheet.csv", worksheet("3/4/2026 9:04"))
    marked.export("sheet.csv", status=3)
    marked.grade("--roster", "sheet.csv")
    assert marked.results["1"].awaiting == ("submitted",)


@pytest.mark.parametrize("heading", ["Submission Time", "submission_timestamp"])
def test_a_rosters_column_of_times_counts(term, heading):
    term.hand_in("ada/lab.py")
    term.write("grades.csv", f"id,{heading},Lab\nada,2026-03-10 21:04:55 -0800,\n")
    term.grade()
    term.export("grades.csv", status=3)
    term.grade("--roster", "grades.csv")
    term.export("grades.csv")
    assert term.filled[1][2] == "8"


def test_a_workbooks_other_cells_keep_their_values(term):
    cells = {
        (85, '0"%"'): "85%",
        (85, "0\\%"): "85%",
        (0.85, "0%"): "85%",
        ("One_x000D_\nTwo", "General"): "One\nTwo",
        (True, "General"): "TRUE",
        (timedelta(hours=26, seconds=190), "[h]:mm:ss"): "26:03:10",
    }
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "Lab", *"abcdef"])
    book.active.append(["ada", None, *(value for value, _ in cells)])
    for cell, (_, shown_as) in zip(book.active[2][2:], cells, strict=True):
        cell.number_format = shown_as
    book.save(data)
    term.write("book.xlsx", data.getvalue())
    term.hand_in("ada/lab.py")
    term.grade()
    term.export("book.xlsx")
    assert term.filled[1] == ["ada", "10", *cells.values()]
