"""`--out` of `bundle` and `gradescope`: what is replaced, and what is never touched."""

import shutil
import zipfile

import pytest

from helpers import ROOT, write, zipped

pytestmark = pytest.mark.slow

CHECK = "- {id: a, marks: 1, examples: [double(1)]}"


def contents(folder):
    paths = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_a_bundle_is_a_handful_of_files_and_the_same_each_time(make, tmp_path):
    make(CHECK)
    first = contents(tmp_path / "out")
    inner = {".grader/bundle.json", ".grader/grader.zip", ".grader/requirements.txt"}
    assert set(first) == {"README.md", "check.py", "lab.py", ".gitignore", *inner}
    assert make(CHECK).exit_code == 0
    assert contents(tmp_path / "out") == first


def test_nothing_is_left_of_an_earlier_releases_bundle(make, tmp_path):
    make(CHECK)
    fresh = contents(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    with zipfile.ZipFile(ROOT / "tests/samples/release-1/bundle.zip") as archive:
        archive.extractall(tmp_path / "out")
    write(tmp_path / "out", {"__pycache__/lab.cpython-311.pyc": "the answer, compiled"})
    assert make(CHECK).exit_code == 0
    assert contents(tmp_path / "out") == fresh


def test_a_folder_that_is_no_longer_provided_goes_unless_it_was_edited(make, tmp_path):
    files = {"data/deep/n.txt": "1"}
    make(CHECK, files, "provide: [data]")
    write(tmp_path / "out", {"data/deep/n.txt": "2"})
    assert "has been edited" in make(CHECK).stderr
    write(tmp_path / "out", files)
    assert make(CHECK).exit_code == 0 and not (tmp_path / "out/data").exists()


@pytest.mark.parametrize(
    ("is_bundle", "files", "cause"),
    [
        (False, {".grader/automatic.json": "{}", "results.json": "{}"}, "holds other files"),
        (False, {".grader/bundle.json": '{"mine": 1}'}, "not one that this grader can replace"),
        (True, {".grader/marks.sqlite": "", "results.json": "{}"}, "may be marks"),
        (True, {".gitlab-ci.yml": "mine"}, "did not write it"),
    ],
    ids=["marks", "another program's", "marks in a bundle", "staff's own file"],
)
def test_what_is_not_its_own_is_left_as_it_is(make, tmp_path, is_bundle, files, cause):
    if is_bundle:
        make(CHECK)
    before = contents(write(tmp_path / "out", files))
    done = make(CHECK, options=["--ci", "gitlab"])
    assert (done.exit_code, cause in done.stderr) == (2, True), done.output
    assert contents(tmp_path / "out") == before


def test_it_writes_through_no_link(make, tmp_path):
    make(CHECK)
    (tmp_path / "out/data").symlink_to(write(tmp_path / "mine", {"n.txt": "mine"}))
    assert "leads out of the bundle" in make(CHECK, {"data/n.txt": "1"}, "provide: [data]").stderr
    assert (tmp_path / "mine/n.txt").read_text() == "mine"


def test_gradescope_replaces_only_its_own_zip(make, grader, tmp_path):
    make(CHECK)

    def write_to(name):
        return grader("gradescope", tmp_path / "staff/scheme.yaml", "--out", tmp_path / name)

    assert [write_to("upload.zip").exit_code for _ in range(2)] == [0, 0]
    others = {"class.zip": zipped({"ada/lab.py": ""}), "notes.zip": b"not a zip"}
    write(tmp_path, others)
    for name, data in others.items():
        assert "not an autograder that this command wrote" in write_to(name).stderr
        assert (tmp_path / name).read_bytes() == data
    assert "which students get" in write_to("out/upload.zip").stderr


def test_making_it_again_drops_old_files_and_never_an_edit(make, tmp_path):
    out = tmp_path / "out"
    assert make(CHECK, options=["--ci", "gitlab"]).exit_code == 0
    assert make(CHECK).exit_code == 0 and not (out / ".gitlab-ci.yml").exists()
    write(out, {"lab.py": "# an hour's work"})
    done = make(CHECK)
    assert (done.exit_code, "has been edited" in done.stderr) == (2, True)
    assert (out / "lab.py").read_text() == "# an hour's work"


def test_it_is_not_written_among_other_files(scheme, grader, tmp_path):
    write(tmp_path, {"solution.py": ""})
    assert "holds other files" in grader("bundle", scheme, "--out", tmp_path).stderr
    assert "overlaps the staff's" in grader("bundle", scheme, "--out", scheme.parent).stderr


@pytest.mark.parametrize("command", ["bundle", "gradescope"])
def test_a_place_that_cannot_be_written_is_bad_input(scheme, grader, tmp_path, command):
    done = grader(command, scheme, "--out", write(tmp_path, {"file": ""}) / "file/out.zip")
    assert (done.exit_code, "out.zip: cannot be written" in done.stderr) == (2, True)
