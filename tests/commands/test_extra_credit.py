"""Extra credit, wherever a total or a maximum appears."""

import csv
from decimal import Decimal

import pytest

from grader.core.errors import InputError
from grader.reports.gradescope import gradescope_results
from helpers import results_in, run_grader, write, write_scheme

pytestmark = pytest.mark.slow

MODEL = "def one(): return 1\ndef two(): return 2\n"
NO_BONUS = "def one(): return 1\n"
CHECKS = """
- {id: main, marks: 10, examples: [one()]}
- {id: bonus, marks: 2, extra: true, examples: [two()]}
"""
TOP = """
extra_cap: 3
manual: [{id: flair, marks: 2, extra: true}]
late: {deadline: 2026-03-09 17:00, timezone: UTC, rate: 10% per day}
"""
SHEET = """
id,flair,override bonus,override,reason,submitted
capped,2,,,,
plain,0,,,,
late,0,,,,2026-03-11 12:00
later,2,,,,2026-04-01 12:00
lowered,2,0,,Copied,
set,0,,13,Agreed,
"""
FINAL = {"capped": 13, "plain": 10, "late": 10, "later": 0, "lowered": 12, "set": 13}


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("term")
    write_scheme(folder, MODEL, CHECKS, TOP)
    write(
        folder, {f"class/{name}/lab.py": NO_BONUS if name == "plain" else MODEL for name in FINAL}
    )
    arguments = "grade", "scheme.yaml", "class", "--out", "marks", "--jobs", "1"
    run_grader(*arguments, cwd=folder)
    write(folder, {"marks/adjustments.csv": SHEET})
    ran = run_grader(*arguments, cwd=folder)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return folder / "marks"


def test_it_is_capped_and_late_penalties_are_of_the_maximum_without_it(marks):
    assert {name: entry["score"] for name, entry in results_in(marks).items()} == FINAL
    with (marks / "marks.csv").open() as table:
        assert {row["max_score"] for row in csv.DictReader(table)} == {"10"}


def test_the_page_adds_up(marks):
    page = (marks / results_in(marks)["capped"]["report"]).read_text("utf-8")
    for text in "12 / 10", "bonus (extra credit)", "flair (extra credit)", "capped at 3", "13 / 10":
        assert text in page


CANVAS = "Student,ID,SIS Login ID,Section,Lab (22)\n    Points Possible,,,,{}\nA B,1,capped,A,\n"
MOODLE = (
    "Identifier,Full name,ID number,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (grade)\n"
    "Participant 1,A B,capped,,10.00,Yes,-\n"
)
BLACKBOARD = "Last Name,First Name,Username,Lab [Total Pts: 10 Score] |7\nB,A,capped,\n"
BRIGHTSPACE = "Username,Lab Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n#capped,,#\n"


@pytest.mark.parametrize(
    ("gradebook", "options", "entered", "said"),
    [
        (CANVAS.format(10), [], ",13", ""),
        (CANVAS.format(100), ["--scale"], ",130", ""),
        (BLACKBOARD, [], ",13", ""),
        (BRIGHTSPACE, [], ",13,#", "unless the item may exceed its maximum"),
        (MOODLE, [], "capped,,10.00", "--cap enters that instead"),
        (MOODLE, ["--cap"], "capped,10.00,10.00", ""),
    ],
    ids="Canvas scaled Blackboard Brightspace Moodle capped".split(),
)
def test_each_gradebook_gets_what_it_can_take(marks, tmp_path, gradebook, options, entered, said):
    book, out = write(tmp_path, {"book.csv": gradebook}) / "book.csv", tmp_path / "filled.csv"
    ran = run_grader("export", marks, "--gradebook", book, "--out", out, *options)
    assert said in ran.stdout + ran.stderr
    assert entered in out.read_text("utf-8-sig").splitlines()[-1]


def test_ci_does_not_ask_for_it_and_counts_it_towards_a_pass_mark(tmp_path):
    scheme = write_scheme(tmp_path / "staff", MODEL, CHECKS)
    write(tmp_path, {"plain/lab.py": NO_BONUS, "keen/lab.py": MODEL})
    junit = tmp_path / "junit.xml"
    assert run_grader("check", scheme, tmp_path / "plain", "--junit", junit).returncode == 0
    assert 'failures="0"' in junit.read_text()
    keen = run_grader("check", scheme, tmp_path / "keen", "--pass-mark", "12")
    assert (keen.returncode, "12 / 10" in keen.stdout) == (0, True)


def test_gradescope_gets_a_capped_score_and_no_maximum_for_it(course):
    results = gradescope_results(course(MODEL, CHECKS, "extra_cap: 1.5").mark(MODEL), 0)
    assert results["score"] == Decimal("11.5")
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(10, 10), (2, 0)]


def test_a_cap_needs_something_to_cap(course):
    with pytest.raises(InputError, match="no extra credit to cap"):
        course(MODEL, "- {id: main, marks: 1, examples: [one()]}", "extra_cap: 1")
