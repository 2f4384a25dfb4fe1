"""Anonymous marking hides whoever is on the roster, and leaves the code's own words alone."""

import re

import pytest

from grader.core.results.model import SubmissionResult
from grader.core.results.origin import Origin, Person
from grader.review.names import ClassNames, code_words, own_words
from helpers import write


def work(name, username, code=""):
    origin = Origin(people=(Person(name, {"username": username}),))
    return SubmissionResult(
        username, "graded", None, (), None, (), sources={"a": code}, origin=origin
    )


def hidden(text):
    own = work("Max Black", "mb4101", text)
    others = [work("Pat Birch", "pbirch"), work("Owen Willow", "20260042"), work("王小明", "w1")]
    names = ClassNames([own, *others], [Person("Zoë Absent", {"id": "za9"})])
    return names.hide(text, own_words(own), code_words(own))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("open('/home/pbirch/data.csv')", "open('/home/[hidden]/data.csv')"),
        (r"C:\Users\nickname\lab", r"C:\Users\[hidden]\lab"),
        ("# owenwillow99 and pbirch_cw1", "# [hidden]99 and [hidden]_cw1"),
        ("# max black; BIRCH, PAT", "# [hidden]; [hidden]"),
        ("# WILLOW helped: print('BIRCH')", "# [hidden] helped: print('[hidden]')"),
        ("BLACK_LAB_1 = WILLOW_TREE = 0", "[hidden]_LAB_1 = WILLOW_TREE = 0"),
        ("# thanks to owen", "# thanks to [hidden]"),
        ("# With Zoe (za9), 20260042", "# With [hidden] ([hidden]), [hidden]"),
        ("class MaxBlackSolver:", "class [hidden]Solver:"),
        ("# 王小明的作业", "# [hidden]"),
        ("**Name:** Nobody Listed", "**Name:** [hidden]"),
        ("/** @author Nobody Listed", "/** @author [hidden]"),
        ("<p>Zo&euml; &amp; caf&eacute; &lt;b&gt;", "<p>[hidden] &amp; caf&eacute; &lt;b&gt;"),
    ],
)
def test_names_are_hidden(text, left):
    assert hidden(text) == left


def test_the_codes_own_words_are_left_alone():
    code = (
        "black = max(pegs)  # the max of the black pegs, or a black one; divide by max\n"
        "class BlackPeg: colour, most = 'Black', MAX_SIZE * 0.20260042\n"
        "BIRCH = 3; trees = [BIRCH]\n"
        "max_black = min(black, white), ow_enwillow\n"
    )
    assert hidden(code) == code


@pytest.mark.slow
def test_file_names_are_neutral_wherever_they_appear(lab):
    (lab.folder / "class/bob/lab.py").rename(lab.folder / "class/bob/bobbys_go2.py")
    write(lab.folder, {"class/bob/王小明的作业/rockstar.txt": "See bobbys_go2.py, Gus."})
    lab.edit("class/bob/bobbys_go2.py", "n // 2", "n // 0")
    lab.edit("roster.csv", "bob,", "gus,Gus Vale,,\nbob,")
    lab.grade()
    assert "bobbys_go2" in lab.open().show("queue").text
    tab = lab.open(anonymous=True)
    sent = tab.show("queue").html + tab.on("bob").html + tab.open_file("file_3.txt").html
    assert not re.search("bobby|王|rockstar|Gus", sent)
    assert "See file_1.py, [hidden]." in tab.text and "lab.py" in tab.on("cy").text


@pytest.mark.slow
def test_no_line_of_prose_is_lost_and_a_former_file_name_is_hidden(lab):
    readme = "Bob Stone: graphics\n\nAda Quill(testing)"
    write(lab.folder, {"class/bob/README.md": readme, "class/bob/rockstar.txt": "Notes"})
    lab.grade()
    tab = lab.open().on("bob").open_file("rockstar.txt")
    tab.do("AddComment", text="Thin.", file=tab.file, first=1, last=1)
    (lab.folder / "class/bob/rockstar.txt").unlink()
    lab.grade()
    tab = lab.open(anonymous=True)
    assert "rockstar" not in tab.show("queue").html + tab.on("bob").html and "Thin." in tab.text
    assert "«hidden»: graphics «hidden»(testing)" in tab.open_file("README.md").text
