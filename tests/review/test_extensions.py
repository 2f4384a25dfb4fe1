"""An extension can be given to someone who has not handed in, and finds their work later."""

import shutil

import pytest

from grader.records.adjustments.store import Store
from helpers import write

pytestmark = pytest.mark.slow

BEFORE = "--before", "2026-03-09 17:00"


def hand_in(lab, name, day):
    """Adds an attempt to a Blackboard download, made at noon on that day of March."""
    stem = f"class/Lab_{name}_attempt_2026-03-{day:02}-12-00-00"
    write(lab.folder, {f"{stem}.txt": f"Name: Some One ({name})\n", f"{stem}_lab.py": lab.right})


def extend(tab, search, text, status=200):
    tab.show("class", search=search)
    return tab.do("ExtendMissing", status, person=tab.control("person"), text=text)


def test_it_applies_to_that_persons_work_when_it_comes(lab):
    shutil.rmtree(lab.folder / "class")
    hand_in(lab, "aq17", 9)
    lab.grade("--same-assignment", status=0)
    tab = lab.open()
    assert "before the deadline" in extend(tab, "stone", "8 March 2026 17:00", 400)
    extend(tab, "stone", "2 days")
    assert "Extension: 2 days" in tab.text
    assert list(Store(lab.out).read().by_owner) == ["id/bob"]  # Stored files depend on this.
    assert "Bob Stone (bob)" in tab.show("history").text
    assert "Bob Stone (bob) has an extension, and has handed in nothing" in lab.grade(status=0)
    hidden = lab.open(anonymous=True)
    assert "Stone" not in hidden.show("class").html + hidden.show("history").html

    hand_in(lab, "bob", 12)
    hand_in(lab, "cy", 12)
    assert "Notice" not in lab.grade(status=0)
    tab.finish("bob").finish("cy")
    assert (lab["bob"]["score"], lab["cy"]["score"]) == (13.5, 11.5)
    assert "Handed in 2026-03-12 12:00 GMT" in tab.on("bob").text
    tab.do("SetExtension", remove=True)
    assert lab["bob"]["score"] == 11.5
    tab.do("Undo")
    assert lab["bob"]["score"] == 13.5


def test_it_lets_in_work_that_came_after_the_cut_off(lab):
    shutil.rmtree(lab.folder / "class")
    for name, day in ("aq17", 9), ("bob", 11), ("cy", 11):
        hand_in(lab, name, day)
    lab.grade(*BEFORE, status=0)
    tab = lab.open()
    extend(tab, "stone", "2 days")
    lab.grade(*BEFORE, status=0)
    tab.finish("bob")
    assert lab["bob"]["score"] == 14.5
    assert lab.table("marks.csv")["cy"]["status"] == "missing"


def test_a_team_whose_people_have_different_ones_waits_for_one(lab):
    rows = "bob,Bob Stone,Owls\ncy,Cy Marsh,Owls\naq17,Ada Quill,Larks\n"
    lab.download({"Larks/lab.py": lab.right})
    lab.write("roster.csv", f"id,name,Group\n{rows}")
    lab.grade("--same-assignment", status=0)
    tab = lab.open()
    extend(tab, "stone", "2 days")
    extend(tab, "marsh", "3 days")
    write(lab.folder, {"class/Owls/lab.py": lab.right})
    assert "different extensions" in lab.grade(status=0)
    tab.finish("Owls")
    assert lab["Owls"]["awaiting"] == ["extension"]
    tab.do("SetExtension", text="3 days")
    assert lab["Owls"]["score"] == 14.5


def test_a_team_is_found_by_its_people_unless_marking_is_anonymous(lab):
    rows = "b7,Bob Stone,Owls\nc3,Cy Marsh,Owls\nb9,Bob Stone,Larks\n"
    lab.download({"Owls/lab.py": lab.right})
    lab.write("roster.csv", f"id,name,Group\n{rows}")
    lab.grade("--same-assignment", status=0)
    found = lab.open().show("class", search="stone bob").text
    assert "Bob Stone (b7), Cy Marsh (c3)" in found and "Bob Stone (b9)" in found
    assert "Nobody fits" in lab.open().show("class", search="bob marsh").text
    assert "For Bob Stone (b7), Cy Marsh (c3)" in lab.open().on("Owls").text
    assert 'data-words="Owls Bob Stone b7' in (lab.out / "index.html").read_text("utf-8")
    hidden = lab.open(anonymous=True)
    assert "Nobody fits" in hidden.show("class", search="stone").text
    assert "Stone" not in hidden.show("class").html + hidden.on("Owls").html
