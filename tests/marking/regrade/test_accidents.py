"""`kill -9`, a full disk and a second run lose nothing, and the same command resumes."""

import errno
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from grader.core.errors import InputError
from grader.core.results.storage import read_results
from helpers import GRADER, results_in, run_grader, write, write_scheme

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
SUPPORT = """
import os, time
def fair(call):
    here = os.path.dirname(__file__)
    for _ in range(3000):
        if call.returned != 13 or not os.path.exists(f"{here}/hold"):
            break
        open(f"{here}/held", "w").close()
        time.sleep(0.01)
    return call.returned == 6
"""
MARKS = {f"s{n:02}": int(n == 6) for n in range(20)}


@pytest.fixture
def command(tmp_path):
    checks = "- {id: doubles, marks: 1, examples: [double(3)], validator: fair}"
    files = {"support.py": SUPPORT}
    scheme = write_scheme(tmp_path / "staff", "def double(n): return 2 * n", checks, files=files)
    work = {f"s{n:02}.py": f"def double(n): return {n}\n# {'x' * 900}" for n in range(20)}
    return ["grade", scheme, write(tmp_path / "class", work), "--out", tmp_path / "out", "--jobs=1"]


def assert_no_marks_show(out):
    assert not {"results.json", "marks.csv", "students"} & set(os.listdir(out))
    with pytest.raises(InputError, match="unfinished"):
        read_results(out)


def resume(command, out):
    """How many results were kept."""
    done = run_grader(*command)
    assert done.returncode == 0, done.stderr
    assert {name: each["score"] for name, each in results_in(out).items()} == MARKS
    assert sorted(os.listdir(out / "students")) == [f"{name}.html" for name in MARKS]
    return int(re.search(r"(\d+) had not changed", done.stderr)[1])


@posix
@pytest.mark.slow
def test_a_second_run_is_refused_and_a_killed_one_resumes(command, tmp_path):
    out, hold = tmp_path / "out", write(tmp_path / "staff", {"hold": ""}) / "hold"
    first = subprocess.Popen([*GRADER, *map(str, command)], stderr=subprocess.DEVNULL)
    try:
        while not hold.with_name("held").exists():
            assert first.poll() is None
            time.sleep(0.02)
        second = run_grader(*command)
        assert (second.returncode, "another run is marking" in second.stderr) == (2, True)
    finally:
        first.kill()
        first.wait()
    assert_no_marks_show(out)
    assert "unfinished" in (out / "index.html").read_text()
    hold.unlink()
    assert resume(command, out) == 13


@posix
@pytest.mark.slow
def test_a_disk_that_fills_while_marking(command, tmp_path):
    import resource

    def small_disk():
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, hard))

    arguments = [*GRADER, *map(str, command)]
    done = subprocess.run(arguments, preexec_fn=small_disk, capture_output=True, text=True)
    assert (done.returncode, "Make room on the disk" in done.stderr) == (3, True), done.stderr
    assert_no_marks_show(tmp_path / "out")
    assert 0 < resume(command, tmp_path / "out") < 20


def test_a_failure_at_any_write_or_move_leaves_all_or_nothing(lab, monkeypatch):
    lab.grade()
    replace, steps_left = Path.replace, 0

    def failing(source, target):
        nonlocal steps_left
        steps_left -= 1
        if steps_left < 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(source, target)

    # Five moves out, a notice, the automatic marks, a page, three summaries and five moves back.
    for step in range(1, 16):
        lab.adjust(f"id,override,reason\nbob,{step / 2},Appeal")
        steps_left = step
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            assert "No space left" in lab.grade(status=3)
        with pytest.raises(InputError, match="unfinished"):
            read_results(lab.out)
        lab.grade()
        assert (lab.ran, lab.marks) == ([], {"007": 4, "ann": 10, "bob": step / 2})
        assert [move.id for move in lab.results.moves] == ["bob"]
        assert f"{step / 2:g} / 10" in lab.page("students/bob")


def test_a_damaged_store_or_page_is_made_again(lab):
    lab.grade()
    page = lab.page("students/ann")
    write(lab.out, {".grader/marks.sqlite": "rubbish" * 999, "students/ann.html": page[:900]})
    lab.grade()
    assert (len(lab.ran), lab.results.moves, lab.page("students/ann")) == (6, (), page)
