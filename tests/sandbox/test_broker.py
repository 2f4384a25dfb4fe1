"""What the trusted process does for a worker, it does only in that worker's folder."""

import errno
import os

import pytest

from grader.sandbox import broker
from helpers import write
from sandbox.rig import assert_passed

pytestmark = pytest.mark.slow


@pytest.fixture
def ask(tmp_path):
    write(tmp_path, {"scratch/own": "", "scratch-2/other": "", "marks.csv": ""})
    (tmp_path / "scratch/link").symlink_to(tmp_path / "marks.csv")

    def run(request, renames=True):
        words = request.replace("@", str(tmp_path)).split("|")
        return broker.answer("\0".join(words).encode(), str(tmp_path / "scratch"), renames)[0]

    return run


@pytest.mark.parametrize(
    "request_",
    [
        "utime|@/marks.csv|1|1",
        "utime|@/scratch/../marks.csv",
        "utime|@/scratch/link|1|1",
        "utime|@/scratch-2/other|1|1",
        "rename|@/marks.csv|@/scratch/taken",
        "rename|@/scratch/own|@/marks.csv",
        "rename|@/scratch/own|@/scratch/../new",
        "rename|@/scratch|@/scratch/inner",
    ],
)
def test_nothing_outside_is_touched(ask, tmp_path, request_):
    def state():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = state()
    assert ask(request_) == errno.EPERM
    assert state() == before


@pytest.mark.parametrize(
    "request_", ["", "chmod|a", "utime|@/scratch/own|x|1", f"utime|@/scratch/own|1|{10**40}"]
)
def test_nonsense_is_refused(ask, request_):
    assert ask(request_) == errno.EINVAL


def test_renames_are_done_only_where_they_are_needed(ask, tmp_path):
    assert ask("rename|@/scratch/own|@/scratch/new", renames=False) == errno.EINVAL
    assert ask("rename|@/scratch/own|@/scratch/new") == 0
    assert sorted(os.listdir(tmp_path / "scratch")) == ["link", "new"]


def test_unread_answers_do_not_hold_us_up(attempt):
    body = f"""
        os.set_blocking({broker.DESCRIPTOR}, False)
        for _ in range(5000):
            try:
                os.write({broker.DESCRIPTOR}, b"nonsense")
            except BlockingIOError:
                time.sleep(0)
    """
    assert_passed(attempt("full", body))
