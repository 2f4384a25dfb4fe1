"""The marker sees all that was handed in, and the student sees each comment in its place."""

import json
import re
import shutil
from base64 import b64decode

import pytest

from grader.core.results.storage import read_results
from grader.marking.hand_ins import HandIns
from grader.records.adjustments.decisions import Override
from grader.records.adjustments.store import Store
from grader.reports.hand_in.notebook import cells_named, read_notebook
from grader.review.classroom import handle_of
from hand_in_work import HOSTILE, cell, hand_in, notebook
from helpers import ROOT, write


def pane(tab):
    return tab.html.partition('id="file"')[2].partition('<section class="pane results"')[0]


def assert_harmless(markup):
    assert "Shown all the same" in markup
    prose = "".join(re.findall(r'<div class="prose"[^>]*>(.*?)</div>', markup, re.DOTALL))
    tags = "".join(re.findall("<[^>]*>", re.sub('src="data:[^"]*"', "", prose)))
    assert not re.search(
        r"script|style|iframe|form\b|button|onerror|src=|href|class|id=|hidden", tags
    )


@pytest.mark.slow
def test_every_file_is_shown_as_it_was_written_with_no_download_to_hand(lab):
    hand_in(lab)
    shutil.rmtree(lab.folder / "class")
    tab = lab.open().on("bob")
    assert "%precision 2" in tab.text and "pass" not in pane(tab)
    for shown in (
        "<em>median</em>",
        "<mfrac>",
        "<td>4.25</td>",
        "100%\ndone",
        "Saved by the student",
    ):
        assert shown in pane(tab)
    assert_harmless(pane(tab))
    assert tab.html.count('<a href="#f') - tab.html.count('<a href="#f0-') == 7  # Each file once.
    assert '{"cells": [3, 4], "file": 0}' in tab.html and "in this work: Question 2." in tab.text

    assert_harmless(pane(tab.open_file("README.md")))
    assert "<em>layered</em>" in pane(tab) and 'src="data:image/png' in pane(tab)
    assert (
        "<em>layered</em>"
        in tab.on("cy").show(f"submissions/{handle_of('bob')}", only="design").html
    )
    for name, said in [
        ("plan.png", "Handed in as a file"),
        ("data.csv", "too large to show (400 kB)"),
        ("model.bin", "not text or a picture"),
        ("broken.pdf", "damaged"),
        ("report.pdf", "Page 2 of 2"),
    ]:
        assert said in tab.open_file(name).text
    address = f"/files/{handle_of('bob')}/{tab.file}"
    assert tab.get(f"{address}/1").data.startswith(b"\x89PNG")
    assert tab.get(address).headers["Content-Disposition"].startswith("attachment")
    assert lab.open(anonymous=True).get(address).status_code == 403
    assert "# %precision" not in tab.show(tab.group_address()).text


@pytest.mark.slow
def test_comments_on_cells_figures_and_files_are_in_place_and_follow_only_what_is_unchanged(lab):
    code = (lab.folder / "class/bob/lab.py").read_text("utf-8")
    hand_in(lab)
    tab = lab.open().finish("bob")
    assert "median" not in lab.page("bob") and "# %precision" not in lab.page("bob")
    said = tab.do("AddComment", text="On lines.", file=0, cell=2, first=2, last=3)
    assert said == "Saved. Commented on cell 2, lines 2 to 3."
    tab.do("AddComment", text="On a cell.", file=0, cell=3)
    tab.do("AddComment", text="On a figure.", file=0, cell=4, figure=1)
    tab.do("AddComment", text="On prose.", file=tab.open_file("README.md").file, first=3, last=3)
    tab.do("AddComment", text="On a page.", file=tab.open_file("report.pdf").file, figure=2)
    for nowhere in {"cell": 9}, {"cell": 3, "figure": 1}, {"cell": 4, "first": 2, "last": 2}:
        tab.do("AddComment", 400, text="Nowhere.", file=0, **nowhere)
    page = lab.page("bob")
    in_order = ["On lines.", ">half<", "median", "On a cell.", "Saved by the", "On a figure."]
    in_order += ["Question 10", "layered", "On prose.", "Page 2 of 2", "On a page."]
    places = [page.rindex(text) for text in in_order]
    assert places == sorted(places) and "Page 1 of 2" not in page
    assert_harmless(page)
    assert "lab.ipynb, cell 4, figure 1: On a figure." in lab.export()["bob"]["Feedback"]

    write(
        lab.folder,
        {"class/bob/my project/lab.ipynb": notebook(code, [cell("markdown", "New")], "red")},
    )
    lab.grade()
    spots = [comment.get("spot") for comment in lab["bob"]["placed_comments"]]
    assert spots[:3] == [{"cell": 3, "lines": [2, 3]}, {"cell": 4}, None]
    assert spots[3:] == [{"lines": [3, 3]}, {"figure": 2}]
    assert "Written on cell 4, figure 1 of an earlier version" in lab.page("bob")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Bob Stone_7_assignsubmission_onlinetext/onlinetext.html", f"<p>My words</p>{HOSTILE}"),
        (
            "stonebob_7_link.html",
            '<meta http-equiv="Refresh"><a href="https://example.invalid/a">My words</a>',
        ),
        (
            "Lab_bob_attempt_2026-03-09-12-00-00.txt",
            "Name: Bob Stone (bob)\n\nSubmission Field:\nMy words",
        ),
    ],
)
def test_a_text_entry_or_a_link_is_shown(lab, name, text):
    lab.download({name: text})
    lab.grade("--same-assignment")
    tab = lab.open().show("start")
    assert "Not graded" in tab.text and "My words" in pane(tab)
    assert not re.search("<(meta|script|iframe)", tab.html)


@pytest.mark.slow
def test_work_that_is_not_graded_is_shown_and_a_lost_copy_is_made_again(lab, tab):
    assert "return n * n" in tab.on("fay").open_file("two.py").text
    tab.do("AddComment", text="Which one?", file=tab.file, first=2, last=2)
    assert "Line 2</small>Which one?" in lab.page("fay")
    shutil.rmtree(lab.out / ".grader/hand-ins")
    assert "Run grader grade again" in tab.on("bob").text and "return n * n" in tab.text
    lab.grade()
    assert "Run grader grade again" not in tab.on("bob").text
    for attempt in "First", "Second", "Third":
        write(lab.folder, {"class/bob/notes.txt": f"{attempt} thoughts"})
        lab.grade()
    kept = b"".join(path.read_bytes() for path in (lab.out / ".grader/hand-ins").iterdir())
    assert b"Third thoughts" in kept and b"First thoughts" not in kept


def test_a_damaged_cell_or_output_hides_no_other():
    cells = [7, {"source": None}, cell("code", ["a", 1], 3, {"data": 4}), cell("markdown", "Kept")]
    read = read_notebook(json.dumps({"cells": cells}).encode())
    assert [saved.cell.source for saved in read] == ["7", "", "a1", "Kept"]
    assert [output.kind for output in read[2].outputs] == ["error", "error"]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("plot", [2, 4]),
        ("question 1", [1, 2]),
        ("Question 1.2", [3, 4, 5, 6]),
        ("Part B", [5, 6]),
        ("Q", []),
    ],
)
def test_cells_are_named_by_tag_heading_or_question(name, numbers):
    cells = [
        cell("markdown", "# Question 1: the mean"),
        cell("code", "x", tags=["plot"]),
        cell("markdown", "# Question 1.2"),
        cell("markdown", "Why", nbgrader={"grade_id": "plot"}),
        cell("markdown", "<!-- BEGIN QUESTION -->\n\n**Part B.** Why?"),
        cell("markdown", "Because."),
    ]
    read = read_notebook(json.dumps({"cells": cells}).encode())
    assert cells_named([saved.cell for saved in read], name) == numbers


@pytest.mark.slow
def test_a_notebook_of_version_3_has_its_figures():
    drawn = {"output_type": "display_data", "png": "AAAA", "metadata": {}}
    cells = [{"cell_type": "code", "input": "plot()", "outputs": [drawn], "metadata": {}}]
    (saved,) = read_notebook(json.dumps({"worksheets": [{"cells": cells}]}).encode())
    assert (saved.cell.source, saved.figures[0].media_type) == ("plot()", "image/png")


def test_a_hand_in_of_format_1_opens_whole():
    hand_ins = HandIns(ROOT / "tests/samples/hand-ins-1")
    paths = (hand_ins.out / ".grader/hand-ins").glob("*.json")
    files = [file for path in paths for file in hand_ins.get(path.stem).files]
    assert {file.name for file in files} == {"lab.py", "README.md"}
    assert all(map(hand_ins.read, files))


@pytest.mark.slow
def test_a_stored_figure_and_a_stored_mark_for_a_text_entry_open_whole(lab):
    lab.out = shutil.copytree(ROOT / "tests/samples/hand-ins-1-reviewed", lab.folder / "sample")
    tab = lab.open()
    drawn = re.search(r'base64,([^"]+)"><figcaption>Drawn in marking', pane(tab.on("11")))
    assert b64decode(drawn[1]).startswith(b"\x89PNG") and "Label the axes." in pane(tab)
    assert "Add one to the number." in pane(tab.on("12")) and "3 / 12" in tab.text
    override = Store(lab.out).read().get(Override, "12")
    assert HandIns(lab.out).get(override.hand_in).files[0].name == "onlinetext.html"
    assert read_results(lab.out).submissions[1].unmarked_digest


@pytest.mark.slow
def test_a_notebook_with_no_outputs_has_its_figures_drawn_in_marking(lab):
    code = lab.folder / "class/bob/lab.py"
    plots = "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()\nplt.plot([2, 1]);"
    cells = [cell("markdown", "# Lab"), cell("code", plots), cell("code", code.read_text("utf-8"))]
    code.with_suffix(".ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}))
    code.unlink()
    lab.grade()
    assert "figures" not in (lab.out / "results.json").read_text("utf-8")
    tab = lab.open().finish("bob")
    shown = re.findall(r'data-spot="(\d) 0 0 (\d)"><img[^>]*><figcaption>Drawn in', pane(tab))
    assert shown == [("2", "1"), ("2", "2")]
    tab.do("AddComment", text="No title.", file=0, cell=2, figure=2)
    assert lab.page("bob").rindex("Drawn in marking") < lab.page("bob").rindex("No title.")
