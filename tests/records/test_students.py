"""A decision follows its student where that is certain, and otherwise holds the total back."""

import os
import random
import re
import shlex
import shutil

import pytest

from grader.core.results.origin import Origin, Person
from grader.records.adjustments.recognise import recognise
from helpers import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(params=["review", "sheet"])
def decide(request, course):
    """Gives a final mark in either place. In the sheet, it fills in the row that grader wrote."""

    def in_sheet(name, marks):
        path = course.out / "adjustments.csv"
        rows = path.read_text("utf-8-sig").splitlines()
        filled = [
            f"{r[:-2]}{marks},Appeal {marks}," if r.startswith(f"{name},") else r for r in rows
        ]
        path.write_text("\n".join(filled), "utf-8")
        course.grade()

    return course.override if request.param == "review" else in_sheet


def gradescope(course, *teams):
    files, listed = {}, ""
    for number, team in enumerate(teams):
        files[f"submission_{number}/lab.py"] = "The first team's" if "bo" in team else team[0]
        listed += f"submission_{number}:\n  :submitters:\n"
        listed += "".join(f"  - :name: {name} X\n    :email: {name}@u.example\n" for name in team)
    course.download(files | {"submission_metadata.yml": listed})


def choose(course, words):
    """Runs the command that `settle` offers on the line with these words."""
    (line,) = (line for line in course.settle().splitlines() if words in line)
    course.run(*shlex.split(line.partition(": grader ")[2]))


def test_decisions_follow_students_who_swap_numbers(course, decide):
    course.moodle(Ada=1, Bo=2)
    course.grade()
    decide("2", 3)
    course.moodle(Ada=2, Bo=1)
    assert "Moved" not in course.grade()
    assert (course.marks, "Appeal" in course.page("2")) == ({"1": 3, "2": 8}, False)
    course.override("2", 5)
    course.moodle(Ada=1, Bo=2)
    course.grade()
    assert course.marks == {"1": 5, "2": 3}


@pytest.mark.parametrize(("words", "mark"), [("those of Bo X", 3), ("none of them", 8)])
def test_an_id_with_another_name_is_held_until_staff_say_who_it_is(course, decide, words, mark):
    course.moodle(Ada=1, Bo=2)
    course.grade()
    decide("2", 3)
    os.rename("class/Bo X_2_assignsubmission_file", "class/Cy X_2_assignsubmission_file")
    for _ in range(2):
        assert "1 held back" in course.grade()
        assert (course.marks, "Appeal" in course.page("2")) == ({"1": 8, "2": None}, False)
    course.write("names.csv", "id,name\n1,Ada X\n2,Cy X\n")
    course.run("export", "marks", "--gradebook", "names.csv", "--out", "out.csv", status=3)
    assert (course.folder / "out.csv").read_text().endswith("2,Cy X,\n")
    choose(course, words)
    course.grade()
    assert (course.marks["2"], "Nothing to settle" in course.settle()) == (mark, True)
    course.moodle(Ada=1, Bo=2)
    course.grade()
    assert course.marks["2"] == 3


def test_nothing_is_held_where_nothing_was_decided(course):
    course.moodle(Ada=1, Bo=2)
    course.grade()
    course.moodle(Ada=1, Cy=2)
    course.grade()
    assert course.marks == {"1": 8, "2": 8}


def test_a_name_alone_is_not_certain_but_an_email_is(course, decide):
    course.moodle(Ada=1, Bo=2)
    course.write("roster.csv", "Identifier,Full name,Email\nParticipant 2,Bo X,bo@u.example\n")
    course.grade("--roster", "roster.csv")
    decide("2", 3)
    course.download({"Bo X_7_assignsubmission_file/lab.py": "New work"})
    shutil.copytree("marks", "before")
    course.grade("--forget", "roster")
    assert "Appeal" not in course.page("7")
    shutil.rmtree("marks")
    shutil.copytree("before", "marks")
    course.edit("roster.csv", "Participant 2", "Participant 7")
    course.grade()
    assert "Appeal 3" in course.page("7")


def test_a_team_that_changes_is_held_and_nobody_sees_anothers_reason(course, decide):
    gradescope(course, ["ada", "bo"], ["cy"], ["di"])
    course.grade()
    decide("ada@u.example+bo@u.example", 3)
    gradescope(course, ["ada", "cy"], ["bo"], ["di"])
    course.grade()
    assert list(course.marks.values()) == [None, None, 8]
    assert not any("Appeal" in page.read_text() for page in course.out.glob("students/*"))
    course.settle("--same", "bo@u.example", "ada@u.example+bo@u.example")
    assert list(course.marks.values()) == [None, 3, 8]
    course.settle("--different", "ada@u.example+cy@u.example")
    assert list(course.marks.values()) == [8, 3, 8]


@pytest.mark.parametrize("options", [[], ["--roster", "roster.csv"]])
def test_a_canvas_group_keeps_its_decision_when_another_member_stands_for_it(
    course, decide, options
):
    course.write("roster.csv", "Canvas ID,Name,Group\n4101,Ada X,Otters\n4102,Bo X,Otters\n")
    course.download({"otters_4101_900_lab.py": "Ours"})
    course.grade(*options)
    decide("4101", 3)
    course.download({"otters_4102_900_lab.py": "Ours"})
    course.grade()
    assert course.marks == {"4102": 3}


def test_folders_that_swap_their_work_are_held(marked, decide):
    decide("bo", 3)
    marked.download({"ada/lab.py": "Bo", "bo/lab.py": "Ada"})
    marked.grade()
    assert marked.marks == {"ada": None, "bo": None}
    marked.settle("--same", "ada", "bo", "--same", "bo", "ada")
    assert marked.marks == {"ada": 3, "bo": 8}


def test_a_row_with_only_an_id_that_has_changed_hands_is_held(course):
    course.moodle(Ada=1, Bo=2)
    course.write("marks/adjustments.csv", "id,name,override,reason\n2,,3,Appeal\n")
    course.grade()
    course.moodle(Ada=2, Bo=1)
    assert "more than one student's" in course.grade()
    assert course.marks == {"1": None, "2": None}
    course.edit("marks/adjustments.csv", "2,,3", "2,Bo X,3")
    course.grade()
    assert course.marks == {"1": 3, "2": 8}


def test_decisions_that_were_copied_from_another_folder_are_held(marked, decide):
    decide("bo", 3)
    (marked.folder / "marks").rename("lab-1-marks")
    marked.out.mkdir()
    for path in [*marked.folder.glob("lab-1-marks/*.sqlite"), "lab-1-marks/adjustments.csv"]:
        shutil.copy(path, marked.out)
    marked.download({"ada/lab.py": "Lab 2", "bo/lab.py": "Lab 2 too"})
    marked.grade()
    assert (marked.marks, "Appeal" in marked.page("bo")) == ({"ada": 8, "bo": None}, False)


@pytest.mark.parametrize("seed", range(30))
def test_no_shuffle_of_numbers_gives_one_students_key_to_another(seed):
    dice, known, student_of = random.Random(seed), (), {}
    has_emails = seed % 2
    for _ in range(8):
        present = dict(
            zip(map(str, dice.sample(range(6), 4)), dice.sample("ABCDEF", 4), strict=True)
        )
        origins = {
            number: Origin(
                "Moodle",
                (
                    Person(
                        f"{name}a X", {"moodle": number} | ({"email": name} if has_emails else {})
                    ),
                ),
            )
            for number, name in present.items()
        }
        versions = {number: f"v{name}{dice.randrange(2)}" for number, name in present.items()}
        register = recognise(known, origins, versions, ())
        for number, owner in register.current.items():
            name = present[number]
            assert student_of.setdefault(owner.key, name) == name
            own_keys = {key for key, student in student_of.items() if student == name}
            assert own_keys <= {owner.key, *(() if has_emails else owner.may_be)}
        known = register.owners
        assert recognise(known, origins, versions, ()).by_key == register.by_key


def test_a_new_name_with_a_new_email_may_still_be_the_same_student(course, decide):
    course.moodle(Bo=2)
    course.write("roster.csv", "Identifier,Full name,Email\nParticipant 2,Bo X,x@u.example\n")
    course.grade("--roster", "roster.csv")
    decide("2", 3)
    course.download({"Bo Y_2_assignsubmission_file/lab.py": "Bo"})
    course.edit("roster.csv", "X,x@", "Y,y@")
    course.grade()
    assert course.marks == {"2": None}


def test_a_record_of_format_1_opens_whole(course):
    """In the sample, Cy's number has changed, and staff have said that Di Oak was Di Elm."""
    samples = ROOT / "tests/samples"
    shutil.copytree(samples / "release-2/staff", "staff")
    shutil.copytree(samples / "record-1", course.folder, dirs_exist_ok=True)
    course.run("grade", "--out", "marks")
    assert course.marks == {"11": 15, "12": None, "14": 9, "15": 14, "23": 6.5}


def test_a_mark_for_older_work_is_not_exported(marked, decide):
    decide("bo", 0)
    marked.download({"ada/lab.py": "Ada", "bo/lab.py": "Bo, second try"})
    assert "1 held back" in marked.grade()
    assert marked.export(status=3) == {"ada": "8", "bo": ""}


def test_a_row_can_be_given_to_a_team_whose_members_have_changed(course):
    course.write("roster.csv", "Canvas ID,Name,Group\n4101,Ada X,Otters\n4102,Bo X,Otters\n")
    course.download({"otters_4101_900_lab.py": "Ours"})
    course.grade("--roster", "roster.csv")
    course.edit("roster.csv", "4102,Bo", "4103,Cy")
    course.edit("marks/adjustments.csv", ",,,", ",3,Appeal,")
    sole_id = re.search(r"make its `id` (\S+)\. ", course.grade())[1]
    assert course.marks == {"4101": None}
    course.edit("marks/adjustments.csv", "4101,", f"{sole_id},")
    course.grade()
    assert course.marks == {"4101": 3}


@pytest.mark.parametrize("name", ["Participant", "Ada X"])
def test_a_number_that_has_been_dealt_again_does_not_tell_the_nameless_apart(course, decide, name):
    def hand_in(*works):
        numbered = enumerate(works, 1)
        course.download({f"{name}_{n}_assignsubmission_file/lab.py": w for n, w in numbered})
        course.grade()

    hand_in("First try", "Starter", "Starter", "Own")
    decide("2", 3)
    hand_in("Starter", "Second try", "Own", "Starter")
    assert (course.marks["1"], course.marks["4"], "Appeal" in course.page("2")) == (
        None,
        None,
        False,
    )


def test_an_open_screen_stays_with_its_student_through_a_renumbering(course):
    course.moodle(Ada=1, Bo=2)
    course.grade()
    app = course.open_review()
    course.override("2", 5, app)
    screen = course.screen("2", app)
    course.moodle(Ada=2, Bo=1)
    course.grade()
    course.change(app, screen | {"action": "SetOverride", "marks": "0", "reason": "Copied"})
    assert course.marks == {"1": 0, "2": 8}
    course.change(app, {"action": "Undo", "seen": 2})
    assert course.marks == {"1": 5, "2": 8}


def test_an_open_screen_saves_nothing_to_another_student_with_the_same_files(course):
    course.download({"Bo X_2_assignsubmission_file/lab.py": "Starter"})
    course.grade()
    screen = course.screen("2", app := course.open_review())
    course.download({"Ada X_2_assignsubmission_file/lab.py": "Starter"})
    course.grade()
    course.change(app, screen | {"action": "SetOverride", "marks": "0", "reason": "No"}, status=400)


def test_a_lost_record_holds_both_the_ids_old_owner_and_its_new_one(course):
    course.moodle(Ada=1, Bo=2)
    course.grade()
    course.override("2", 3)
    course.moodle(Ada=2, Bo=1)
    course.grade()
    os.remove("marks/record.json")
    course.settle("--accept-loss")
    assert course.marks == {"1": None, "2": None}
    choose(course, "the same files")
    choose(course, "none of them")
    course.grade()
    assert course.marks == {"1": 3, "2": 8}


def test_an_extension_in_another_folders_store_is_held(course):
    course.add_late_policy()
    course.download({"ada/lab.py": "Ada", "bo/lab.py": "Bo"})
    course.grade()
    app = course.open_review()
    course.change(app, course.screen("bo", app) | {"action": "SetExtension", "text": "2 days"})
    course.out.rename("lab-1-marks")
    course.out.mkdir()
    shutil.copy("lab-1-marks/review.sqlite", course.out)
    course.grade()
    assert course.marks == {"ada": 8, "bo": None}


def test_another_folders_store_is_held_in_a_folder_that_has_been_marked(marked):
    marked.override("bo", 3)
    marked.out.rename("lab-1-marks")
    marked.download({"ada/lab.py": "Lab 2", "bo/lab.py": "Lab 2 too"})
    marked.grade()
    shutil.copy("lab-1-marks/review.sqlite", marked.out)
    assert marked.export(status=3) == {"ada": "8", "bo": ""}
    choose(marked, "If that was their work")
    assert "Appeal 3" in marked.page("bo")


@pytest.fixture
def extended(course):
    """Bo was given an extension while missing, and has since handed in."""
    course.add_late_policy()
    course.write("roster.csv", "Identifier,Full name\nParticipant 1,Ada X\nParticipant 2,Bo X\n")
    course.moodle(Ada=1)
    course.grade("--roster", "roster.csv")
    app = course.open_review()
    (person,) = course.room.run.missing
    course.change(app, {"action": "ExtendMissing", "seen": 0, "person": person, "text": "2 days"})
    course.moodle(Ada=1, Bo=2)
    course.grade("--forget", "roster")
    return course


@pytest.mark.parametrize("has_record", [True, False])
def test_an_extension_from_before_the_work_came_follows_a_renumbering(extended, has_record):
    if not has_record:  # As an earlier release left the folder.
        os.remove("marks/record.json")
        results = extended.out / "results.json"
        results.write_text(re.sub(r'("record_entry": ?)"\w+"', r'\1""', results.read_text()))
    extended.moodle(Ada=2, Bo=1)
    for _ in range(2):
        extended.grade()
        assert ["Extension" in extended.page(number) for number in "12"] == [True, False]
        assert extended.marks == {"1": 8, "2": 8}


def test_settling_who_handed_in_does_not_drop_their_earlier_extension(extended):
    extended.override("2", 3)
    extended.download({"Bo X_7_assignsubmission_file/lab.py": "New work"})
    extended.grade()
    extended.settle("--same", "7", "2")
    choose(extended, "those of Bo X")
    assert "Extension" in extended.page("7")


def test_export_waits_for_work_that_a_new_extension_lets_in(course):
    days = {"ada": "08", "bo": "10"}
    course.download({f"Lab_{n}_attempt_2026-03-{d}-10-00-00_lab.py": n for n, d in days.items()})
    course.write("marks/adjustments.csv", "id,extension\nbo,1 hour\n")
    course.grade("--before", "2026-03-09 17:00")
    assert course.export() == {"ada": "8"}
    app = course.open_review()
    (person,) = course.room.run.missing
    course.change(app, {"action": "ExtendMissing", "seen": 0, "person": person, "text": "2 days"})
    course.export(status=3)
    course.edit("marks/adjustments.csv", "bo,1 hour", "")
    course.grade()
    assert course.export() == {"ada": "8", "bo": "8"}
