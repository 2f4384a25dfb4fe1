"""Several markers in one app, anonymous marking, and keeping everyone else out."""

import re

import pytest

from grader.review import presence
from grader.review.classroom import handle_of
from helpers import write

pytestmark = pytest.mark.slow

EVERYONE = "aq17", "bob", "cy", "dee", "eve", "fay"


def test_markers_are_not_sent_to_the_same_submission(tab, monkeypatch):
    other = tab.another("Lee")
    assert tab.show("start").address != other.show("start").address
    assert (tab.move("unmarked"), tab.move("previous"), tab.move("next")) == ("cy", "aq17", "cy")
    assert "Lee has this open too" in tab.on("bob").text
    monkeypatch.setattr(presence, "_SECONDS_UNTIL_GONE", -1)
    assert tab.on("aq17").move("next") == "bob"


def test_one_criterion_at_a_time(tab):
    tab.on("bob").press("style", "clear")
    assert tab.on("aq17").move("unmarked") == "bob"
    assert tab.on("aq17").move("unmarked", only="style") == "cy"
    assert tab.on("fay").move("unmarked", only="design") == "aq17"
    assert "Names say little" not in tab.text


@pytest.mark.parametrize("name", ["Lee", "Kim"])
def test_neither_a_colleague_nor_a_second_tab_overwrites_unseen(lab, tab, name):
    other = tab.another(name).on("bob")
    tab.finish("bob")
    assert other.news() == "Kim: Gave 3 for Design."
    assert "Gave 3 for Design" in other.do("TypeMark", 409, criterion="design", marks="1")
    assert lab["bob"]["score"] == 8.5
    other.do("TypeMark", criterion="design", marks="1")
    tab.do("AddComment", text="This is in nobody's way.")
    assert lab["bob"]["score"] == 6.5
    assert "has changed that since" in tab.do("Undo", 400, change=2)


def test_undo_goes_back_through_ones_own_changes(lab, tab):
    tab.finish("bob").do("TypeMark", criterion="design", marks="1")
    tab.another("Lee").finish("cy")
    for score in 8.5, None, None:
        tab.do("Undo")
        assert (lab["bob"]["score"], lab["cy"]["score"]) == (score, 8.5)
    assert tab.do("Undo", 400) == "Nothing to undo."
    tab.do("Undo", 409, seen=7)  # As when it is sent again, after its answer was lost.
    assert tab.do("Undo", change=8).startswith("Saved. Redid: Applied")
    assert lab["bob"]["awaiting"] == ["design"]
    assert re.search(r"\d\d:\d\dLee Cy Marsh \(cy\) Gave 3", lab.open().show("history").text)


def test_each_markers_mean_is_beside_the_classs(tab):
    tab.finish("bob").finish("cy", "clear").another("Lee").finish("dee", "tangled")
    rows = re.findall(r'<th scope="row">(.*?)</tr>', tab.show("progress").html)[:3]
    cells = [re.sub("(<[^>]*>)+", " ", row).split() for row in rows]
    assert cells == [
        ["Kim", "2", "1.75", "+0.58"],
        ["Lee", "1", "0", "−1.17"],
        ["The", "class", "3", "1.17"],
    ]


def test_search_ignores_accents_and_order(tab):
    for typed, found in ("lukasz", "Dee"), ("Quill, Ada", "Ada"):
        assert re.findall(r"data-row>(\w+)", tab.show("class", search=typed).html) == [found]


def test_anonymous_marking_sends_no_name_to_the_browser(lab, tab):
    tab.on("aq17").do("AddComment", text="Well done, Ada.", file=1, first=1, last=1)
    tab.do("SetOverride", marks="1", reason="Ada Quill was ill")
    group = tab.on("bob").group_address()
    tab = lab.open(anonymous=True)
    screens = "queue", "class", "groups", group, "history", "progress"
    sent = [tab.show(name).html for name in screens] + [tab.on(who).html for who in EVERYONE]
    sent += [tab.get(path).text for path in ("/", "/suggestions", f"/pages/{handle_of('bob')}")]
    names = r"(?i)\b(ada|bob|stone|marsh|[lł]ukasz|thorn|wren|unlisted|aq17|uni\.example)\b|quill"
    assert not re.search(names, "\n".join(sent))
    assert "return n * n" in tab.on("bob").text
    tab.on("aq17").do("AddComment", text="Here", file=1, first=2, last=2)
    assert lab["aq17"]["placed_comments"][1]["file"] == "quill_tools.py"


def test_a_name_that_highlighting_cuts_in_two_is_hidden(lab):
    lab.edit("staff/model.py", "return n // 2", "return 'Made by Bob Stack, and long enough'")
    lab.edit("class/bob/lab.py", "return n // 2", "return 'Made by Bob Stone, and long enough'")
    lab.grade()
    assert not re.search("Sto|one,", lab.open(anonymous=True).on("bob").text)


def test_nobody_else_gets_in(lab, tab):
    tab.on("bob")
    body = {"action": "TypeMark", "criterion": "design", "marks": "1", **tab.context}
    for query, headers in [
        ({"marker": "Kim"}, {}),
        (tab.query | {"token": "TOKEN2"}, {}),
        (tab.query | {"token": "é"}, {}),
        (tab.query, {"Host": "rebound.example:8770"}),
        (tab.query, {"Host": "localhost.example"}),
        (tab.query, {"Origin": "http://localhost:9"}),
        (tab.query, {"Origin": "null"}),
    ]:
        sent = {"query_string": query, "headers": headers}
        assert tab.client.post("/changes", json=body, **sent).status_code == 403
        for path in "/", "/screens/class", "/similarity", "/static/x/main.js", "/results.json":
            assert tab.client.get(path, **sent).status_code == 403
    assert not lab.store.exists()
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert tab.client.post("/changes", json=body, query_string=tab.query, headers=tunnel).json
    assert lab.store.exists()


def test_the_similarity_report_is_linked_if_there_is_one(lab, tab):
    assert "Similarity" not in tab.get("/").text
    write(lab.out, {".grader/similarity.txt": "copies/index.html", "copies/index.html": "Pairs"})
    assert "Similarity" in tab.get("/").text and tab.get("/similarity").text == "Pairs"
