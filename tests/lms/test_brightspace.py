"""Brightspace, from the download to the grade file and the feedback zip."""

from datetime import datetime

import pytest

BOOK = """\
OrgDefinedId,Username,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:20 Weight:5>,\
Quiz Points Grade <Numeric MaxPoints:3>,Calculated Final Grade Numerator,End-of-Line Indicator
#004101,#aquill,Quill,Ada,,2,2,#
#004102,#breed,Reed - Smith,Bo,,,0,#
#004103,#cmarsh,Marsh,Cy,,,0,#
"""


@pytest.mark.parametrize("file", ["/lab.py", " - lab.py"])
def test_the_last_attempt_is_marked_and_goes_back(term, file):
    ada, bo = "52011-88402 - Ada Quill", "52012-88402 - Reed - Smith, Bo"
    term.hand_in(
        f"{ada} - Mar 9, 2026 1224 PM{file}",
        f"{bo} - 10 March 2026 9:04 PM{file}",
        wrong=[f"{ada} - Mar 9, 2026 904 AM{file}", f"{ada} - Mar 9, 2026 1201 AM{file}"],
    )
    term.write("class/index.html", "<html></html>")
    term.write("book.csv", BOOK)
    said = term.grade("--roster", "book.csv")
    assert "from Brightspace" in said and "Missing: Cy Marsh" in said
    assert term.marks == {"52011": 10, "52012": 8}
    assert term.results["52011"].origin.submitted == datetime(2026, 3, 9, 12, 24)
    assert "is out of 20" in term.export("book.csv", status=2)
    term.export("book.csv", "--scale")
    assert term.filled[0][-1] == "End-of-Line Indicator"
    assert term.filled[1:] == [
        ["#004101", "#aquill", "20", "2", "#"],
        ["#004102", "#breed", "16", "", "#"],
        ["#004103", "#cmarsh", "", "", "#"],
    ]
    assert (list(term.feedback), "8 / 10" in term.feedback[bo]) == ([ada, bo], True)
    assert "no assignment in it" in term.export("book.csv", "--column", "Essay", status=2)


def test_namesakes_are_told_apart_only_by_a_student_number(term):
    term.write("book.csv", BOOK.replace("Marsh,Cy", "Quill,Ada").replace("Reed - Smith", "Reed"))
    term.hand_in(
        "1-9 - Ada Quill - Mar 9, 2026 904 AM/lab.py", "2-9 - Bo Reed - Mar 9, 2026 904 AM/lab.py"
    )
    term.grade()
    assert "unclear which work is theirs" in term.export("book.csv", "--no-scale", status=3)
    (term.folder / "class/1-9 - Ada Quill - Mar 9, 2026 904 AM").rename(
        term.folder / "class/1-9 - 004103 Ada Quill - Mar 9, 2026 904 AM"
    )
    term.grade()
    term.export("book.csv", "--no-scale")
    assert [row[2] for row in term.filled[1:]] == ["", "10", "10"]


def test_attempts_whose_order_is_unknown_are_not_guessed_between(term):
    term.hand_in(
        "1-9 - Ada Quill - 03-04-2026 904 AM/lab.py",
        "1-9 - Ada Quill - 04-03-2026 904 AM/lab.py",
        "2-9 - Bo Reed - Mar 8, 2026 904 AM/helper.py",
        "2-9 - Bo Reed - Mar 9, 2026 904 AM/lab.py",
    )
    assert "cannot be read" in term.grade(status=3)
    assert term.marks == {"1": None, "2": 10}
    assert "An earlier attempt had helper.py" in term.results["2"].flags[0]


@pytest.mark.parametrize("policy", [True, False])
@pytest.mark.parametrize("extension", ["2 days", "11 March 2026"])
def test_an_extension_moves_before(term, extension, policy):
    if not policy:
        term.set_scheme("")
    late = [f"{n}-9 - Student {n} - Mar 11, 2026 904 AM/lab.py" for n in (1, 2, 3)]
    term.hand_in(*late, wrong=[f"{n}-9 - Student {n} - Mar 8, 2026 904 AM/lab.py" for n in (1, 2)])
    term.write("marks/adjustments.csv", f"id,extension\n1,{extension}\n3,{extension}\n")
    assert "Notice" not in term.grade("--before", "2026-03-09 17:00")
    assert term.marks == {"1": 10, "2": 0, "3": 10}


def test_work_that_is_too_late_even_with_an_extension_is_missing(term):
    term.write("book.csv", BOOK)
    term.hand_in(
        "1-9 - Ada Quill - Mar 20, 2026 904 AM/lab.py", "3-9 - Cy Marsh - Mar 8, 2026 904 AM/lab.py"
    )
    term.write("marks/adjustments.csv", "id,extension\n1,2 days\n")
    said = term.grade("--before", "2026-03-09 17:00", "--roster", "book.csv")
    assert term.marks == {"3": 10} and "Missing: Ada Quill (aquill)" in said


def test_the_grade_file_keeps_what_the_import_needs(term):
    term.hand_in("004101/lab.py")
    term.grade()
    term.write("book.csv", "Org Defined ID,Lab Points Grade,End-of-Line Indicator\n#004101,,\n")
    term.export("book.csv")
    assert term.filled[1] == ["#004101", "10", "#"]
    term.write("book.csv", "OrgDefinedId,Lab Note,Indicateur de fin de ligne\n#004101,,#\n")
    assert "no assignment in it" in term.export("book.csv", status=2)


def test_a_waived_penalty_is_said_not_to_move_before(term):
    attempt = "1-9 - Ada Quill - Mar {}, 2026 904 AM/lab.py".format
    term.hand_in(attempt(11), wrong=[attempt(8)])
    term.write("marks/adjustments.csv", "id,extension\n1,waived\n")
    assert "does not move --before" in term.grade("--before", "2026-03-09 17:00")
    assert term.marks == {"1": 0}


@pytest.mark.parametrize("who", ["N0000001 - Ada Quill-Reed", "Ada Quill- Reed N0000001"])
def test_a_name_with_no_space_before_its_dash(term, who):
    early, later = "8 March, 2026 926 PM", "10 March, 2026 1005 AM"
    term.hand_in(f"41-52 - {who}- {later} - lab.py", wrong=[f"41-52 - {who}- {early} - lab.py"])
    term.grade()
    (person,) = term.results["41"].origin.people
    assert (term.marks, person.ids["student_id"]) == ({"41": 9}, "N0000001")
    assert person.name.replace(" ", "") == "AdaQuill-Reed"
