"""What each action does to a mark, in results.json, marks.csv, the pages and `export`."""

import pytest

from grader.review.classroom import handle_of

pytestmark = pytest.mark.slow


def test_a_decision_reaches_every_output_with_no_rerun(lab, tab):
    tab.finish("bob").do("AddComment", text="Square is not double.", file=0, first=2, last=2)
    row = lab.export()["bob"]  # Nothing has published it before this.
    assert row["Lab"] == "8.5"
    assert "- Names say little (-0.5)" in row["Feedback"]
    assert "lab.py, line 2: Square is not double." in row["Feedback"]
    assert lab.table("marks.csv")["bob"]["score"] == "8.5"
    assert (lab["bob"]["score"], lab["cy"]["score"]) == (8.5, None)
    page = lab.page("bob")
    assert "8.5 / 15" in page and "Names say little (−0.5)" in page and "Kim" not in page
    assert page.index('id="f0-2"') < page.index("Square is not") < page.index('id="f0-3"')
    assert "Square is not" not in lab.page("cy")


def test_items_add_up_within_the_criterion_and_none_is_unmarked(lab, tab):
    tab.finish("bob")
    for item, score in ("tangled", 7), ("names", 7), ("tangled", None), ("clear", 9):
        tab.press("style", item)
        assert lab["bob"]["score"] == score
    tab.do("TypeMark", criterion="style", marks="0,25")
    assert lab["bob"]["score"] == 7.25
    tab.do("ClearMark", criterion="style")
    assert lab["bob"]["awaiting"] == ["style"]


@pytest.mark.parametrize("marks", ["4", "-1", "+1", "two", "", "1e0", "NaN", "0.00001", "1,250"])
def test_what_is_not_a_mark_is_refused(lab, tab, marks):
    tab.on("bob").do("TypeMark", 400, criterion="design", marks=marks)
    assert not lab.store.exists()


def test_changing_an_item_changes_everyone_who_has_it_and_says_how_many(lab, tab):
    tab.finish("bob").finish("cy").finish("dee", "clear")
    assert tab.control("holders", 1) == "2 submissions"
    fields = {"criterion": "style", "item": "names", "effect": "takes"}
    assert "for 2 submissions" in tab.do("EditItem", title="Poor names", marks="1", **fields)
    assert [lab[name]["score"] for name in ("bob", "cy", "dee")] == [8, 8, 9]
    assert "Poor names" in lab.page("cy")
    tab.do("Undo")
    assert lab["cy"]["score"] == 8.5


def test_a_rubric_is_built_while_marking(lab, tab):
    tab.finish("bob").do("AddItem", criterion="design", title="Tidy", marks="2", effect="adds")
    item = tab.control("item", -1)
    tab.press("design", item)
    assert lab["bob"]["score"] == 7.5
    tab.do("SetStart", criterion="design", at="full")
    assert lab["bob"]["score"] == 8.5
    assert "from 1 submission" in tab.do("DeleteItem", criterion="design", item=item)
    assert lab["bob"]["awaiting"] == ["design"]
    tab.do("Undo")
    assert lab["bob"]["score"] == 8.5
    assert "Delete the item instead" in tab.do("Undo", 400, change=3)


def test_comments_are_offered_again_and_edited_here_or_everywhere(lab, tab):
    text = "Try this:\n```\nif n:\n    return n + n\n```"
    tab.on("bob").do("AddComment", text=text, check="doubles")
    tab.do("AddComment", text=text, check="doubles")  # As when a save is sent twice.
    assert tab.on("cy").get("/suggestions", typed="THIS try").json["found"] == [[text, 1]]
    assert tab.get("/suggestions", typed="that").json["found"] == []
    tab.do("AddComment", text=text)
    tab.on("dee").do("AddComment", text=text)
    assert "<pre>if n:\n    return n + n</pre>" in lab.page("bob")
    tab.do("EditComment", comment=tab.control("comment"), text="Only Dee's")
    tab.on("cy")
    edit = {"comment": tab.control("comment"), "text": "Add it.", "everywhere": True}
    assert "2 places" in tab.do("EditComment", **edit)
    assert ["Add it." in lab.page(name) for name in ("bob", "cy", "dee")] == [True, True, False]
    tab.do("DeleteComment", comment=tab.control("comment"))
    assert "Add it." not in lab.page("cy")


def test_a_group_is_marked_once_without_those_left_out(lab, tab):
    tab.on("dee").do("SetOverride", check="doubles", marks="5", reason="Her own")
    tab.show(tab.group_address())
    assert tab.text.count("return n * n") == 3
    to = {"check": "doubles", "left_out": [handle_of("cy")]}
    assert "hidden case" in tab.do("CommentOnGroup", 400, text="See double(7654321)", **to)
    assert "2 submissions" in tab.do("CommentOnGroup", text="Not a square.", **to)
    assert "1 kept" in tab.do("MarkGroup", marks="2", reason="Nearly", **to)
    names = "bob", "cy", "dee"
    assert ["Not a square." in lab.page(name) for name in names] == [True, False, True]
    assert [lab.table("marks.csv")[name]["adjustments"] for name in names] == ["2", "", "5"]
    tab.do("Undo")
    assert "adjustments" not in lab["bob"]


def test_settling_takes_an_item_off_the_queue(lab, tab):
    for name in "aq17", "bob", "cy", "dee", "eve":
        tab.finish(name)
    assert tab.show("queue").reply["queued"] == 2
    assert tab.text.index("Fay Wren") < tab.text.index("Eve Thorn") and "Bob" not in tab.text
    tab.on("eve").do("Settle", flags=tab.control("flags"))
    assert (lab["eve"]["flags"], len(lab["eve"]["settled_flags"])) == ([], 1)
    tab.on("fay").do("Settle", 400, flags="")
    assert "reason" in tab.do("SetOverride", 400, marks="9", reason=" ")
    tab.do("SetOverride", marks="9", reason="Marked by eye")
    assert "The queue is empty" in tab.show("queue").text
    assert (lab["fay"]["score"], "Marked by eye" in lab.page("fay")) == (9, True)


def test_extensions_and_times_decide_the_late_penalty(lab, tab):
    tab.finish("bob").do("SetSubmitted", text="12 March 2026 09:00")
    assert lab["bob"]["score"] == 5.5
    for text, score in ("2 days", 7.5), ("2026-03-10 17:00", 6.5), ("waived", 8.5):
        tab.do("SetExtension", text=text)
        assert lab["bob"]["score"] == score
    assert "could be" in tab.do("SetExtension", 400, text="3/12/2026")
    assert "before the deadline" in tab.do("SetExtension", 400, text="1 March 2026")
    tab.do("SetExtension", remove=True)
    assert lab["bob"]["score"] == 5.5


@pytest.mark.parametrize(
    ("column", "same", "other", "action", "fields"),
    [
        ("design", "2.0", "1", "TypeMark", {"criterion": "design", "marks": "2"}),
        ("override", "2", "1", "SetOverride", {"marks": "2", "reason": "r"}),
        (
            "override halves",
            "2",
            "1",
            "SetOverride",
            {"check": "halves", "marks": "2", "reason": "r"},
        ),
        ("extension", "2026-03-11 17:00", "3 days", "SetExtension", {"text": "2 days"}),
        (
            "submitted",
            "9 March 2026 9am",
            "2026-03-19 09:00",
            "SetSubmitted",
            {"text": "9.3.2026 9:00"},
        ),
    ],
)
def test_where_the_sheet_disagrees_both_show_and_the_total_waits(
    lab, tab, column, same, other, action, fields
):
    tab.finish("bob").do(action, **fields)
    score = lab["bob"]["score"]
    lab.sheet(f"id,{column},reason\nbob,{other},r")
    assert (lab["bob"]["score"], lab["bob"]["awaiting"]) == (None, [column])
    assert f"For {column}, adjustments.csv gives" in tab.on("bob").text
    assert "review gives" in lab.table("marks.csv")["bob"]["flags"]
    assert lab.export()["bob"]["Lab"] == "" and "review gives" in lab.said
    tab.do("Settle", 400, flags="")
    lab.sheet(f"id,{column},reason\nbob,{same},r")
    assert lab["bob"]["score"] == score is not None


def test_the_sheet_and_the_app_each_give_a_part(lab, tab):
    lab.sheet("id,design,comment\nbob,1,From the sheet")
    tab.on("bob").press("style", "clear")
    assert "From the sheet" in tab.text and lab["bob"]["score"] == 7
    lab.sheet("id,design\nbob,lots")
    assert "cannot be brought up to date" in tab.on("bob").reply["warning"]
    tab.do("AddComment", text="Saved meanwhile")
    lab.sheet("id,design\nbob,2")
    assert not tab.on("bob").reply["warning"]
    assert (lab["bob"]["score"], lab["bob"]["comments"]) == (8, ["Saved meanwhile"])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("marks: -0.5", "marks: 0.5", "start: full"),
        ("marks: -2", "marks: -3", "in a criterion of 2"),
        ("id: tangled", "id: names", "duplicate item id"),
    ],
)
def test_a_rubric_that_could_give_a_wrong_mark_is_refused(lab, old, new, cause):
    lab.edit("staff/scheme.yaml", old, new)
    assert cause in lab.grade(status=2)
