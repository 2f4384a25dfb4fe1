"""Folders and archives into memory, within the limits."""

import io
import os
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.lms.downloads import open_class
from grader.marking.intake import reader as files
from grader.marking.intake.reader import FileReader
from helpers import write, zipped


def read(folder):
    with open_class(folder) as found:
        return {entry.id: entry.read("lab.py") for entry in found.entries}


def read_archive(data, name="a.zip"):
    reader = FileReader()
    reader.add_member(lambda: io.BytesIO(data), name)
    return reader.submission("a")


def test_each_folder_archive_or_file_is_one_submission(tmp_path):
    inner = zipped({"lab.py": "2", "__MACOSX/._lab.py": "", "lab.py~": ""})
    write(tmp_path, {"a.b/x/lab.py": "1", "b.zip": zipped({"in.zip": inner}), ".DS_Store": ""})
    write(tmp_path, {"c.d.py": "3", "c.d.pdf": "", "e.py.txt": "4"})
    assert {name: dict(each.files) for name, each in read(tmp_path).items()} == {
        "a.b": {"x/lab.py": b"1"},
        "b": {"b/in/lab.py": b"2"},
        "c.d": {"lab.py": b"3", "c.d.pdf": b""},
        "e": {"e.py.txt": b"4"},
    }


def test_links_are_never_followed_out(tmp_path):
    write(tmp_path, {"answer.py": "secret", "class/a/own.py": "own", "class/b/lab.py": "theirs"})
    for name, target in {"lab.py": "../../answer.py", "b": "../b", "in.py": "own.py"}.items():
        (tmp_path / "class/a" / name).symlink_to(target)
    (tmp_path / "class/c.py").symlink_to("../answer.py")
    os.mkfifo(tmp_path / "class/a/pipe.py")
    found = read(tmp_path / "class")
    assert found["a"].files == {"own.py": b"own", "in.py": b"own"}
    assert len(found["a"].flags) == 3
    assert (found["c"].files, "symbolic link" in found["c"].problem) == ({}, True)


def test_an_archive_cannot_name_a_path_outside_itself():
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for name in "../../up.py", "/etc/root.py", "C:\\win.py":
            tar.addfile(tarfile.TarInfo(name), io.BytesIO())
        link = tarfile.TarInfo("lab.py")
        link.type, link.linkname = tarfile.SYMTYPE, "../answer.py"
        tar.addfile(link)
    submission = read_archive(data.getvalue(), "a.tar.gz")
    assert set(submission.files) == {"a/up.py", "a/etc/root.py", "a/C/win.py"}
    assert "a/lab.py is a link" in submission.flags[0]


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"lab.py": ""})


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: zipped({"big": bytes(files.MAX_FILE_BYTES + 1)}), "limit of 20 MB"),
        (lambda: zipped(dict.fromkeys("abc", bytes(files.MAX_FILE_BYTES))), "limit of 50 MB"),
        (lambda: zipped(dict.fromkeys(map(str, range(2001)), "")), "2,000 files"),
        (lambda: zipped({"d/" * 30 + "lab.py": ""}), "folders are nested"),
        (lambda: nested(3), "archives are nested"),
        (lambda: zipped({"lab.py": "x"})[:-10], "cannot be unpacked"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(make, words):
    assert words in read_archive(make()).problem


@given(st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_a_damaged_archive_never_gives_altered_code(position, junk):
    data = zipped({"lab.py": "x = 1\n" * 9, "b.txt": "b"})
    submission = read_archive(data[:position] + junk + data[position + len(junk) :])
    assert set(submission.files.values()) <= {b"x = 1\n" * 9, b"b"}
