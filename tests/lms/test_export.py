"""`grader export` on results made for the purpose. Every name here is invented."""

import csv
import io
from decimal import Decimal
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from grader.commands.cli.main import cli
from grader.core.results.model import FORMAT, CheckResult, Failure, Results, SubmissionResult
from grader.core.results.origin import Origin, Person
from grader.core.results.storage import write_results
from helpers import as_bytes, write


def marked(name, score, *people, source="", **more):
    origin = Origin(source, people) if people else None
    status = "graded" if score is not None or "awaiting" in more else "not_graded"
    score = None if score is None else Decimal(score)
    checks = more.pop("checks", ())
    return SubmissionResult(name, status, score, (), "page.html", checks, origin=origin, **more)


def canvas(number, score, name="", **more):
    return marked(number, score, Person(name, {"canvas": number}), **more)


def moodle(number, score, name="", **more):
    return marked(number, score, Person(name, {"moodle": number}), **more)


@pytest.fixture
def export(tmp_path):
    def run(submissions, gradebook, *flags, out="filled.csv", title="Lab 1"):
        write(tmp_path, {"marks/page.html": "page", "book.csv": gradebook})
        results = Results(FORMAT, title, Decimal(10), "", "", (), tuple(submissions))
        write_results(tmp_path / "marks", results)
        (tmp_path / "filled.csv").unlink(missing_ok=True)
        paths = tmp_path / "marks", "--gradebook", tmp_path / "book.csv", "--out", tmp_path / out
        ran = CliRunner().invoke(cli, ["export", *map(str, paths), *flags])
        assert (tmp_path / "book.csv").read_bytes() == as_bytes(gradebook)
        data = (tmp_path / "filled.csv").read_bytes() if ran.exit_code != 2 else None
        assert (tmp_path / "filled.csv").exists() == (data is not None)
        return SimpleNamespace(status=ran.exit_code, said=ran.output, data=data)

    return run


def column(ran, heading):
    return [row[heading] for row in csv.DictReader(io.StringIO(ran.data.decode("utf-8-sig")))]


CANVAS = """\
Student,ID,SIS Login ID,Section,Lab 1 (22),Lab 11 (23),Lab 1 Current Score
,,,,Manual Posting,,
    Points Possible,,,,10.00,20.00,(read only)
"Quill, Ada",1,aq1,A,{},3.00,
"Quill, Ada",2,aq2,A,{},,
"Elm, Ben",3,be,A,4.00,,
"Oak, Cy",4,co,A,EX,,
"Yew, Di",5,dy,A,,,
"Ash, Zoë",6,za,A,,,
"Fir, Al",7,af,A,N/A,,
"""


def test_canvas_changes_only_the_marks_and_accounts_for_everyone(export):
    scores = {"1": "7.5", "2": "0", "3": None, "4": "9", "7": "9", "99": "5"}
    work = [canvas(*pair) for pair in scores.items()] + [canvas("5", None, awaiting=("style",))]
    ran = export(work, CANVAS.format("", "6.00"))
    assert (ran.status, ran.data) == (3, CANVAS.format("7.50", "0.00").encode())
    assert ran.said.splitlines()[:7] == [
        "No submission: Ash, Zoë (6)",
        "Excused: Oak, Cy (4): the gradebook still has EX",
        "Replaced: Quill, Ada (2): 6.00 -> 0.00",
        "Not entered: Elm, Ben (3): not graded; the gradebook still has 4.00",
        "Not entered: Fir, Al (7): Canvas has N/A, so the work is not assigned to them, or is "
        "still anonymous",
        "Not entered: Yew, Di (5): still needs style",
        "Unmatched: 99: 99 is not listed",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encoding_separator_and_decimal_comma_are_kept(export, encoding):
    def saved(*marks):
        text = CANVAS.format(*marks).replace(",", ";").replace(".", ",").replace("\n", "\r\n")
        return text.encode(encoding)

    ran = export([canvas("1", "7.5")], saved("", ""))
    assert (ran.status, ran.data) == (0, saved("7.50", ""))


def test_the_column_is_never_guessed(export):
    work, book = [canvas("1", "7.5")], CANVAS.format("", "")
    for title in "Lab", "Lab 1.1":
        assert "It has: Lab 1 (22); Lab 11 (23)." in export(work, book, title=title).said
    assert (
        "fits `Lab 1 (22)` and `Lab 1 (23)`" in export(work, book.replace("Lab 11", "Lab 1")).said
    )
    assert export(work, book, "--column", "Lab 1 Current Score").status == 2
    assert column(export(work, book, title="LAB-1"), "Lab 1 (22)")[2] == "7.50"


def test_another_maximum_needs_a_decision(export):
    arguments = [canvas("1", "7.25")], CANVAS.format("", ""), "--column", "23"
    assert "is out of 20, but the scheme is out of 10" in export(*arguments).said
    assert column(export(*arguments, "--scale"), "Lab 11 (23)")[2] == "14.50"
    assert column(export(*arguments, "--no-scale"), "Lab 11 (23)")[2] == "7.25"


def test_a_doubtful_canvas_id_needs_the_name_too(export):
    work = [
        marked(n, "5", Person(name, {"canvas?": n})) for n, name in [("1", "team"), ("5", "yewdi")]
    ]
    ran = export(work, CANVAS.format("", ""))
    assert column(ran, "Lab 1 (22)")[2:7] == ["", "", "4.00", "EX", "5.00"]


def test_a_canvas_group_whose_members_are_unknown_is_pointed_out(export):
    work = [marked("1", "5", Person("otters", {"canvas": "1"}), source="Canvas")]
    assert "Quill, Ada (1), who alone gets its mark" in export(work, CANVAS.format("", "")).said


MOODLE = """\
Identifier,Full name,Group,Grade,Maximum grade,Grade can be changed,Feedback comments
Participant 1,Ada Quill,Hares,,10.00,Yes,Marks for style: see me.
Participant 2,Ben Elm,Otters,,10.00,Yes,
Participant 3,Cy Oak,Otters,,10.00,No,
Participant 4,Di Yew,,,10.00,Yes,Kept
"""


def test_moodle_groups_locks_and_bonuses(export):
    ran = export([moodle("1", "8", "Otters"), moodle("4", "11", "Di Yew")], MOODLE)
    assert (ran.status, column(ran, "Grade")) == (3, ["", "8.00", "", ""])
    assert "locked" in ran.said and "above its maximum" in ran.said
    assert column(ran, "Feedback comments")[::3] == ["Marks for style: see me.", "Kept"]


def test_feedback_is_text_hides_hidden_cases_and_keeps_staff_comments(export):
    def check(message, hidden):
        failure = Failure("answer", message)
        return CheckResult("c", "failed", Decimal(0), Decimal(5), message, "", hidden, "", failure)

    checks = check('returned <b>\\"é', False), check("f(12345)", True)
    first = export([moodle("1", "3", checks=checks)], MOODLE)
    cell = column(first, "Feedback comments")[0]
    assert "returned &lt;b&gt;&#92;&quot;&#233;" in cell and "12345" not in cell
    again = export([moodle("1", "4", comments=("Better.",))], first.data)
    assert column(again, "Feedback comments")[0] == (
        "Marks for style: see me.\n"
        "<p>Breakdown of marks for Lab 1<br>Better.<br>Final mark: 4 / 10</p>"
    )


def test_staffs_own_feedback_may_start_with_a_dash(export):
    ran = export([moodle("4", "3")], MOODLE.replace("Kept", "- see me"))
    assert column(ran, "Feedback comments")[3].startswith("- see me\n<p>")


def test_a_german_worksheet(export):
    book = 'ID,Vollständiger Name,Bewertung,Bestwertung\nTeilnehmer/in1,Ada Quill,{},"10,00"\n'
    assert export([moodle("1", "7.5")], book.format("")).data == book.format('"7,50"').encode()


def test_the_wrong_moodle_worksheet_is_refused(export):
    ada = Person("Ada Quill", {"moodle": "71", "email": "ada@example.edu"})
    book = "Identifier,Full name,Email address,Grade\nParticipant 1,Ada Quill,ada@example.edu,"
    assert "no submission belongs to anyone" in export([marked("71", "5", ada)], book).said
    assert (
        "takes a scale" in export([moodle("1", "5")], MOODLE.replace("Maximum grade", "Scale")).said
    )


def test_blackboard(export):
    feedback = "Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format"
    header = "Username", "Lab 1 [Total Pts: 10 Score] |55", *feedback, "Lab 2 |56", *feedback

    def saved(*cells):
        rows = header, ("aq", *cells, "1", "", "", "Other", "")
        return "".join('"' + '"\t"'.join(row) + '"\r\n' for row in rows).encode("utf-16")

    ran = export([marked("AQ", "7.5")], saved("Needs Grading", "Ours", "", "", "SMART_TEXT"))
    text = "<p>Breakdown of marks for Lab 1<br>Final mark: 7.5 / 10</p>"
    assert (ran.status, ran.data) == (0, saved("7.5", "Ours", "", text, "HTML"))


def test_a_plain_roster_gains_a_column(export):
    book = "Class list\n\nID;Name\n007;Ada Quill\n12;Ben Elm\n013;Cy Oak\n"
    ran = export([marked("007", "7.5"), marked("0012", "3"), marked("Oak_Cy", "1")], book)
    assert ran.data == (
        b"Class list\n\nID;Name;Lab 1\n007;Ada Quill;7,5\n12;Ben Elm;3\n013;Cy Oak;1\n"
    )
    assert "Check: Oak_Cy fits Cy Oak (013) by name alone" in ran.said


def test_rows_that_are_not_people_and_people_listed_twice(export):
    ran = export([marked("7", "5")], "id,name,Lab 1\n7,Ada Quill,\n7,Ada Quill,\nTotal,,9\n")
    assert column(ran, "Lab 1") == ["5", "5", "9"]
    assert "0 with no submission" in ran.said
    assert "has rounded an id" in export([marked("7", "5")], "id\n7\n2.02612E+11\n").said


def test_a_plain_rosters_own_columns(export):
    work, book = [marked("a", "7")], "id,Mark,Feedback\na,,\n"
    assert '--column "Mark"' in export(work, book).said
    assert "cannot take their marks" in export(work, book, "--column", "ID").said
    assert "Leave out --scale" in export(work, book, "--column", "mark", "--scale").said
    assert column(export(work, book, "--column", "mark"), "Feedback")[0].endswith("7 / 10")
    for heading in "Lab 1 (/3)", "Lab 1\uff08out of 3\uff09":
        assert column(export(work, f"id,{heading}\na,\n", "--scale"), heading) == ["2.1"]


@pytest.mark.parametrize("title", ["Minimax 2", "Lab 1/2", "Lab 1.1"])
def test_a_title_is_not_taken_for_a_maximum_or_for_another_assignments(export, title):
    others = "Mini feedback,Lab 1 feedback,Lab 11 feedback"
    book = f"id,{others},{title.lower()},Due,{title} feedback\na,x,y,z,,,\n"
    ran = export([marked("a", "7")], book, title=title)
    assert ran.status == 0, ran.said
    assert f'a,x,y,z,7,,"Breakdown of marks for {title}' in ran.data.decode()


@pytest.mark.parametrize(
    ("heading", "mark"),
    [("Minimax 2", "7"), ("Lab max 20", "14"), ("Lab (Out of 20)", "14"), ("Lab1max20", "14")],
)
def test_a_maximum_in_a_heading_is_a_word_of_its_own(export, heading, mark):
    flags = ["--column", heading, *["--scale"] * (mark != "7")]
    assert column(export([marked("a", "7")], f"id,{heading}\na,\n", *flags), heading) == [mark]


@pytest.mark.parametrize("flags", [(), ("--column", "Lab 1"), ("--column", "lab 1")])
@pytest.mark.parametrize("other", ["Lab 1 (Out of 20)", "Lab 1 Max 20"])
def test_a_whole_heading_comes_before_one_that_adds_a_maximum(export, other, flags):
    ran = export([marked("a", "7")], f"id,{other},Lab 1\na,,3\n", *flags)
    assert ran.data == f"id,{other},Lab 1\na,,7\n".encode()


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["Ada Quill"], "fits lines 2 and 3"),
        (["7"], "fits lines 2 and 3"),
        (["07", "aq1"], "fits each of 07, aq1"),
    ],
)
def test_no_guess_between_students(export, names, words):
    book = "id,login,name\n07,aq1,Ada Quill\n007,aq2,Ada Quill\n8,be,Ben Elm\n"
    ran = export([marked(name, "5") for name in [*names, "be"]], book)
    assert (ran.status, column(ran, "Lab 1")) == (3, ["", "", "5"])
    assert words in ran.said and "unclear which work is theirs" in ran.said


@pytest.mark.parametrize("out", ["book.csv", "marks/../book.csv", "marks/results.json", "marks"])
def test_inputs_are_never_overwritten(export, out):
    ran = export([marked("a", "7")], "id\na\n", out=out)
    assert ran.status == 2 and "name of a new file" in ran.said


@pytest.mark.parametrize(
    ("made", "cause"), [(False, "there is no such folder"), (True, "no marks")]
)
def test_a_folder_with_no_marks_is_named(tmp_path, made, cause):
    write(tmp_path, {"book.csv": CANVAS} | ({"marks/notes.txt": ""} if made else {}))
    paths = tmp_path / "marks", "--gradebook", tmp_path / "book.csv", "--out", tmp_path / "new.csv"
    ran = CliRunner().invoke(cli, ["export", *map(str, paths)])
    assert ran.exit_code == 2 and f"{tmp_path / 'marks'}: " in ran.output and cause in ran.output
    assert "results.json" not in ran.output and "`grader grade` wrote" in ran.output
