"""Sequences of changes that must end in the result that the marker asked for."""

import re
import shutil

import pytest

from grader.review.classroom import handle_of
from helpers import write

pytestmark = pytest.mark.slow

ATTEMPT = "Lab_bob_attempt_2026-03-09-12-00-00"
RECEIPT = "Name: Bob Stone (bob)\nCurrent Grade: Needs Grading\n\nSubmission Field:\nFirst thoughts"


def add_item(tab, title, marks="1", effect="takes"):
    tab.do("AddItem", criterion="design", title=title, marks=marks, effect=effect)
    return re.search(rf'"item": "(\w+)", "items"[^<]*<kbd>\w+</kbd><span>{title}<', tab.html)[1]


def test_agreeing_is_no_conflict_and_a_repeat_replaces(lab, tab):
    agreeing, differing = tab.another("Lee").on("bob"), tab.another("Mo").on("bob")
    tab.finish("bob")
    assert "changed nothing" in agreeing.press("style", "names")
    assert lab["bob"]["score"] == 8.5
    differing.press("style", "clear", 409)
    differing.do("SetItems", criterion="style", item="clear", items=["clear"])
    assert lab["bob"]["score"] == 9


def test_an_item_keeps_its_key_until_it_is_given_another(tab):
    ids = [add_item(tab.on("bob"), f"Item {number}") for number in range(1, 13)]
    keys = tab.item_keys()[3:]
    assert [key for key, _ in keys[8:]] == ["9", "0", "x1", "x2"]
    tab.do("DeleteItem", criterion="design", item=ids[1])
    assert tab.item_keys()[3:] == [keys[0], *keys[2:]]
    tab.do("Undo")
    assert tab.item_keys()[3:] == keys
    same = {"criterion": "style", "title": "Tangled", "marks": "2", "effect": "takes"}
    tab.do("EditItem", item="tangled", key="1", **same)
    assert tab.item_keys()[:3] == [("1", "Tangled"), ("2", "Names say little"), ("3", "Clear")]
    tab.do("EditItem", 400, item="tangled", key="0", **same)


def test_an_undo_in_the_history_is_undone_by_key_and_names_the_student(lab, tab):
    tab.on("bob").do("SetOverride", marks="1", reason="r")
    tab.on("cy").do("SetOverride", marks="2", reason="r")
    tab.show("history").do("Undo", change=1)
    assert "Bob Stone" in tab.do("Undo")
    assert (lab["bob"]["score"], lab["cy"]["score"]) == (1, 2)
    assert "Cy" not in lab.open(anonymous=True).show("history").do("Undo")


def test_a_criterion_whose_first_item_is_undone_is_fresh(lab, tab):
    add_item(tab.on("bob"), "Tidy", "2", "adds")
    tab.do("Undo")
    assert '"effect": "adds"' not in tab.html
    tab.press("design", add_item(tab, "Fine", "0"))
    assert lab["bob"]["adjustments"][0]["change"] == 3


def test_undoing_a_deletion_restores_those_who_were_not_marked_again(lab, tab):
    item = add_item(tab.on("bob"), "Long")
    for name in "bob", "cy", "dee":
        tab.on(name).press("design", item)
    tab.do("DeleteItem", criterion="design", item=item)
    tab.do("TypeMark", criterion="design", marks="1")
    assert "Left as it is for Dee" in tab.do("Undo", change=5)
    assert [lab[name]["adjustments"][0]["change"] for name in ("bob", "cy", "dee")] == [2, 2, 1]


def test_no_undo_brings_back_a_mark_with_a_deleted_item(tab):
    item = add_item(tab.on("bob"), "Long")
    tab.press("design", item)
    tab.press("design", item)
    tab.do("DeleteItem", criterion="design", item=item)
    assert "Bob Stone (bob): an item of that mark" in tab.do("Undo", 400, change=3)


def test_undo_after_a_save_that_changed_nothing_takes_back_nothing_else(lab, tab):
    tab.on("bob").do("AddComment", text="Good.")
    tab.finish("cy").on("bob")
    assert "changed nothing" in tab.do("AddComment", text="Good.")
    tab.do("Undo")
    assert (lab["bob"]["comments"], lab["cy"]["score"]) == (["Good."], 8.5)


def test_comments_that_have_come_to_be_alike_are_edited_together_and_one_is_moved(lab, tab):
    for name, text in ("bob", "One"), ("cy", "Two"), ("dee", "Two"):
        tab.on(name).do("AddComment", text=text, file=0, first=1, last=1)
    comment = tab.control("comment")
    tab.do("EditComment", comment=comment, text="One", everywhere=True)
    assert "3 places" in tab.do("EditComment", comment=comment, text="Three", everywhere=True)
    tab.do("AddComment", text="Three", file=0, first=5, last=5, replaces=comment)
    placed = [lab[name]["placed_comments"] for name in ("bob", "cy", "dee")]
    assert [(c["text"], c["lines"][0]) for (c,) in placed] == [("Three", n) for n in (1, 1, 5)]


def test_a_group_has_what_it_was_last_given(lab, tab):
    tab.show(tab.on("bob").group_address())
    for left_out in [], [handle_of("cy")]:
        tab.do("CommentOnGroup", text="Not a square.", check="doubles", left_out=left_out)
        tab.do("MarkGroup", marks="2", reason="Nearly", check="doubles", left_out=left_out)
    assert not lab["cy"].keys() & {"placed_comments", "adjustments"}
    assert "Given for 2 of 3Not a square." in tab.text and "Set to 2 for 2 of 3" in tab.text
    tab.do("CommentOnGroup", text="Squared.", check="doubles", replaces=tab.control("replaces"))
    assert [comment["text"] for comment in lab["bob"]["placed_comments"]] == ["Squared."]
    given = {"check": "doubles", "remove": True}
    tab.do("CommentOnGroup", text="Squared.", replaces=tab.control("replaces"), **given)
    tab.do("MarkGroup", marks="2", reason="Nearly", **given)
    assert not lab["bob"].keys() & {"placed_comments", "adjustments"}


def test_no_screen_keeps_a_stale_total_in_silence(lab, tab):
    queue = tab.another("Lee").show("queue")
    assert (tab.on("bob").news(), queue.news()) == ("", "")
    lab.sheet("id,design\nbob,1")
    assert "has changed the marks" in tab.news() and queue.news()


def test_a_submission_that_a_regrade_drops_is_no_dead_end(lab, tab):
    lost = tab.on("bob").address
    shutil.rmtree(lab.folder / "class/bob")
    lab.grade()
    for address in lost, f"{lost}/next", f"{lost}/unmarked":
        assert tab.show(address).reply["went_nowhere"] and "Ada Quill" in tab.text


def test_search_puts_the_whole_name_first_and_a_marker_has_one_name(lab, tab):
    lab.edit("roster.csv", "Bob Stone", "Adaeve Stone")
    lab.grade()
    assert re.findall(r"data-row>(\w+)", tab.show("class", search="eve").html) == ["Eve", "Adaeve"]
    tab.finish("cy").another("kim").finish("dee")
    assert "kim" not in tab.show("progress").text + tab.show("history").text


def test_a_student_reads_the_marks_that_were_given_and_nothing_that_had_no_effect(lab, tab):
    tab.finish("bob").do("SetSubmitted", text="12 March 2026 09:00")
    tab.do("TypeMark", criterion="style", marks="2")
    tab.do("SetOverride", check="halves", marks="3.5", reason="Nearly")
    assert "days late" in lab.page("bob")
    tab.do("SetOverride", marks="4.5", reason="Agreed")
    for said in lab.page("bob"), lab.export()["bob"]["Feedback"]:
        assert "set to 4.5" in said and "to 3.5: Nearly" in said
        assert "days late" not in said and "Names say little" not in said


def test_a_class_is_shared_out_evenly_or_by_a_column(lab, tab):
    def queue_of(marker):
        return re.findall(r"data-row>(\w+)", tab.another(marker).show("queue").html)

    tab.show("shares").do("ShareEvenly", markers="kim, Lee, LEE")
    assert (len(queue_of("Kim")), len(queue_of("lee")), len(queue_of("Mo"))) == (3, 3, 6)
    assert not set(queue_of("Kim")) & set(queue_of("Lee"))

    days = zip(
        lab.table("../roster.csv").values(), ["Mon", "Tue", "Mon", "Tue", "Tue", ""], strict=True
    )
    rows = "".join(f"{row['id']},{row['name']},{day}\n" for row, day in days)
    write(lab.folder, {"roster.csv": f"id,name,Lab day\n{rows}"})
    assert "By Lab day" in tab.show("shares").text and "By name" not in tab.text
    tab.do("ShareByColumn", 400, column="Lab day", markers="Wed = Kim")
    tab.do("ShareByColumn", column="Lab day", markers="Mon = Kim\nTue = Lee")
    lab.grade()
    assert sorted(queue_of("Kim")) == ["Ada", "Cy", "Fay"]
    assert (tab.on("aq17").move("unmarked"), tab.reply["count"]) == ("cy", 3)
    tab.do("Undo")
    assert len(queue_of("Lee")) == 3


def test_a_column_of_personal_values_with_gaps_shares_nothing_out(lab, tab):
    rows = "aq17,Ada Quill,inky\nbob,Bob Stone,rockstar\ncy,Cy Marsh,\n"
    write(lab.folder, {"roster.csv": f"id,name,Nickname\n{rows}"})
    assert "rockstar" not in tab.show("shares").html


def test_extra_credit_starts_from_zero(lab):
    lab.edit("staff/scheme.yaml", "Design, marks: 3", "Design, marks: 3, extra: true")
    lab.grade()
    tab = lab.open().on("bob")
    tab.press("style", "clear")
    offered = re.findall(r'"effect": "(\w+)"', tab.html)[-1]
    tab.press("design", add_item(tab, "Not attempted", "0", offered))
    assert lab["bob"]["score"] == 6


def test_a_mark_waits_when_the_text_beside_unchanged_code_changes(lab):
    lab.download({f"{ATTEMPT}.txt": RECEIPT, f"{ATTEMPT}_lab.py": lab.right})
    lab.grade("--same-assignment", status=0)
    tab = lab.open().finish("bob")
    assert lab["bob"]["score"] == 14.5
    lab.edit(f"class/{ATTEMPT}.txt", "First", "Second")
    lab.grade(status=0)
    assert lab["bob"]["score"] is None and "handed in again" in lab["bob"]["flags"][0]
    tab.on("bob").do("Settle", flags=tab.control("flags"))
    assert lab["bob"]["score"] == 14.5


def test_a_mark_for_a_text_entry_waits_when_the_text_changes(lab):
    receipt = f"class/{ATTEMPT}.txt"
    lab.download({f"{ATTEMPT}.txt": RECEIPT})
    lab.grade("--same-assignment")
    lab.open().on("bob").do("SetOverride", marks="3", reason="Thin")
    lab.edit(receipt, "Needs Grading", "3")  # As after the marks have been uploaded.
    lab.grade(status=0)
    assert lab["bob"]["score"] == 3
    for old, new in ("First", "Second"), ("Second", "Third"):
        lab.edit(receipt, old, new)
        assert "the submission changed" in lab.grade(status=0)
        assert lab["bob"]["score"] is None
        tab = lab.open().on("bob")
        tab.do("Settle", flags=tab.control("flags"))
        assert lab["bob"]["score"] == 3


def test_a_mark_for_work_that_cannot_be_read_waits_when_more_of_it_comes(lab):
    lab.download({"bob/a.zip": "PK damaged"})
    lab.grade("--same-assignment")
    lab.open().on("bob").do("SetOverride", marks="3", reason="Seen in class")
    lab.write("class/bob/b.zip", "PK damaged too")
    lab.grade(status=0)
    assert lab["bob"]["score"] is None
    assert "What was handed in has changed" in lab["bob"]["flags"][-1]
