"""From each LMS's download to its filled-in gradebook, through the real commands."""

import csv
import io
import json
import zipfile

import pytest

from helpers import results_in, run_grader, write, write_scheme

pytestmark = pytest.mark.slow

RIGHT = "def double(n):\n    return 2 * n\n"
HALF = "def double(n):\n    return 4\n"
CHECKS = """
    - {id: shown, marks: 7.5, examples: [double(2)]}
    - {id: secret, marks: 2.5, examples: [double(98765)], hidden: true}
"""
GRADESCOPE = "".join(
    f"submission_{n}:\n  :submitters:\n  - :name: Ada Quill\n    :sid: '00{n}'\n" for n in (1, 2, 3)
)
# Two namesakes who hand in code, someone whose work cannot be marked, and someone who is absent.
CLASSES = {
    "Canvas": (
        ["quillada_1_901_lab-1.py", "quillada_LATE_2_902_lab.py", "elmben_3_903_lab.zip"],
        "Student,ID,Section,Lab (22)\n    Points Possible,,,10.00\n"
        '"Quill, Ada",1,A,\n"Quill, Ada",2,A,\n"Elm, Ben",3,A,\n"Ash, Zoë",4,A,\n',
        "Lab (22)",
    ),
    "Moodle": (
        [
            "Ada Quill_1_assignsubmission_file/lab.py",
            "Ada Quill_2_assignsubmission_file/lab.py",
            "Ben Elm_3_assignsubmission_file/lab.zip",
        ],
        "Identifier,Full name,Status,Grade,Maximum Grade,Feedback comments\n"
        "Participant 1,Ada Quill,Draft,,10.00,\nParticipant 2,Ada Quill,,,10.00,\n"
        "Participant 3,Ben Elm,,,10.00,\nParticipant 4,Zoë Ash,,,10.00,\n",
        "Grade",
    ),
    "Blackboard": (
        [
            f"Lab_u{n}_attempt_2026-03-09-21-04-55_lab.{'zip' if n == 3 else 'py'}"
            for n in (1, 2, 3)
        ],
        "Last Name,First Name,Username,Lab [Total Pts: 10 Score] |55\n"
        "Quill,Ada,u1,\nQuill,Ada,u2,\nElm,Ben,u3,\nAsh,Zoë,u4,\n",
        "Lab [Total Pts: 10 Score] |55",
    ),
    "Gradescope": (
        ["submission_1/lab.py", "submission_2/lab.py", "submission_3/lab.zip"],
        "Name,SID\nAda Quill,001\nAda Quill,002\nBen Elm,003\nZoë Ash,004\n",
        "Lab",
    ),
}


@pytest.mark.parametrize("lms", CLASSES)
def test_round_trip(tmp_path, lms):
    names, gradebook, heading = CLASSES[lms]
    scheme = write_scheme(tmp_path / "staff", RIGHT, CHECKS)
    write(tmp_path, {"book.csv": gradebook.encode("utf-8-sig")})
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for name, work in zip(names, [RIGHT, HALF, "not a zip"], strict=True):
            archive.writestr(name, work)
        if lms == "Gradescope":
            archive.writestr("submission_metadata.yml", GRADESCOPE)

    def run(*arguments):
        return run_grader(*arguments, cwd=tmp_path)

    graded = run("grade", scheme, "download.zip", "--out=marks", "--roster=book.csv", "--jobs=1")
    assert (graded.returncode, "Error" in graded.stderr) == (3, False), graded.stderr
    [absent] = json.loads((tmp_path / "marks/results.json").read_bytes())["missing"]
    assert "Zoë" in absent["name"]

    exported = run("export", "marks", "--gradebook=book.csv", "--out=filled.csv")
    assert exported.returncode == 3, exported.stderr
    assert "1 with no submission; 1 not entered; 0 unmatched." in exported.stdout
    rows = list(csv.DictReader(io.StringIO((tmp_path / "filled.csv").read_text("utf-8-sig"))))
    assert [row[heading] and float(row[heading]) for row in rows[-4:]] == [10, 7.5, "", ""]

    if lms == "Moodle":
        assert "draft" in results_in(tmp_path / "marks")["1"]["flags"][0]
        with zipfile.ZipFile(tmp_path / "filled-feedback.zip") as archive:
            pages = {name: archive.read(name).decode() for name in archive.namelist()}
        places = [f"Ada Quill_{n}_assignsubmission_file_/feedback.html" for n in (1, 2)]
        assert list(pages) == places
        for text in pages[places[1]], rows[1]["Feedback comments"]:
            assert "is hidden" in text and "98765" not in text


@pytest.mark.parametrize(
    ("book", "work"),
    [
        (
            "Student,ID,SIS User ID,SIS Login ID,Section,Lab (22)\n"
            '"Quill, Ada",4101,s1,aq,A,\n"Student, Test",4102,,9f3c,A,\n"Elm, Ben",4103,,be,A,\n',
            ["quillada_4101_90018_lab.py", "studenttest_4102_90019_lab.py"],
        ),
        (
            "Last Name,First Name,Username,Lab |22\n"
            "Quill,Ada,aq,\nOak_PreviewUser,Kim,ko_previewuser,\nElm,Ben,be,\n",
            [f"Lab_{who}_attempt_2026-03-09-12-00-00_lab.py" for who in ("aq", "ko_previewuser")],
        ),
    ],
    ids=["Canvas", "Blackboard"],
)
def test_staffs_own_student_account_is_not_missing_and_may_hand_in(term, book, work):
    term.write("book.csv", book)
    for name, mark in zip(work, ["", "10"], strict=True):
        term.hand_in(name)
        said = term.grade("--roster", "book.csv", "--same-assignment") + term.export("book.csv")
        absent = [line for line in said.splitlines() if line.startswith(("Missing", "No subm"))]
        assert len(absent) == 2 and all("Elm" in line for line in absent)
        assert [row[-1] for row in term.filled[1:]] == ["10", mark, ""]
