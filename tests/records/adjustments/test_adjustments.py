"""Manual marks, overrides and comments."""

import csv
import os
import shutil

import pytest

from grader.core.errors import InputError
from grader.core.results.storage import read_results
from grader.records.final_marks import current_marks
from helpers import ROOT, write

MANUAL = "manual: [{id: style, title: Readable code, marks: 2}]"
SAMPLES = ROOT / "tests/samples/regrade"
LATE = "late: {deadline: 2026-03-09 17:00Z, rate: 10% per day}"


def test_a_manual_mark_to_come_is_not_a_zero(lab):
    lab.set_scheme(top=MANUAL)
    assert "3 incomplete: fill in style" in lab.grade()
    assert (lab.results.max_score, set(lab.marks.values())) == (12, {None})
    assert "Incomplete" in lab.page("students/ann")
    for who, marks in ("ann", "1.5"), ("bob", "0"):
        lab.edit("out/adjustments.csv", f"{lab[who].version},", f"{lab[who].version},{marks}")
        with pytest.raises(InputError, match="has changed since"):
            read_results(lab.out)
        typed = (lab.out / "adjustments.csv").read_bytes()
        lab.grade()
        assert (lab.out / "adjustments.csv").read_bytes() == typed
    assert (lab.ran, lab.marks) == ([], {"007": None, "ann": 11.5, "bob": 4})
    with (lab.out / "marks.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["status"], row["score"], row["style"]) for row in csv.DictReader(file)]
    assert rows == [("incomplete", "", ""), ("graded", "11.5", "1.5"), ("graded", "4", "0")]


def as_a_european_spreadsheet(text):
    text = text.replace(",", ";").replace("1.5", "1,5").replace("007", "7").replace("ann", "ANN")
    return f"Lab marks\n\n{text.replace('override', 'Override')};;;\n".encode("utf-16")


@pytest.mark.parametrize("saved", [str.encode, as_a_european_spreadsheet])
def test_the_sample_file_however_it_is_saved(lab, saved):
    lab.set_scheme(top=f"{MANUAL}\n{LATE}")
    lab.adjust(saved((SAMPLES / "adjustments.csv").read_text(encoding="utf-8")))
    lab.grade()
    assert {name: str(mark) for name, mark in lab.marks.items()} == {
        "007": "8",
        "ann": "10.3",
        "bob": "9",
    }
    for result in lab.results.submissions:
        assert result.automatic + sum(part.change for part in result.adjustments) == result.score
    page = lab.page("students/ann")
    for part in "10 / 10", "Readable code, out of 2", "+1.5", "1 day late", "−1.2", "10.3 / 12":
        assert part in page
    assert "Très clair" in page
    assert "private" not in page
    assert "Squaring is not doubling" in lab.page("students/007")
    assert "Right method" in lab.page("students/bob")


def test_the_sample_results_open():
    results = read_results(SAMPLES)
    assert [str(result.score) for result in results.submissions] == ["8", "10.3", "9"]
    assert [part.kind for part in results.submissions[1].adjustments] == ["manual", "late"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,override\nann,3", ":2: an override needs a reason"),
        ("id,override,reason\nann,13,x", "`13` is not a mark from 0 to 12"),
        ("id,override,reason\nann,+2,x", "not a change"),
        ("id,style\nann,-1", "not a mark from 0 to 2"),
        ("id,style\nann,good", "`good` is not a number"),
        ("id,stlye\nann,1", "Did you mean `style`?"),
        ("id,style\nanne,1", "Did you mean `ann`?"),
        ("id,style\n,1", "has no `id`"),
        ("id,style\nann,1\nAnn,2", ":3: line 2 gives `ann` a different `style`"),
        ("id,style,style (out of 2)\nann,1,2", "two columns"),
        ("name,style\nann,1", "no column is headed `id`"),
        ("id,style\ngroup-0123abcd,1", "a group can have a `comment`"),
        ("id,extension\nann,2", "such as `2 days`"),
        ("id,extension\nann,3/12/2026", "could be 3 December or 12 March"),
        ("id,submitted\nann,2026-03-10", "no time of day"),
        ("id,version,style\nann,2,1", "not a submission's version"),
    ],
)
def test_a_doubtful_entry_stops_the_run_before_marking(lab, text, said):
    lab.set_scheme(top=MANUAL)
    lab.adjust(text)
    assert said in lab.grade(status=2)
    assert lab.ran == []


@pytest.mark.parametrize("states_version", [True, False])
def test_an_adjustment_for_an_older_version_is_flagged_until_confirmed(lab, states_version):
    lab.grade()
    old = lab["bob"].version
    lab.adjust(f"id,version,override,reason\nbob,{old * states_version},5,Nearly")
    lab.edit("class/bob/lab.py", "n * n", "n + n")
    for _ in range(2):
        assert "Adjusted for an older version: bob" in lab.grade()
        assert f"older version, {old}" in lab["bob"].flags[0]
    lab.adjust(f"id,version,override,reason\nbob,{lab['bob'].version},5,Nearly")
    lab.grade()
    assert (lab["bob"].flags, lab["bob"].score) == ((), 5)
    lab.adjust("id,override,reason\n#bob,5,Nearly")
    assert "bob: 5 -> 10 (an override was removed)" in lab.grade()


def test_only_a_final_override_settles_work_that_cannot_be_read(lab):
    write(lab.work, {"cy/work.zip": b"PK damaged"})
    lab.adjust("id,override doubles,reason\ncy,6,Read it")
    lab.grade(status=3)
    assert lab.marks["cy"] is None
    lab.adjust("id,override,reason\ncy,7,Read it")
    lab.grade()
    assert (lab["cy"].status, lab["cy"].score) == ("graded", 7)


def test_a_group_keeps_its_name_and_its_comment_while_the_class_changes(lab):
    lab.grade()
    group = lab["bob"].checks[0].group
    assert group in lab.page("index")
    lab.adjust(f"id,comment\n{group},<b>Not squared")
    shutil.rmtree(lab.work / "007")
    write(lab.work, {"al/lab.py": "def double(n): return pow(n, 2)", "cy/lab.py": "double = abs"})
    lab.grade()
    told = [
        page.stem for page in lab.out.glob("students/*") if b"&lt;b&gt;Not" in page.read_bytes()
    ]
    assert sorted(told) == ["al", "bob"]
    lab.edit("staff/scheme.yaml", "double(3)", "double(4)")
    assert f"Nobody is in `{group}` now" in lab.grade()


def test_a_comment_cannot_give_a_hidden_case_away(lab):
    lab.set_scheme("- {id: secret, marks: 1, hidden: true, examples: [double(86421)]}")
    lab.grade()
    group = lab["bob"].checks[0].group
    lab.adjust(f"id,comment\n{group},Try 86421\n{group},Think again")
    lab.grade()
    page = lab.page("students/bob")
    assert ("Think again" in page, "86421" in page, "007" in page) == (True, False, False)
    assert "withheld from 2" in lab.results.notices[0]


def test_nor_a_hidden_case_that_only_classmates_failed(lab):
    lab.set_scheme("""
        - {id: open, marks: 1, examples: [double(-3)]}
        - {id: secret, marks: 1, hidden: true, examples: [double(86421)]}
    """)
    write(lab.work, {"cy/lab.py": "def double(n): return abs(2 * n)"})
    lab.grade()
    lab.adjust(f"id,comment\n{lab['cy'].checks[0].group},Compare double(86421)")
    lab.grade()
    assert "86421" not in lab.page("students/cy")
    assert "withheld from 1" in lab.results.notices[0]


def test_edits_saved_as_a_workbook_are_not_passed_over(lab):
    lab.grade()
    write(lab.out, {"adjustments.ods": b"PK"})
    os.utime(lab.out / "adjustments.ods", (1, 1))
    with pytest.raises(InputError, match="only CSV and"):
        current_marks(lab.out)
    assert "move it out of the folder" in lab.grade(status=2)


def test_a_roster_lists_the_missing_and_lets_a_row_name_a_person(lab):
    shutil.rmtree(lab.work)
    for folder in "Jo Ash_1", "Jo Ash_2", "Zoë Elm_3":
        write(lab.work, {f"{folder}_assignsubmission_file/lab.py": "double = abs"})
    names = enumerate(["Jo Ash", "Jo Ash", "Zoë Elm", "Kit Fir"], 1)
    rows = "".join(f"Participant {n},{name},s{n}@example.edu\n" for n, name in names)
    write(lab.folder, {"roster.csv": f"Identifier,Full name,Email address\n{rows}"})
    options = "--roster", lab.folder / "roster.csv"
    lab.adjust("id,override,reason\nS2@example.edu,2,x\nzoë elm,3,x")
    assert "Missing: Kit Fir" in lab.grade(*options)
    assert lab.marks == {"1": 0, "2": 2, "3": 3}
    assert ",missing,,10," in (lab.out / "marks.csv").read_text(encoding="utf-8")
    lab.adjust("id,override,reason\nJo Ash,2,x")
    assert "could be `1` or `2`" in lab.grade(*options, status=2)
    for name in "Zoë Elm", "Kit Fir":
        lab.adjust(f"id,name,override,reason\n2,{name},2,x")
        assert f"work of Jo Ash, but this row names {name}" in lab.grade(*options, status=2)
    lab.adjust("id,name,override,reason\n2,the other Jo,5,x")
    lab.grade(*options)
    assert lab.marks["2"] == 5


def test_a_flag_from_the_roster_does_not_make_a_new_version(lab):
    shutil.rmtree(lab.work)
    write(lab.work, {"Jo Ash_1_assignsubmission_file/lab.py": "double = abs"})
    lab.grade()
    version = lab["1"].version
    write(lab.folder, {"roster.csv": "Identifier,Full name,Status\nParticipant 1,Jo Ash,Draft"})
    lab.grade("--roster", lab.folder / "roster.csv")
    assert (lab.ran, lab["1"].version, "draft" in lab["1"].flags[0]) == ([], version, True)
