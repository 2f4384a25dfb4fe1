"""Dot-files that are handed in are there, other than a repository's or a tool's."""

from grader.marking.intake.reader import FileReader
from helpers import write


def read(folder, files):
    reader = FileReader()
    reader.add_path(write(folder, files), "")
    return reader.submission("student")


def test_data_is_kept_and_litter_and_hidden_code_are_not(tmp_path):
    kept = ["lab.py", ".env", ".data/rates.csv"]
    left = [".git/config", ".gitignore", "._lab.py", ".DS_Store", ".old/lab.py", ".lab.py"]
    assert sorted(read(tmp_path, dict.fromkeys(kept + left, "x")).files) == sorted(kept)


def test_dot_files_alone_are_no_work(tmp_path):
    assert not read(tmp_path, {".env": "x"}).files


def test_an_unknown_tools_large_folder_does_not_spoil_the_work(tmp_path):
    work = read(tmp_path, {"lab.py": "x"} | {f".tool/{n}": "" for n in range(2100)})
    assert (work.problem, "lab.py" in work.files, len(work.flags)) == ("", True, 1)
