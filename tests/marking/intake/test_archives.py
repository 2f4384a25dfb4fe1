"""Archives are known by their content, and one that cannot be read never earns a zero."""

import gzip
import io
import tarfile

import pytest

from grader.marking.intake.reader import MAX_FILE_BYTES, FileReader
from grader.marking.marker import mark
from helpers import run_grader, write, write_scheme, zipped

RIGHT, WRONG = b"def f(): return 1\n", b"def f(): return 2\n"
CHECKS = "- {id: a, marks: 1, examples: [f()]}"


def tarred(compression):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as tar:
        member = tarfile.TarInfo("lab.py")
        member.size = len(RIGHT)
        tar.addfile(member, io.BytesIO(RIGHT))
    return data.getvalue()


def deflate64():
    data = bytearray(zipped({"lab.py": RIGHT}))
    data[8] = data[data.index(b"PK\1\2") + 10] = 9
    return bytes(data)


def read(files):
    reader = FileReader()
    for name, data in files.items():
        reader.add_member(lambda data=data: io.BytesIO(data), name)
    return reader.submission("a")


def test_an_archive_is_opened_whatever_its_name(course):
    lab, packed = course(RIGHT, CHECKS), zipped({"lab.py": RIGHT})
    files = {
        **dict.fromkeys(["lab.zip.txt", "lab.py", "download", "lab.tar.gz", "lab.zip-1"], packed),
        **dict.fromkeys(["lab.tar-1.gz", "lab.tar (1).gz", "lab.zip", "lab.rar"], tarred("gz")),
        "lab.tar-1.bz2": tarred("bz2"),
        "lab.tar(2).xz": tarred("xz"),
        "lab.bin": tarred(""),
        "lab.py-1.gz": gzip.compress(RIGHT),
        "renamed.zip": RIGHT,
    }
    scores = {name: mark(read({name: data}), lab.context).score for name, data in files.items()}
    assert scores == dict.fromkeys(files, 1)


def test_packed_data_stays_as_it_is():
    files = {
        "a.xlsx": zipped({"a.py": ""}),
        "b.csv.gz": gzip.compress(b"1"),
        "c": zipped({"d": ""}),
    }
    assert read(files).files == files


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"lab.py": RIGHT})[:-10], "damaged"),
        (b"Rar!\x1a\7\0", "it is a rar file"),
        (deflate64(), "Deflate64"),
        (b"", "it is empty"),
        (bytes(MAX_FILE_BYTES + 1), "limit of 20 MB"),
    ],
    ids=range(5),
)
def test_an_unreadable_file_costs_nothing_and_hides_no_work(course, data, cause):
    lab = course(RIGHT, CHECKS)
    for work, score in (RIGHT, 1), (WRONG, 0):
        result = mark(read({"lab.py": work, "photos.zip": data}), lab.context)
        assert (result.score, cause in result.flags[0]) == (score, True)
    for files in (
        {"a.zip": data},
        {"a.zip": data, "notes.txt": b"Hello"},
        {"a.zip": data, "lab.py": b"from helper import f"},
        {"Lab (1).zip": data, "lab.py": WRONG},
    ):
        result = mark(read(files), lab.context)
        assert (result.status, cause in result.reason) == ("not_graded", True)


@pytest.mark.slow
@pytest.mark.parametrize("line", ["from .w import f", "from p.w import f"])
def test_check_reads_the_package_round_a_file(tmp_path, line):
    scheme = write_scheme(tmp_path / "staff", RIGHT, CHECKS)
    write(tmp_path / "home", {"p/lab.py": line, "p/w.py": RIGHT})
    assert run_grader("check", scheme, "p/lab.py", cwd=tmp_path / "home").returncode == 0


def test_a_program_can_open_its_own_archive_of_data(course):
    work = b"import zipfile\ndef f(): return int(zipfile.ZipFile('data.zip').read('n.csv'))"
    files = {"lab.py": work, "data.zip": zipped({"n.csv": "1"})}
    lab = course(RIGHT, CHECKS)
    for handed_in in files, {"work.zip": zipped(files)}:
        result = mark(read(handed_in), lab.context)
        assert (result.score, result.flags) == (1, ())
