"""Workbooks, code pages, and what spreadsheets do to ids, dates and comments."""

import os
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from grader.core.errors import InputError
from grader.lms import workbook
from grader.lms.tables import read_table


def save(path, *rows, formats=None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    book.create_sheet("Notes").append(["Nothing here"])
    path.parent.mkdir(exist_ok=True)
    book.save(path)
    return path


def test_a_workbook_is_a_roster_and_a_gradebook(term):
    rows = ["Class list"], [], ["ID", "Name", "Lab"], [7, "Łucja Wąs", 2.5], [1001, "Bo Lund"]
    save(term.folder / "book.xlsx", *rows, formats={"A4": "000"})
    term.hand_in("007/lab.py")
    assert "Missing: Bo Lund (1001)" in term.grade("--roster", "book.xlsx")
    assert "2.5 -> 10" in term.export("book.xlsx")
    assert term.filled[3:] == [["007", "Łucja Wąs", "10"], ["1001", "Bo Lund", ""]]


def test_adjustments_in_a_workbook(term):
    term.hand_in("1/lab.py", "2/lab.py")
    term.grade()
    handed_in = datetime(2026, 3, 12, 18)
    rows = ["id", "submitted", "extension", "comment"], [1, handed_in, date(2026, 3, 12), "- Good"]
    path = save(term.folder / "marks/adjustments.xlsx", *rows, [2, handed_in])
    with pytest.raises(InputError, match="has changed"):
        _ = term.marks
    for modified in 4e9, 1:  # The blank CSV file never displaces it.
        os.utime(path, (modified, modified))
        assert "adjustments.xlsx was read" in term.grade()
        assert (term.marks, term.results["1"].comments) == ({"1": 10, "2": 6}, ("- Good",))


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (202612345678, "0.00E+00", "202612345678"),
        (2026123456789012345, "General", "2.02612345678901E+18"),
        (0.85, "0%", "85%"),
        (datetime(2026, 3, 9), "dd/mm/yyyy", "2026-03-09"),
        (datetime(2026, 3, 9), "dd/mm/yyyy hh:mm", "2026-03-09 00:00:00"),
        ('a,"b"\nc', "@", 'a,"b"\nc'),
    ],
)
def test_a_cell_is_read_as_what_it_holds(tmp_path, value, number_format, text):
    path = save(tmp_path / "a.xlsx", ["id"], [value], formats={"A2": number_format})
    assert read_table(path, ["id"]).rows[0][0] == text


def test_workbooks_that_are_refused(tmp_path, monkeypatch):
    path = save(tmp_path / "a.xlsx", ["id", "mark"], [1, "=1+1"])
    with pytest.raises(InputError, match="B2 has never been worked out"):
        read_table(path, ["id"])
    with pytest.raises(InputError, match="`Sheet` and `Notes`"):
        read_table(save(path, ["id"], [1]), ["id", "nothing here"])
    monkeypatch.setattr(workbook, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="limit of 5 cells"):
        read_table(save(path, ["id"], *[[1, 2]] * 3), ["id"])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big", bytes(workbook.MAX_UNPACKED_BYTES + 1))
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(path, ["id"])


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [("Błąd w pętli", "cp1250"), ("Größe", "mac_roman")],
)
def test_a_code_page_is_named_and_can_be_stated(term, comment, encoding):
    term.hand_in("1/lab.py")
    term.write("roster.csv", "ID,Name\n1,Łucja Wąs\n")
    term.write("marks/adjustments.csv", f"id,comment\n1,{comment}\n".encode(encoding))
    assert "adjustments.csv is not Unicode, and was read as" in term.grade()
    assert "not Unicode" not in term.grade("--roster", "roster.csv", "--encoding", encoding)
    assert (term.results["1"].name, term.results["1"].comments) == ("Łucja Wąs", (comment,))
    assert "cp1250" in term.grade("--encoding", "polish", status=2)


@pytest.mark.parametrize(
    ("words", "encoding"), [("做得很好", "gbk"), ("Иванов", "cp1251"), ("すずき", "cp932")]
)
def test_a_table_in_another_script_needs_its_encoding(term, words, encoding):
    term.hand_in("1/lab.py")
    term.grade()
    term.write("marks/adjustments.csv", f"id,comment\n1,{words}\n".encode(encoding))
    assert "--encoding" in term.grade(status=2)
    term.write("roster.csv", f"ID,Name\n1,{words}\n".encode(encoding))
    term.grade("--roster", "roster.csv", "--encoding", encoding)
    assert (term.results["1"].name, term.results["1"].comments) == (words, (words,))


def test_feedback_that_a_code_page_lacks_is_not_lost(term):
    term.hand_in("1/lab.py")
    term.write("marks/adjustments.csv", "id,comment\n1,做得很好\n")
    term.write("book.csv", "ID,Name,Lab,Feedback\n1,Łucja Wąs,,\n".encode("cp1250"))
    term.grade()
    term.export("book.csv", "--encoding", "cp1250")
    assert (term.filled[1][1], "做得很好" in term.filled[1][3]) == ("Łucja Wąs", True)


@pytest.mark.parametrize(
    ("row", "status", "words"),
    [
        ("1001.0,Good,", 0, "Graded 3"),
        ("hares,Good,", 0, "Graded 3"),
        ("2.02612E+11,Good,", 2, "has rounded an id"),
        ("7,Good,", 2, "one member of a team, whose work has the id `Hares`"),
        ("1001,#NAME?,", 2, "adjustments.csv:2: under `comment`, a spreadsheet has put `#NAME?`"),
        ("#REF!,Good,", 2, "under `id`"),
        ("1001,,3/16/2026 0:00", 0, "If a spreadsheet added the midnight"),
        ("1001,,46097", 2, "turned a date into the number"),
        ("1001,,16 March 2062", 0, "is in 2062"),
    ],
)
def test_what_spreadsheets_do_is_read_or_named(term, row, status, words):
    term.hand_in("202612345678/lab.py", "1001/lab.py", "Hares/lab.py")
    term.write("roster.csv", "ID,Group\n202612345678,\n1001,#N/A\n7,Hares\n8,Hares\n")
    term.write("marks/adjustments.csv", f"id,comment,extension\n{row}\n")
    said = term.grade("--roster", "roster.csv", status=status)
    assert words in said
    if not status:
        assert "roster.csv:3: a spreadsheet has put `#N/A`" in said
        assert any(result.comments for result in term.results.values()) == ("Good" in row)


def test_a_cell_that_is_merged_down_counts_in_each_row(tmp_path):
    book = Workbook()
    for row in ["Teams"], ["id", "team"], [1, "Hares"], [2], [3]:
        book.active.append(row)
    for cells in "A1:B1", "B3:B4":
        book.active.merge_cells(cells)
    book.save(tmp_path / "teams.xlsx")
    rows = read_table(tmp_path / "teams.xlsx", ["id"]).rows
    assert [row.cells for row in rows] == [["1", "Hares"], ["2", "Hares"], ["3", ""]]


def test_an_lms_gets_its_ids_back_as_it_wrote_them(term):
    term.write("book.csv", "Student,ID,Section,Lab (22)\nAda Quill,1001.0,2.0,\n")
    term.hand_in("1001/lab.py")
    term.grade()
    term.export("book.csv")
    assert term.filled[1] == ["Ada Quill", "1001", "2.0", "10"]
