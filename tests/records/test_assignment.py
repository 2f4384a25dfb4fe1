"""A marks folder takes only its own assignment, and remembers how it was run."""

import os
import shutil

import pytest

from helpers import ROOT, results_in

pytestmark = pytest.mark.slow

TRIPLE = [("model.py", "double", "triple"), ("scheme.yaml", "double(", "triple(")]
RETITLED = [("scheme.yaml", "title: Lab", "title: Doubling")]
MENDED_CHECK = [("scheme.yaml", "double(3)", "double(3), double(4)")]
MENDED_REFERENCE = [("model.py", "2 * n", "n + n")]


def grade_copy(course, place, edits, *options, status=0):
    if place != "lab1":
        shutil.copytree("lab1", place)
    for name, old, new in edits:
        course.edit(f"{place}/{name}", old, new)
    return course.run(
        "grade", f"{place}/scheme.yaml", "class", "--out", "marks", *options, status=status
    )


@pytest.mark.parametrize(
    ("place", "edits"),
    [
        ("lab1", MENDED_CHECK + MENDED_REFERENCE),
        ("lab1", [("scheme.yaml", "id: doubles", "id: twice")]),
        ("moved", RETITLED + MENDED_CHECK),
        ("moved", [("model.py", "2 * n\n", "2 * n\n# Mended\n")]),
    ],
)
def test_a_mended_retitled_or_moved_scheme_keeps_its_folder(marked, place, edits):
    marked.override("ada", 1)
    grade_copy(marked, place, edits)
    assert marked.marks == {"ada": 1, "bo": 8}


@pytest.mark.parametrize(
    ("place", "edits"),
    [
        ("lab1", TRIPLE),
        ("lab2", TRIPLE),
        ("lab2", RETITLED + MENDED_REFERENCE),
        ("lab2", [*RETITLED, ("scheme.yaml", "id: doubles", "id: twice")]),
    ],
)
def test_another_assignment_touches_nothing_until_staff_say_it_is_the_same(marked, place, edits):
    before = marked.files()
    assert "Choose a new folder" in grade_copy(marked, place, edits, status=2)
    assert marked.files() == before
    assert marked.export() == {"ada": "8", "bo": "8"}
    marked.run("grade", f"{place}/scheme.yaml", "--out", "marks", "--same-assignment")
    marked.run("grade", "--out", "marks")


def test_the_next_number_in_the_title_is_another_assignment(marked):
    grade_copy(marked, "lab1", [("scheme.yaml", "title: Lab", "title: Lab 1")])
    grade_copy(marked, "lab1", [("scheme.yaml", "Lab 1", "Lab 2")], status=2)


def test_another_assignments_download_is_refused(course):
    course.download({f"s{n}/lab.py": f"first {n}" for n in range(5)})
    course.grade()
    course.download({f"s{n}/lab.py": f"second {n}" for n in range(5)})
    assert "none of the 5 submissions" in course.grade(status=2)
    course.edit("class/s0/lab.py", "second", "first")
    assert "only 1 of the 5 submissions" in course.grade(status=2)
    course.grade("--same-assignment")


def test_another_time_excuses_other_attempts_but_not_another_download(course):
    days = [(n, day) for n in range(5) for day in ("08", "15", "22")]
    course.download({f"Lab_s{n}_attempt_2026-03-{d}-10-00-00_lab.py": d for n, d in days})
    course.grade("--before", "2026-03-09 17:00")
    course.grade("--before", "2026-03-16 17:00")
    os.rename("class", "next")
    course.run("grade", "next", "--out", "marks", "--before", "2026-03-23 17:00", status=2)


def test_new_work_is_not_given_the_time_in_a_remembered_roster(course):
    course.add_late_policy()
    course.write("roster.csv", "id,Submitted\nada,2026-03-09 10:00\nbo,2026-03-09 11:00\n")
    course.download({"ada/lab.py": "Ada", "bo/lab.py": "Bo"})
    course.grade("--roster", "roster.csv")
    course.download({"ada/lab.py": "Ada", "bo/lab.py": "Bo, late"})
    assert "no new time for new work: bo" in course.grade(status=2)
    course.grade("--roster", "roster.csv")
    course.edit("roster.csv", "09 11:00", "10 11:00")
    said = course.run("export", "marks", "--gradebook", "roster.csv", "--out", "a.csv", status=3)
    assert "now says 2026-03-10 11:00" in said
    course.download({"ada/lab.py": "Ada", "bo/lab.py": "Bo, late and mended"})
    course.grade()
    assert course.marks == {"ada": 8, "bo": 4}


@pytest.mark.parametrize("release", ["release-1", "release-2"])
def test_a_released_folder_knows_its_assignment(course, release):
    shutil.copytree(ROOT / "tests/samples" / release / "marks", course.out)
    course.download({"ada/lab.py": "Ada"})
    assert "may be another assignment" in course.grade(status=2)


def test_a_released_folder_does_not_lose_its_roster(course):
    shutil.copytree(ROOT / "tests/samples/release-2", course.folder, dirs_exist_ok=True)
    said = course.run("grade", "staff/scheme.yaml", "class", "--out", "marks", status=2)
    assert "Give --roster again" in said


@pytest.mark.parametrize(
    "name", ["results.json", "record.json", ".grader/settings.ini", ".grader/bundle.json"]
)
def test_another_programs_folder_is_not_taken_for_ours(course, name):
    course.download({"ada/lab.py": "Ada"})
    course.write(f"marks/{name}", '{"format": 1}')
    before = course.files()
    assert "Choose another folder" in course.grade(status=2)
    assert course.files() == before


def test_no_other_command_overwrites_a_marks_folder(marked):
    before = marked.files()
    marked.run("demo", "--out", "marks", status=2)
    marked.run("similarity", "marks", "--out", "marks", status=2)
    for page in "index.html", "students/bo.html":
        marked.run("check", "lab1/scheme.yaml", "class/ada", "--html", f"marks/{page}", status=2)
    assert marked.files() == before


def test_a_rerun_uses_what_it_leaves_out_even_when_the_course_has_moved(course, monkeypatch):
    attempts = {f"Lab_ada_attempt_2026-03-{day}-10-00-00_lab.py": day for day in ("08", "20")}
    course.download(attempts)
    course.write("roster.csv", "username,name\nada,Žofie Dvořák\n".encode("cp1250"))
    course.grade("--before", "2026-03-09 17:00", "--roster", "roster.csv", "--encoding", "cp1250")
    first = results_in(course.out)
    (course.folder / "moved").mkdir()
    for name in "lab1", "class", "marks", "roster.csv":
        os.rename(name, f"moved/{name}")
    for given in [], ["moved/class"], ["moved/lab1/scheme.yaml"]:
        assert "--before 2026-03-09 17:00" in course.run("grade", *given, "--out", "moved/marks")
        assert results_in(course.folder / "moved/marks") == first
    assert first["ada"]["origin"]["people"][0]["name"] == "Žofie Dvořák"
    course.run("grade", "--out", "moved/marks", "--forget", "before")
    assert "03-20" in results_in(course.folder / "moved/marks")["ada"]["origin"]["submitted"]


def test_a_first_run_needs_the_scheme_and_the_download(course):
    assert "Give both" in course.run("grade", "--out", "marks", status=2)
    assert not course.out.exists()
