"""The late policy, extensions, and the times that staff type."""

import shutil
from decimal import Decimal

import pytest
from click.testing import CliRunner

from grader.commands.cli.main import cli
from grader.core.errors import InputError
from grader.planning.load import load_scheme
from grader.records.adjustments.lateness import late_penalty, local
from grader.scheme.policy import late_rule
from grader.scheme.times import parse_length, parse_time
from helpers import write

POLICY = {"deadline": "2026-10-24 17:00", "timezone": "Europe/London", "rate": "10% per day"}


def late(**changes):
    return "late:\n" + "".join(f"  {key}: {value}\n" for key, value in (POLICY | changes).items())


@pytest.mark.parametrize(
    ("policy", "submitted", "cost"),
    [
        ({}, "2026-10-24 17:00:59", None),
        ({}, "2026-10-24 17:01", "2"),
        ({}, "2026-10-24T16:01Z", "2"),
        ({}, "2026-10-24 18:00+02:00", None),
        ({}, "2026-10-25 17:00", "2"),  # The clocks went back, so this day had 25 hours.
        ({}, "2026-10-25 17:01", "4"),
        ({}, "2027-01-01 09:00", "15"),
        ({"grace": "15 minutes"}, "2026-10-24 17:15", None),
        ({"grace": "15 minutes"}, "2026-10-24 17:16", "2"),
        ({"cap": "25%"}, "2026-10-29 09:00", "5"),
        ({"rate": "0.5 marks per hour", "cap": "20 marks"}, "2026-10-25 17:00", "12.5"),
        ({"rate": "20% once"}, "2026-11-24 17:00", "4"),
        ({"rate": "3.33% a day", "percent_of": "earned"}, "2026-10-24 18:00", "0.49"),
        ({"deadline": "24 October 2026"}, "2026-10-24 23:59:59", None),
    ],
)
def test_the_penalty_on_15_marks_of_20(lab, policy, submitted, cost):
    lab.set_scheme(top=late(**policy))
    source = load_scheme(lab.scheme)
    rule = late_rule(source.scheme.late, source.locations)
    time = local(rule, parse_time(submitted))
    penalty = late_penalty(rule, rule.deadline, time, Decimal(15), Decimal(20))
    assert (penalty and str(-penalty.change)) == cost


@pytest.mark.parametrize(("day", "cost"), [(11, 11), (30, 12)])
def test_a_rate_in_marks_goes_on_to_take_extra_credit(lab, day, cost):
    lab.set_scheme(top=late(deadline="2026-10-31 17:00", rate="1 mark per day"))
    source = load_scheme(lab.scheme)
    rule = late_rule(source.scheme.late, source.locations)
    time = local(rule, parse_time(f"2026-11-{day} 12:00"))
    assert late_penalty(rule, rule.deadline, time, Decimal(12), Decimal(10)).change == -cost


@pytest.mark.parametrize(
    ("top", "said"),
    [
        (late(timezone=""), ":6: the deadline has no time zone"),
        (late(timezone="Europe/Lodnon"), "such as `Europe/London`"),
        (late(timezone="EST"), "not a time zone"),
        (late(deadline="2026-10-25 01:30"), "the clocks change"),
        (late(deadline="2026-02-30 17:00"), "not a date and time that exists"),
        (late(rate="10%"), ":8: under `rate`"),
        (late(cap="50"), "not an amount"),
        (late(grace="15"), "not a length of time"),
        ("manual: [{id: Comment, marks: 1}]", "a column of adjustments.csv"),
        ("manual: [{id: doubles, marks: 1}]", "the name of a check"),
        ("manual: [{id: a-b, marks: 1}, {id: a_b, marks: 1}]", "another criterion"),
        ("manual: [{id: style, marks: -1}]", "not a usable number"),
    ],
)
def test_a_doubtful_policy_is_refused(lab, top, said):
    lab.set_scheme(top=top)
    with pytest.raises(InputError, match=said):
        load_scheme(lab.scheme)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-19T17:00:00",
        "2026/3/19 17:00",
        "19/03/2026 17:00",
        "3/19/26 5:00 PM",
        "19.03.2026 17:00",
        "19-Mar-26 17:00",
        "Thurs 19 Marc 2026 17:00 pm",
        "Thursday, 19 March 2026, 5:00\u202fPM",
        "March 19th, 2026 at 5pm",
    ],
)
def test_ways_of_writing_one_time(text):
    assert str(parse_time(text)) == "2026-03-19 17:00:00"


@pytest.mark.parametrize("text", ["36h", "1.5 days", "1,5 Days", "+1 day 12 hours", "2160 mins"])
def test_ways_of_writing_one_length(text):
    assert parse_length(text).total_seconds() == 36 * 3600


def test_a_moved_deadline_removes_the_penalty(lab):
    lab.set_scheme(top=late())
    lab.adjust("id,submitted\nann,2026-10-26 09:00")
    assert "is known for 2 of 3 submissions" in lab.grade()
    assert lab.marks["ann"] == 8
    lab.set_scheme(top=late(deadline="2026-10-27 17:00"))
    assert "ann: 8 -> 10 (the late penalty was removed)" in lab.grade()
    assert (lab.ran, "days late" in lab.page("students/ann")) == ([], False)


def test_extensions(lab):
    lab.set_scheme(top=late())
    marks = {"1 day": 9, "26 Oct 2026": 10, "2026-10-26 08:00": 9, "Waived": 10, "2026-10-01": 8}
    for extension, mark in marks.items():
        lab.adjust(f"id,submitted,extension\nann,2026-10-26 09:00,{extension}")
        said = lab.grade()
        assert (lab.marks["ann"], "before the deadline" in said) == (mark, mark == 8)


def test_late_by_an_unknown_time_is_incomplete(lab):
    shutil.rmtree(lab.work)
    right = "def double(n): return 2 * n"
    write(lab.work, {"ashjo_LATE_41_901_lab.py": right, "elmzoe_42_902_lab.py": right})
    lab.set_scheme(top=late())
    assert "1 incomplete: fill in submitted" in lab.grade()
    unknown, on_time = sorted(lab.results.submissions, key=lambda result: not result.origin.late)
    assert (unknown.score, on_time.score) == (None, 6)
    lab.adjust(f"id,submitted\n{unknown.id},2026-10-24 18:00")
    lab.grade()
    assert lab.marks[unknown.id] == 5


def test_moodles_times_are_not_lost_in_silence(lab):
    shutil.rmtree(lab.work)
    write(lab.work, {"Jo Ash_1_assignsubmission_file/lab.py": "def double(n): return 2 * n"})
    sheet = lab.folder / "sheet.csv"
    sheet.write_text(
        "Identifier,Full name,Status,Grade,Last modified (submission)\n"
        "Participant 1,Jo Ash,Submitted - Extension granted,,24 October 2026 18:00\n"
    )
    lab.set_scheme(top=late())
    lab.grade()
    arguments = "export", lab.out, "--gradebook", sheet, "--out", lab.folder / "filled.csv"
    assert "Notice: No time" in CliRunner().invoke(cli, list(map(str, arguments))).output
    lab.grade("--roster", sheet)
    assert lab.marks == {"1": 5} and "granted an extension" in lab["1"].flags[0]
    assert "Moved" not in lab.grade()
    sheet.unlink()
    assert "--forget roster" in lab.grade(status=2)


@pytest.mark.parametrize(("before", "mark"), [("17:00", 6), ("17:00:00", 0)])
def test_before_takes_in_its_whole_minute_as_a_deadline_does(lab, before, mark):
    shutil.rmtree(lab.work)
    attempts = {"16-00-00": "double = abs", "17-00-30": "def double(n): return 2 * n"}
    write(lab.work, {f"Lab_jo_attempt_2026-10-24-{t}_lab.py": code for t, code in attempts.items()})
    lab.grade("--before", f"2026-10-24 {before}")
    assert lab.marks == {"jo": mark}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2026 17:00", "could be 3 April or 4 March"),
        ("19 March 17:00", "not a date"),
        ("March 2026", "not a date"),
        ("2026-02-30", "not a date"),
        ("2026-13-01", "not a date"),
        ("2026-03-19 17:00 CST", "not a date"),
        ("2026-03-19 17:00 UTC+1", "not a date"),
        ("2 days", "not a date"),
        ("7", "not a date"),
    ],
)
def test_a_time_in_doubt_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time(text)
