"""Moodle's worksheet in any language, its teams, and its gradebook."""

import csv
import io
from datetime import datetime

import pytest
from babel.dates import format_datetime


def folder(name, number):
    return f"{name}_{number}_assignsubmission_file/lab.py"


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def at(day, hour=9, language="en"):
    return format_datetime(
        datetime(2026, 3, day, hour, 4), "EEEE, d MMMM y, HH:mm", locale=language
    )


ENGLISH = [
    *("Identifier", "Full name", "Status", "Allow submissions from", "Due date", "Cut-off date"),
    *("Grade", "Maximum grade", "Grade can be changed", "Last modified (submission)"),
    *("Last modified (grade)", "Feedback comments"),
]


@pytest.mark.parametrize("language", ["en", "pl", "fi"])
def test_overrides_and_extensions_count_in_any_language(term, language):
    known = language == "en"
    who, done = ("Participant ", "Submitted for grading") if known else ("Uczestnik", "Oddane xx")

    def row(number, name, due, more=""):
        times = at(due, 17, language), "", "", "10.00", "Yes", at(13, 9, language), "-", ""
        return f"{who}{number}", name, f"{done}{more} -  - ", "", *times

    header = ENGLISH if known else [f"Kolumna {letter}" for letter in "abcdefghijkl"]
    rows = [
        row(1, "Ada Quill", 16),
        row(2, "Bo Reed", 9),
        row(3, "Cy Marsh", 9, f" - Until: {at(16, 17, language)}"),
        row(4, "Di Fenn", 20, f" - Until: {at(12, 17, language)}"),
    ]
    term.write("sheet.csv", table(header, *rows))
    term.hand_in(*(folder(cells[1], number) for number, cells in enumerate(rows, 1)))
    term.grade("--roster", "sheet.csv")
    assert term.marks == {"1": 10, "2": 6, "3": 10, "4": 9}
    assert not term.results["1"].flags
    assert ("Oddane xx" in " ".join(term.results["2"].flags)) == (not known)
    term.export("sheet.csv")
    assert [cells[6] for cells in term.filled[1:]] == ["10.00", "6.00", "10.00", "9.00"]
    assert "Final mark: 6 / 10" in term.filled[2][11]


@pytest.mark.parametrize("marker", [(), ("Dr Lark",)])
@pytest.mark.parametrize("heading", ["Group", "Ryhmä"])
def test_each_team_gets_its_own_page_under_its_own_number(term, heading, marker):
    header = [
        "Tunniste",
        "Nimi",
        "Posti",
        "Tila",
        heading,
        *(["Arvioija"] if marker else []),
        *"abcde",
    ]
    teams = "Ada & Bo", "Ada & Bo", "O'Neil's", "O'Neil's"
    rows = [
        (f"Osallistuja{n}", f"Nimi {n}", f"{n}@example.edu", "Lähetetty", team, *marker, "", "10")
        for n, team in enumerate(teams, 59)
    ]
    term.write("sheet.csv", table(header, *((*cells, "Kyllä", at(9), "-") for cells in rows)))
    term.hand_in(folder("Ada amp; Bo", 58), wrong=[folder("O#039;Neil#039;s", 59)])
    for options in [], ["--roster", "sheet.csv"]:
        term.grade(*options)
        term.export("sheet.csv")
        assert [cells[5 + len(marker)] for cells in term.filled[1:]] == ["10", "10", "0", "0"]
        # 59 is the second team's number, and also that of a member of the first.
        marks = {name.split("_")[1]: ">10 / 10" in page for name, page in term.feedback.items()}
        assert marks == {"58": True, "61": False, "62": False}


def test_a_draft_in_unknown_words_is_flagged(term):
    statuses = "Oddane do oceny", "Oddane do oceny", "Wersja robocza"
    rest = "", "10", "Tak", at(9), "-"
    rows = [(f"Uczestnik{n}", f"Osoba {n}", status, *rest) for n, status in enumerate(statuses)]
    term.write("sheet.csv", table(["Lista", ""], [], "abcdefgh", *rows))
    term.hand_in(*(folder(f"Osoba {n}", n) for n in range(3)))
    term.grade("--roster", "sheet.csv")
    assert ["draft" in " ".join(result.flags) for result in term.results.values()] == [
        False,
        False,
        True,
    ]


def test_marks_go_only_where_moodle_reads_them(term):
    row = "Participant 1", "Ada Quill", "Submitted", "", "", "", "", "10", "Yes", at(9), "-"
    term.write("sheet.csv", "Lab 1, second try\n\n" + table(ENGLISH, row))
    term.hand_in(folder("Ada Quill", 1))
    term.grade()
    assert "only from `Grade`" in term.export("sheet.csv", "--column", "Status", status=2)
    term.export("sheet.csv")
    assert (term.filled[0], len(term.filled), len(term.filled[1])) == (ENGLISH, 2, len(ENGLISH))


@pytest.mark.parametrize(
    "headings",
    [
        "First name|Last name|Email address|Assignment: Lab (%s)|Percentage,Real,Feedback|Last",
        "Imię|Nazwisko|Poczta|Zadanie: Lab (%s)|Procentowy,Punkty,Feedback|Ostatnio",
    ],
)
def test_the_gradebook_export_is_filled_in(term, headings):
    *person, item, displays, last = headings.split("|")
    header = [*person, *(item % display for display in displays.split(",")), last]
    rows = [
        (*name.split(), "x@example.edu", "-", "-", "", "1773090295")
        for name in ("Ada Quill", "Bo Reed")
    ]
    term.write("book.csv", table(header, *rows))
    term.hand_in(folder("Ada Quill", 71), wrong=[folder("Bo Reed", 72)])
    term.grade()
    assert "out of 10" in term.export("book.csv")
    assert [cells[3:5] for cells in term.filled] == [header[3:5], ["-", "10"], ["-", "0"]]
    assert (term.filled[0], "Final mark: 10" in term.filled[1][5]) == (header, True)
    assert sorted(name.split("_")[1] for name in term.feedback) == ["71", "72"]
    for column in header[3], "Lab 2":
        assert "no column of points" in term.export("book.csv", "--column", column, status=2)


def test_someone_who_joined_or_left_a_team_after_marking_is_named(term):
    roster = "ID,Name,Group\n1,Ann Reed,Hares\n2,Cy Marsh,Otters\n"
    term.write("old.csv", roster)
    term.write("new.csv", roster.replace("Hares", "Otters") + "3,Di Oak,Otters\n")
    term.hand_in("Hares/lab.py", "Otters/lab.py")
    term.grade("--roster", "old.csv")
    said = term.export("new.csv", status=3)
    assert "Not entered: Di Oak (3): not in Otters when it was marked" in said
    assert "Not entered: Ann Reed (1): marked with Hares, but now in Otters" in said


@pytest.mark.parametrize(
    "roster",
    [
        "ID,Name,Tutor,Lab,Year,Quiz 1,Quiz 2,Quiz 3\nstudent1,Ada Quill,Lark,,1,-,-,-",
        "ID,Name,Tutor,Lab,Year,Seen,From,To\ns1,Ada Quill,Lark,,1,Yes,-,-",
        "Student,ID,Section,Lab (out of 10)\nAda Quill,s1,A,",
        "Name,ID,Email,Lab,Phone\nAda Quill,s1,a@example.edu,,2025550123",
    ],
)
def test_a_plain_roster_is_not_taken_for_an_lmss(term, roster):
    term.write("roster.csv", roster)
    term.hand_in("student1/lab.py" if "student1" in roster else "s1/lab.py")
    term.grade()
    term.export("roster.csv")
    cells = roster.split("\n")[1].split(",")
    assert term.filled[1] == [*cells[:3], "10", *cells[4:]]


def test_an_id_number_before_the_dates_is_not_the_maximum(term):
    person = "Uczestnik7", "Ada Quill", "a@example.edu", "4000", "Oddane"
    row = *person, "", at(16), "", "", "10", "Tak", at(13), "-"
    term.write("sheet.csv", table("abcdefghijklm", row))
    term.hand_in(folder("Ada Quill", 7))
    term.grade("--roster", "sheet.csv")
    term.export("sheet.csv")
    assert term.filled[1] == [*row[:8], "10", *row[9:]]


def test_a_long_group_name_is_not_the_status(term):
    group = "Grupa pierwsza - poniedziałek rano, duża sala na parterze budynku głównego"
    statuses = f"Oddane - Do: {at(16)}", "Oddane"
    rows = [
        (f"Uczestnik{n}", f"Osoba {n}", status, group, "", "10", "Tak", at(13), "-")
        for n, status in enumerate(statuses)
    ]
    term.write("sheet.csv", table("abcdefghi", *rows))
    term.hand_in(folder(group, 58))
    term.grade("--roster", "sheet.csv")
    assert term.marks == {"58": 10}


def test_a_worksheet_that_moodle_would_refuse_is_no_success(term):
    row = "Participant 1", "Ada Quill", "Submitted", "", "", "", "", "10", "Yes", at(9)
    term.write("sheet.csv", table(ENGLISH[:-2], row))
    term.hand_in(folder("Ada Quill", 1))
    term.grade()
    assert "Upload: Moodle refuses a worksheet with no `Last" in term.export("sheet.csv", status=3)
    assert term.filled[1][6] == "10"


def test_a_long_list_of_incomplete_totals_is_cut_but_names_every_old_mark(term):
    term.set_scheme("manual: [{id: style, marks: 0.5}]")
    rest = "10.5", "Yes", at(9), "-", ""
    rows = [
        (f"Participant {n}", f"Ada {n}", "Submitted", "", "", "", "7" if n == 33 else "", *rest)
        for n in range(10, 34)
    ]
    term.write("sheet.csv", table(ENGLISH, *rows))
    term.hand_in(*(folder(f"Ada {n}", n) for n in range(10, 34)))
    term.grade()
    said = term.export("sheet.csv", status=3)
    assert said.count("still needs style") == 21 and "24 not entered" in said
    assert "Ada 33 (33): still needs style; the gradebook still has 7" in said
    assert "and 3 more with an incomplete total" in said


def test_export_says_what_has_happened_in_moodle_since_the_download(term):
    def write_sheet(*students):
        rows = [
            (f"Participant {n}", f"Ada {n}", status, "", "", "", "", "10", "Yes", time, "-", "")
            for n, (status, time) in enumerate(students, 1)
        ]
        term.write("sheet.csv", table(ENGLISH, *rows))

    late, nothing = ("Submitted for grading", at(11)), ("No submission", "-")
    write_sheet(late, late, late, nothing, nothing)
    term.hand_in(*(folder(f"Ada {n}", n) for n in (1, 2, 3)))
    term.grade("--roster", "sheet.csv")
    assert "Check" not in term.export("sheet.csv")

    extended = f"Submitted for grading - Extension granted until: {at(16)}", at(11)
    write_sheet(late, ("Submitted for grading", at(12)), extended, late, nothing)
    said = term.export("sheet.csv", status=3)
    assert [line.partition(";")[0] for line in said.splitlines()][:4] == [
        "No submission: Ada 5 (5)",
        "Not entered: Ada 2 (2): it was marked as handed in at 2026-03-11 09:04, "
        "and the gradebook now says 2026-03-12 09:04",
        "Not entered: Ada 3 (3): the gradebook's times change its late penalty",
        "Not entered: Ada 4 (4): the worksheet says that they submitted, "
        "but nothing of theirs was marked",
    ]
    assert [row[6] for row in term.filled[1:]] == ["8", "", "", "", ""]
