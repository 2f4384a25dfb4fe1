"""Which mark a column of adjustments.csv stands for."""

import pytest

from grader.core.errors import InputError
from grader.marking.marker import class_results
from grader.planning.load import load_scheme
from grader.planning.make_plan import make_plan
from grader.records.adjustments.recognise import recognise
from grader.records.adjustments.row_owner import RowOwners
from grader.records.adjustments.sheet import read_adjustments
from helpers import write, write_scheme


@pytest.fixture
def decided(tmp_path, sandbox):
    def read(sheet, checks=("a",), top=""):
        listed = "\n".join(f"- {{id: {name}, marks: 2, examples: [f()]}}" for name in checks)
        source = load_scheme(write_scheme(tmp_path, "def f(): return 1", listed, top))
        write(tmp_path, {"adjustments.csv": sheet})
        course = class_results(make_plan(source, sandbox), sandbox.isolation, ())
        origins = {"ann": None}
        owners = RowOwners(recognise((), origins, {"ann": "v0000000"}, ()), origins, ())
        return read_adjustments(tmp_path, course, None, owners, None, None)

    return read


@pytest.mark.parametrize(
    ("heading", "check"),
    [
        ("override q1.1", "q1.1"),
        ("Override Q1-1", "q1.1"),
        ("override q11 (of 2)", "q11"),
        ("override (q11)", "q11"),
        ("override a_b", "a_b"),
    ],
)
def test_an_override_goes_to_the_check_that_it_names(decided, heading, check):
    sheet = f"id,{heading},override,reason\nann,2,,x"
    decision = decided(sheet, ["q1.1", "q11", "a_b", "ab"]).by_id["ann"]
    assert (list(decision.checks), decision.override) == ([check], None)


def test_other_words_in_brackets_leave_it_the_final_mark(decided):
    decision = decided("id,override (out of 2),reason\nann,1,x").by_id["ann"]
    assert (decision.checks, decision.override.change) == ({}, 1)


def test_no_guess_between_checks(decided):
    with pytest.raises(InputError, match="could be `override a_b` or `override ab`"):
        decided("id,override a-b,reason\nann,2,x", ["a_b", "ab"])
    with pytest.raises(InputError, match=r"could be `override q1\.11` or `override q11\.1`"):
        decided("id,override q111,reason\nann,2,x", ["q1.11", "q11.1"])


def test_no_guess_between_a_check_and_the_final_mark(decided):
    with pytest.raises(InputError, match="could be the final mark or `override total`"):
        decided("id,override (total),reason\nann,1,x", ["total", "b"])
    assert decided("id,override (total),comment\nann,,x", ["total"]).by_id["ann"].comments == ["x"]


def test_numbers_that_are_run_together_still_find_the_only_name_that_fits(decided):
    sheet, manual = "id,override q11,part12,reason\nann,2,1,x", "manual: [{id: part1_2, marks: 2}]"
    found = decided(sheet, ["q1.1"], manual)
    assert (list(found.by_id["ann"].checks), found.by_id["ann"].manual) == (
        ["q1.1"],
        {"part1_2": 1},
    )
    assert "`override q11` is read as `override q1.1`" in found.notices[0]


def test_comments_is_a_criterion_only_if_the_scheme_has_one(decided):
    assert decided("id,Comments\nann,Clear.").by_id["ann"].comments == ["Clear."]
    manual = "manual: [{id: comments, marks: 2}]"
    decision = decided("id,comments (out of 2),comment\nann,1,Clear.", top=manual).by_id["ann"]
    assert (decision.manual, decision.comments) == ({"comments": 1}, ["Clear."])


def test_marks_given_out_of_an_earlier_maximum_are_pointed_out(decided):
    sheet, manual = "id,style (out of 2)\nann,2", "manual: [{id: style, marks: %s}]"
    assert decided(sheet, top=manual % "2.0").notices == []
    assert "`style` is now out of 5, not 2" in decided(sheet, top=manual % 5).notices[0]


@pytest.mark.parametrize(
    "heading", ["Remarks", "SID", "Section", "Marked by", "Extension approved by"]
)
def test_a_column_of_staffs_own_is_passed_over(decided, heading):
    sheet = decided(f"id,{heading},override,reason,extension\nann,Seen,1,x,")
    assert sheet.by_id["ann"].override.change == 1
    assert f"passed over as your own: `{heading}`" in sheet.notices[0]


@pytest.mark.parametrize(
    "heading",
    [
        "overide",
        "Commnet",
        "extention",
        "stlye",
        "Style mark",
        "override b",
        "Mark",
        "old (out of 2)",
    ],
)
def test_a_column_that_seems_meant_to_count_is_refused(decided, heading):
    with pytest.raises(InputError, match="nothing reads the column"):
        decided(f"id,{heading}\nann,1", top="manual: [{id: style, marks: 2}]")
