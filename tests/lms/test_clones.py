"""Folders of git clones, which are not trusted."""

import os
import shutil
import subprocess
import zlib
from datetime import UTC, datetime

import pytest

from grader.core.errors import InputError
from grader.lms.downloads import open_class
from grader.marking.intake.reader import MAX_FILE_BYTES
from helpers import run_grader, tool, write, write_scheme

DEADLINE = datetime(2026, 3, 9, 12, tzinfo=UTC)


def git(clone, *arguments, day=1):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in "AUTHOR", "COMMITTER":
        who = {"NAME": "A", "EMAIL": "a@example.edu", "DATE": f"2026-03-{day:02}T13:00:00+01:00"}
        environment |= {f"GIT_{role}_{key}": value for key, value in who.items()}
    command = [tool("git"), "-C", clone, *arguments]
    subprocess.run(command, env=environment, check=True, capture_output=True)


def make_clone(folder, commits):
    folder.mkdir(parents=True)
    git(folder, "init")
    for day, files in commits.items():
        git(write(folder, files), "add", "-A")
        git(folder, "commit", "-m", "Work", day=day)
    return folder


@pytest.fixture
def clones(tmp_path):
    early = {"src/lab.py": "on time", ".gitattributes": "* export-ignore"}
    make_clone(tmp_path / "class/lab-1-ada-q", {9: early, 10: {"src/lab.py": "late"}})
    git(make_clone(tmp_path / "class/lab-1-q", {8: {"lab.py": "packed"}}), "gc")
    make_clone(tmp_path / "class/lab-1-cy", {10: {"lab.py": "late"}})
    return tmp_path / "class"


def work_in(found):
    read = {entry.id: entry.read("lab.py") for entry in found.entries}
    return {name: work.problem or work.files for name, work in read.items()}


def test_clones_are_read_as_checked_out_and_matched_by_login(clones, tmp_path):
    write(tmp_path, {"r.csv": "name,github_username\nAda,Ada-Q\nQuin,q\nCy,cy\nDi,di"})
    with open_class(clones, tmp_path / "r.csv") as found:
        assert work_in(found)["lab-1-ada-q"] == {"src/lab.py": b"late"}
    assert [entry.origin.people[0].name for entry in found.entries] == ["Ada", "Cy", "Quin"]
    assert found.entries[0].origin.submitted == datetime(2026, 3, 10, 12, tzinfo=UTC)
    assert [person.name for person in found.missing] == ["Di"]


def test_the_last_commit_before_a_time(clones):
    with open_class(clones, before=DEADLINE) as found:
        assert work_in(found) == {
            "lab-1-ada-q": {"src/lab.py": b"on time"},
            "lab-1-q": {"lab.py": b"packed"},
        }
    assert found.entries[0].origin.submitted == DEADLINE
    assert [person.label for person in found.missing] == ["lab-1-cy"]
    assert found.unassigned[0] == "lab-1-ada-q/: 1 later commit set aside"
    assert (clones / "lab-1-ada-q/src/lab.py").read_text() == "late"


@pytest.mark.parametrize("offsets", ["true", "false"])
def test_every_version_comes_back_from_a_pack_of_deltas(tmp_path, offsets):
    lines = [f"line_{n} = {n**5}\n" for n in range(9000)]
    versions = {day: {"lab.py": "".join(lines[day:] + lines[:9]).encode()} for day in range(1, 6)}
    clone = make_clone(tmp_path / "ada", versions)
    git(clone, "-c", f"repack.useDeltaBaseOffset={offsets}", "repack", "-adf")
    [pack] = clone.glob(".git/objects/pack/*.pack")
    assert pack.stat().st_size < 2 * len(zlib.compress(versions[1]["lab.py"]))
    for day, files in versions.items():
        with open_class(tmp_path, before=DEADLINE.replace(day=day)) as found:
            assert work_in(found) == {"ada": files}


def test_a_damaged_pack_never_gives_altered_code(tmp_path):
    versions = {day: {"lab.py": b"x = 1\n" * 30 * day} for day in (1, 2)}
    git(make_clone(tmp_path / "ada", versions), "gc")
    outcomes = []
    for path in tmp_path.glob("ada/.git/objects/pack/*"):
        data = path.read_bytes()
        path.chmod(0o600)
        for at in range(0, len(data), 7):
            path.write_bytes(data[:at] + bytes([data[at] ^ 0xA5]) + data[at + 1 :])
            with open_class(tmp_path, before=DEADLINE.replace(day=1)) as found:
                outcomes.append(work_in(found)["ada"])
        path.write_bytes(data)
    refusals = [outcome for outcome in outcomes if outcome != versions[1]]
    assert refusals and all(
        outcome.startswith("Its history cannot be read") for outcome in refusals
    )


def test_a_file_over_the_limit_is_refused(tmp_path):
    make_clone(tmp_path / "ada", {1: {"lab.py": "", "big": bytes(MAX_FILE_BYTES + 1)}})
    with open_class(tmp_path, before=DEADLINE) as found:
        assert "limit of 20 MB" in work_in(found)["ada"]


def test_a_clones_configuration_is_never_read(clones):
    (clones / "lab-1-q/.git/config").write_text("[this would stop git")
    with pytest.raises(subprocess.CalledProcessError):
        git(clones / "lab-1-q", "log")
    with open_class(clones, before=DEADLINE) as found:
        assert work_in(found)["lab-1-q"] == {"lab.py": b"packed"}


def test_a_history_that_is_borrowed_or_broken_is_not_marked(clones):
    (clones / "lab-1-cy/.git/objects").rename(clones.parent / "elsewhere")
    (clones / "lab-1-cy/.git/objects").symlink_to(clones.parent / "elsewhere")
    shutil.rmtree(clones / "lab-1-q/.git/objects/pack")
    write(clones, {"loose/lab.py": ""})
    with open_class(clones, before=DEADLINE) as found:
        work = work_in(found)
    assert "borrows from another" in work["lab-1-cy"]
    assert "shallow, partial or damaged" in work["lab-1-q"]
    assert "not a git clone" in work["loose"]
    assert work["lab-1-ada-q"] == {"src/lab.py": b"on time"}


@pytest.mark.parametrize("way", ["alternates", "link"])
def test_a_classmates_objects_are_not_read(clones, way):
    shutil.copytree(clones / "lab-1-q", clones / "lab-1-di")
    theirs, own = (clones / name / ".git/objects" for name in ("lab-1-q", "lab-1-di"))
    for file in list(own.glob("pack/*")):
        file.unlink()
        if way == "link":
            file.symlink_to(theirs / "pack" / file.name)
    if way == "alternates":
        write(own, {"info/alternates": f"{theirs}\n"})
    git(clones / "lab-1-di", "show")
    with open_class(clones, before=DEADLINE) as found:
        assert "borrows from another" in work_in(found)["lab-1-di"]


@pytest.mark.parametrize("before", [None, DEADLINE])
def test_clones_are_refused_without_git(clones, monkeypatch, before):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="git is needed"), open_class(clones, before=before):
        pass


def test_a_damaged_branch_is_taken_neither_for_no_work_nor_for_older_work(clones):
    write(clones / "lab-1-q", {"lab.py": "since it was packed"})
    git(clones / "lab-1-q", "commit", "-am", "More", day=9)
    for branch in clones.glob("*/.git/refs/heads/*"):
        branch.write_bytes(b"")
    with open_class(clones, before=DEADLINE) as found:
        work = work_in(found)
    assert len(work) == 3 and all("history cannot be read" in outcome for outcome in work.values())


@pytest.mark.parametrize("packed", [False, True])
def test_work_on_another_branch_than_the_hosts_default_is_not_called_missing(tmp_path, packed):
    clone = make_clone(tmp_path / "ada", {1: {"lab.py": "work"}})
    if packed:
        git(clone, "gc")
    git(clone, "symbolic-ref", "HEAD", "refs/heads/unborn")
    make_clone(tmp_path / "ben", {})
    with open_class(tmp_path, before=DEADLINE) as found:
        assert "branch that is checked out is missing" in work_in(found)["ada"]
    assert [person.label for person in found.missing] == ["ben"]


def test_a_folder_left_by_a_deleted_branch_does_not_hide_a_packed_one(tmp_path):
    clone = make_clone(tmp_path / "ada", {1: {"lab.py": "work"}})
    git(clone, "branch", "-m", "lab")
    git(clone, "gc")
    (clone / ".git" / "refs" / "heads" / "lab").mkdir()
    git(clone, "rev-parse", "--verify", "HEAD")
    with open_class(tmp_path, before=DEADLINE) as found:
        assert work_in(found) == {"ada": {"lab.py": b"work"}}


def test_from_clones_to_a_filled_in_roster(tmp_path):
    right, wrong = (f"def double(n):\n    return {n} * n\n" for n in (2, 3))
    scheme = write_scheme(tmp_path / "staff", right, "- {id: a, marks: 2, examples: [double(2)]}")
    make_clone(tmp_path / "class/lab-ada", {8: {"lab.py": right}, 11: {"lab.py": wrong}})
    make_clone(tmp_path / "class/lab-ben", {11: {"lab.py": right}})
    write(tmp_path, {"r.csv": "GitHub\nada\nben\n"})
    grade = "grade", scheme, "class", "--out=marks", "--before=2026-03-09 17:00", "--jobs=1"
    for arguments in grade, ("export", "marks", "--gradebook=r.csv", "--out=filled.csv"):
        ran = run_grader(*arguments, cwd=tmp_path)
        assert ran.returncode == 0, ran.stderr
    assert (tmp_path / "filled.csv").read_text() == "GitHub,Lab\nada,2\nben,\n"


def test_an_extension_is_in_the_schemes_zone_whatever_that_of_before(term):
    term.set_scheme(
        "late: {deadline: 2026-03-09 17:00, timezone: America/New_York, rate: 10% per day}"
    )
    # These are at noon in UTC, which is 08:00 in New York.
    commits = {8: {"lab.py": "def f(n): return n"}, 11: {"lab.py": "def f(n): return n + 1"}}
    for name in "ada", "bo":
        make_clone(term.folder / "class" / name, commits)
    term.write("marks/adjustments.csv", "id,extension\nada,2026-03-11 09:00\n")
    term.grade("--before", "2026-03-09T21:00Z")
    assert term.marks == {"ada": 10, "bo": 0}
