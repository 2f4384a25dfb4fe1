"""Each LMS's download, zipped and unpacked. Every name here is invented."""

import zipfile
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from grader.core.errors import InputError
from grader.lms.downloads import open_class
from grader.lms.moodle_words import worksheet_time
from helpers import as_bytes, write


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:  # Uncompressed, so that tests can alter its bytes.
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return path


def opened(path, roster=None, before=None):
    with open_class(path, roster, before, "lab.py") as found:
        read = {entry.id: entry.read("lab.py") for entry in found.entries}
        assert len(read) == len(found.entries)
    return SimpleNamespace(
        source=found.source,
        work={
            name: work.problem or {file: data.decode() for file, data in work.files.items()}
            for name, work in read.items()
        },
        digests={name: work.digest for name, work in read.items()},
        origins={entry.id: entry.origin for entry in found.entries},
        names={e.id: [p.name for p in e.origin.people] for e in found.entries if e.origin},
        flags={
            e.id: " ".join(e.origin.flags) for e in found.entries if e.origin and e.origin.flags
        },
        missing=[person.label for person in found.missing],
        unassigned=dict(line.split(": ", 1) for line in found.unassigned),
    )


@pytest.fixture
def download(tmp_path_factory):
    """Opens the files as a folder, a zip and a zip of that folder, which must all agree."""

    def open_all(files, roster=None, before=None):
        folder = tmp_path_factory.mktemp("download")
        roster = roster and write(folder, {"roster.csv": roster}) / "roster.csv"
        wrapped = {f"week 1/{name}": content for name, content in files.items()}
        zips = write_zip(folder / "a.zip", files), write_zip(folder / "b.zip", wrapped)
        unpacked = opened(write(folder / "class", files), roster, before)
        assert [opened(path, roster, before) for path in zips] == [unpacked] * 2
        return unpacked

    return open_all


CANVAS_ROSTER = """
    Student,ID,SIS User ID,Section,Group,Lab (22)
        Points Possible,,,,,10.00
    "Quill, Ada",4101,S01,A,,
    "Quill, Ada",4102,S02,A,,
    "Núñez, Zoë",4103,S03,A,Team_3,
    "Elm, Ben",4104,S04,A,Team_3,
    "Oak, Cy",3,S05,A,,
"""


def test_canvas(download):
    found = download(
        {
            "quillada_4101_90017_lab-1.py": "import tools",
            "quillada_4101_90018_tools-2.py": "t",
            "quillada_4101_90019_part-1.txt": "p",
            "quillada_LATE_4102_90020_12345678_my lab.py": "b",
            "quillada_4102_90003_lab.py": "old",
            "núñezzoë_4103_text.html": "pasted",
            "elmben_4104_90021_lab.py": "1",
            "elmben_4104_90022_lab-1.py": "2",
            "notes.pdf": "",
        }
    )
    assert found.work["4101"] == {"lab.py": "import tools", "tools.py": "t", "part-1.txt": "p"}
    assert found.work["4102"] == {"12345678_my lab.py": "b"}
    assert "text entry" in found.work["4103"]
    assert "Cannot tell which" in found.work["4104"]
    assert [name for name, origin in found.origins.items() if origin.late] == ["4102"]
    assert set(found.unassigned) == {"notes.pdf", "quillada_4102_90003_lab.py"}


def test_canvas_groups_and_namesakes_with_a_roster(download):
    files = {"team_3_4104_90020_lab.py": "g", "quillada_4102_90021_1_lab.py": "a"}
    found = download(files, CANVAS_ROSTER)
    assert found.work == {"4102": {"1_lab.py": "a"}, "4104": {"lab.py": "g"}}
    assert found.names["4104"] == ["Núñez, Zoë", "Elm, Ben"]
    assert found.missing == ["Quill, Ada (4101)", "Oak, Cy (3)"]
    assert found.digests == download(files).digests


def test_a_canvas_group_that_the_roster_lacks_is_flagged(download):
    found = download({"otters_4101_90020_lab.py": ""}, CANVAS_ROSTER)
    assert "has a Group column" in found.flags["4101"]


def test_canvas_anonymous(download):
    files = {"anon_x7Kq2_90021_lab.py": "a", "LATE_anon_x7kq2_90022_lab.py": "b"}
    found = download(files)
    assert found.work == {"anon_x7Kq2": {"lab.py": "a"}, "anon_x7kq2": {"lab.py": "b"}}
    assert found.origins["anon_x7kq2"].late
    with pytest.raises(InputError, match="anonymous download"):
        download(files, CANVAS_ROSTER)


WORKSHEET = """
    Identifier,Full name,Status,Group,Grade,Last modified (submission)
    Participant 58,Ada Quill,No submission,Hares,,-
    Participant 59,Ada Quill,Submitted for grading,Hares,,"Monday, 9 March 2026, 9:04 PM"
    Participant 60,Zoë Núñez,Submitted - 2 hours late,Team_Otter,,"10 March 2026, 12:30 AM"
    Participant 61,Ben Elm,Submitted - 2 hours late,Team_Otter,,"10 March 2026, 12:30 AM"
    Participant 62,Cy Oak,Draft (not submitted),,,03/04/2026 10:00
"""


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle_in_each_layout(download, joint):
    found = download(
        {
            f"Ada Quill_58_assignsubmission_file{joint}lab.py": "a",
            f"Ada Quill_59_assignsubmission_file{joint}my_lab.py": "b",
            f"Ada Quill_59_assignsubmission_onlinetext{joint}onlinetext.html": "hello",
            f"Zoë Núñez_60_assignsubmission_onlinetext{joint}onlinetext.html": "pasted",
            f"Default group_assignsubmission_file{joint}lab.py": "d",
        }
    )
    assert "text entry" in found.work.pop("60")
    assert found.work == {
        "58": {"lab.py": "a"},
        "59": {"my_lab.py": "b", "onlinetext.html": "hello"},
        "Default group": {"lab.py": "d"},
    }
    assert found.names["60"] == ["Zoë Núñez"]


def test_a_moodle_group_number_is_not_taken_for_a_participant(download):
    names = "Team Otter_58", "Cy Oak_62", "Unknown Team_59"
    found = download({f"{name}_assignsubmission_file/lab.py": "" for name in names}, WORKSHEET)
    otters = found.origins["58"]
    assert (otters.group, found.names["58"]) == ("Team_Otter", ["Zoë Núñez", "Ben Elm"])
    assert (otters.submitted, otters.late) == (datetime(2026, 3, 10, 0, 30), True)
    assert "but not the name" in found.flags["59"]
    assert "draft" in found.flags["62"] and "cannot be read beyond doubt" in found.flags["62"]
    assert found.missing == ["Ada Quill (58)", "Ada Quill (59)"]
    assert list(found.unassigned) == ["Ada Quill (59)"]


def test_moodle_anonymous_work_keeps_its_id_and_gains_no_name(download):
    found = download({"Teilnehmerin_59_assignsubmission_file/lab.py": ""}, WORKSHEET)
    assert (found.names, found.flags) == ({"59": [""]}, {})
    assert found.origins["59"].submitted == datetime(2026, 3, 9, 21, 4)


def test_two_moodle_downloads_in_one_folder_are_not_mixed(download):
    names = "Participant_58", "Ada Quill_58"
    found = download({f"{name}_assignsubmission_file/{name}.py": "" for name in names})
    assert "Two downloads are mixed" in found.work["58"]


@pytest.mark.parametrize(
    "text",
    [
        "Monday, March 9, 2026, 9:04 PM",
        "Montag, 9. März 2026, 21:04",
        "lundi 9 mars 2026, 21:04",
        "lunes, 9 de marzo de 2026, 21:04",
        "maandag, 9 maart 2026, 21:04",
        "2026-03-09 21:04",
    ],
)
def test_worksheet_times(text):
    assert worksheet_time(text) == datetime(2026, 3, 9, 21, 4)


def attempt(user, day, files, listed=None):
    stem = f"Lab_1_{user}_attempt_2026-03-{day:02}-21-04-55"
    lines = "".join(
        f"\tOriginal filename: {n}\n\tFilename: {stem}_{n}\n\n" for n in listed or files
    )
    receipt = f"Name: Ada (A.) Quill ({user})\nAssignment: Lab_1\n\nFiles:\n{lines}"
    return {f"{stem}.txt": receipt.encode()} | {f"{stem}_{n}": text for n, text in files.items()}


BLACKBOARD = (
    attempt("a_quill", 8, {"lab.py": "old", "tools.py": "old"})
    | attempt("a_quill", 10, {"lab.py": "new"})
    | attempt("a_elm", 8, {"lab.py": "only"})
    | attempt("a_elm", 9, {})
    | attempt("a_oak", 11, {"lab.py": "half"}, listed=["lab.py", "tools.py"])
)


def test_blackboard_takes_one_attempt_and_accounts_for_the_rest(download):
    found = download(BLACKBOARD)
    assert "tools.py, which is not in the download" in found.work.pop("a_oak")
    assert found.work == {"a_quill": {"lab.py": "new"}, "a_elm": {"lab.py": "only"}}
    assert found.names["a_quill"] == ["Ada (A.) Quill"]
    assert found.origins["a_quill"].submitted == datetime(2026, 3, 10, 21, 4, 55)
    assert "had tools.py" in found.flags["a_quill"] and "has no files" in found.flags["a_elm"]
    aside = attempt("a_quill", 8, {"lab.py": "", "tools.py": ""}) | attempt("a_elm", 9, {})
    assert found.unassigned.keys() == aside.keys()


def test_blackboard_before_a_time(download):
    found = download(BLACKBOARD, before=datetime(2026, 3, 10, 12, tzinfo=UTC))
    assert found.work["a_quill"] == {"lab.py": "old", "tools.py": "old"}
    assert found.missing == ["Ada (A.) Quill (a_oak)"]


def test_two_blackboard_assignments_are_refused(download):
    other = {name.replace("Lab_1", "Lab_2"): text for name, text in attempt("b", 8, {}).items()}
    with pytest.raises(InputError, match="more than one Blackboard assignment"):
        download(BLACKBOARD | other)


METADATA = """
    ---
    submission_1:
      :submitters:
      - :name: !binary |-
          Wm/DqyBBc2g=
        :sid: 004101
        :email: Zoe@example.edu
      - :name: Ben Elm
        :sid:
        :email: ben@example.edu
      :created_at: 2026-03-09 13:04:55.120000000 -08:00
      :results:
        output: |
          \x1b[0m
          ...
      :history:
      - :created_at: 2026-03-01 13:04:55.120000000 Z
    ...
    submission_2:
      :submitters:
      - :name: Cy Oak
        :email: cy@example.edu
      :created_at: 2026-03-09 21:04:55.120000000 Z
"""


def test_gradescope(download):
    files = {"submission_metadata.yml": METADATA, "submission_1/lab.py": "a", "submission_9/x": ""}
    roster = "SID,Name\n4101,Zoë Ash\n4102,Ben Elm\n4103,Cy Oak\n4104,Di Yew"
    found = download({f"assignment_7_export/{name}": text for name, text in files.items()}, roster)
    pair = "ben@example.edu+zoe@example.edu"
    assert found.work[pair] == {"lab.py": "a"}
    assert "not in the download" in found.work["cy@example.edu"]
    assert found.names[pair] == ["Zoë Ash", "Ben Elm"]
    assert found.origins[pair].people[0].ids["student_id"] == "004101"
    assert found.origins[pair].submitted == datetime(2026, 3, 9, 21, 4, 55, 120000, UTC)
    assert (list(found.unassigned), found.missing) == (["submission_9/"], ["Di Yew (4104)"])


def test_a_plain_folder(download):
    files = {"ada/x/lab.py": "a", "007.py": "b", "007.pdf": "", "zed.py": "", "class.csv": ""}
    roster = "Student number,Email\n1,Ada@example.edu\n7,b@example.edu\n8,c@example.edu"
    found = download(files | {".DS_Store": "", "cy.py.bak": ""}, roster)
    assert found.work == {
        "007": {"lab.py": "b", "007.pdf": ""},
        "ada": {"x/lab.py": "a"},
        "zed": {"lab.py": ""},
    }
    assert set(found.unassigned) == {"class.csv", "cy.py.bak"}
    assert (found.missing, list(found.flags)) == (["c@example.edu"], ["zed"])


@pytest.mark.parametrize(
    "names",
    [
        ["cs_101_2026_ada", "cs_101_2026_ben"],
        ["lab_1_4101_ada", "lab_1_4102_ben"],
        ["ada_2026_03_lab", "ben_2025_04_lab"],
        ["cs_101_4101_ada", "cs_101_4102_ben"],
        ["cs_101_4101_ada", "cs_101_4102_ben", "cs_102_4103_cy"],
        ["cs_101_4101_lab", "cs_101_4102_lab", "cs_102_4103_lab"],
        ["ada_9_11_2026", "ben_10_11_2026", "cy_9_11_2026"],
        ["ada_2026_11_10", "ben_2026_12_11"],
        ["ada_4101_1_lab", "ben_4102_1_lab"],
    ],
)
def test_numbered_names_are_not_taken_for_canvas(download, names):
    found = download({f"{name}.py": "" for name in names})
    assert (found.source, list(found.work)) == ("", names)


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["ada_4101_90017_lab-1", "ada_4101_90018_helper"], ["4101"]),
        (["ada_4101_90017_mine", "ben_4102_90018_week1", "ben_4102_90019_b"], ["4101", "4102"]),
        (["ada_4101_90017_lab", "ada_4102_90018_lab"], ["4101", "4102"]),
    ],
)
def test_a_small_canvas_download_is_still_recognised(download, names, ids):
    found = download({f"{name}.py": "" for name in names})
    assert (found.source, list(found.work)) == ("Canvas", ids)


def test_a_dot_for_a_first_name_is_not_a_hidden_folder(download):
    found = download({". Wayan_7_assignsubmission_file/lab.py": "x", ".idea/a.xml": ""})
    assert (found.work, list(found.unassigned)) == ({"7": {"lab.py": "x"}}, [".idea/"])


@pytest.mark.parametrize(
    ("folders", "owners"),
    [
        ("14", {"1": ["Ada"], "4": ["Di"]}),
        ("19", {"1": ["Ada", "Ben"], "9": ["Di"]}),
        ("12", {"1": [""], "2": [""]}),
    ],
)
def test_a_folder_number_that_is_both_a_students_and_a_groups(download, folders, owners):
    roster = "ID,Name,Group\n1,Ada,1\n2,Ben,1\n3,Cy,2\n4,Di,9\n"
    found = download({f"{name}/lab.py": "" for name in folders}, roster)
    assert found.names == owners
    assert ("could be Ada (1) or group 1" in found.flags.get("1", "")) == (folders == "12")


def test_a_rosters_own_numbers_do_not_hide_moodle_names(download):
    files = {f"{who}_assignsubmission_file/lab.py": "" for who in ("Ada Ash_1", "Ben Elm_2")}
    found = download(files, "ID,Name\n2,Ada Ash\n1,Ben Elm\n")
    assert (found.names, found.flags) == ({"1": ["Ada Ash"], "2": ["Ben Elm"]}, {})


def test_an_email_address_fits_a_login(download):
    metadata = "submission_1:\n  :submitters:\n  - :name: Ben\n    :email: b@example.edu\n"
    files = {"submission_metadata.yml": metadata, "submission_1/lab.py": ""}
    found = download(files, "Name,SIS Login ID\nBenjamin Elm,B@example.edu\n")
    assert found.names == {"b@example.edu": ["Benjamin Elm"]}


def test_a_roster_with_no_known_column_of_ids_says_so(download):
    with pytest.raises(InputError, match="Head one `ID`"):
        download({"41/lab.py": ""}, "Name,Badge\nAda Ash,41\n")


def test_a_rar_archive_is_not_called_damaged(download):
    found = download({"ada.rar": "Rar!\x1a\x07"})
    why = "it is a rar file, and only zip and tar files are read"
    assert found.work == {"ada": f"ada.rar cannot be unpacked: {why}."}


def test_canvas_leaves_a_number_that_the_scheme_asks_for(tmp_path):
    with open_class(write(tmp_path, {"ada_4101_90017_lab-1.py": "# My lab"})) as found:
        assert list(found.entries[0].read("lab-1.py").files) == ["lab-1.py"]


def test_a_damaged_file_costs_only_its_owner(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"ada/lab.py": "first", "ben/lab.py": "second"})
    path.write_bytes(path.read_bytes().replace(b"first", b"frist"))
    work = opened(path).work
    assert "damaged" in work["ada"] and work["ben"] == {"lab.py": "second"}


def test_utf8_names_in_a_zip_that_does_not_say_so(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"zoXX.py": "", "ben.py": ""})
    path.write_bytes(path.read_bytes().replace(b"XX", "ë".encode()))
    assert list(opened(path).work) == ["ben", "zoë"]


def test_bad_input_names_its_cause(tmp_path):
    whole = write_zip(tmp_path / "a.zip", {"ada.py": "", "ben.py": ""})
    write(tmp_path, {"cut.zip": whole.read_bytes()[:-30], "r.csv": "id\n1", "empty/.DS_Store": ""})
    for arguments, words in [
        ([tmp_path / "cut.zip"], "did not finish"),
        ([tmp_path / "r.csv"], "neither a folder nor a zip"),
        ([tmp_path / "nowhere"], "cannot be read"),
        ([tmp_path / "empty"], "no submissions"),
        ([whole, tmp_path / "r.csv"], "no submission belongs to anyone"),
        ([whole, None, datetime(2026, 1, 1)], "--before needs earlier attempts"),
    ]:
        with pytest.raises(InputError, match=words):
            opened(*arguments)
