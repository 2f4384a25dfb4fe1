"""The machine's own trouble is never a student's zero."""

import os
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from textwrap import dedent

import psutil
import pytest

from grader.sandbox import host, process
from helpers import GRADER, results_in, write, write_scheme
from sandbox.rig import (
    CHECKS,
    REFERENCE,
    alive,
    eventually,
    release,
    submission,
    waiting_worker,
    waits_for_the_test,
)

pytestmark = pytest.mark.slow

NO_SPACE = "raise OSError(28, 'No space left on device')"


def grade(folder, limits=None):
    def lower_limits():
        for name, values in (limits or {}).items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), values)

    command = [*GRADER, "grade", "staff/scheme.yaml", "class", "--out", "out", "--jobs=1"]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, preexec_fn=lower_limits
    )


@pytest.mark.parametrize(
    ("name", "value", "option"),
    [
        ("AS", 500 << 20, "-v"),
        ("DATA", 500 << 20, "-d"),
        ("FSIZE", 2 << 20, "-f"),
        ("NOFILE", 99, "-n"),
    ],
)
def test_a_low_ulimit_stops_the_run_with_the_cause(tmp_path, name, value, option):
    write_scheme(tmp_path / "staff", REFERENCE, CHECKS)
    write(tmp_path / "class", {"a.py": REFERENCE})
    done = grade(tmp_path, {name: (value, value)})
    assert (done.returncode, f"`ulimit {option}`" in done.stderr) == (2, True), done.stderr


def test_a_low_ulimit_with_a_saved_plan_is_not_graded_and_tried_again(tmp_path):
    write_scheme(tmp_path / "staff", REFERENCE, CHECKS)
    write(tmp_path / "class", {"a.py": REFERENCE})
    assert grade(tmp_path).returncode == 0
    write(tmp_path / "class", {"b.py": submission("open('f', 'wb').write(bytes(3 << 20))")})
    assert grade(tmp_path, {"FSIZE": (2 << 20, 2 << 20)}).returncode == 3
    assert "`ulimit -f`" in results_in(tmp_path / "out")["b"]["reason"]
    # A soft limit is simply raised.
    assert grade(tmp_path, {"FSIZE": (2 << 20, -1), "NOFILE": (99, 999)}).returncode == 0
    assert results_in(tmp_path / "out")["b"]["score"] == 2


@pytest.mark.parametrize(
    "work",
    [submission(NO_SPACE), submission("return False"), f"{REFERENCE}{NO_SPACE}"],
    ids=["raised", "caught", "while loading"],
)
def test_no_mark_is_lost_on_a_full_disk(lab, monkeypatch, work):
    course = lab("full")
    assert course.mark(work).status == "graded"
    usage = shutil.disk_usage(".")._replace(free=8192)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    result = course.mark(work)
    assert (result.status, "0.0 MB free" in result.reason) == ("not_graded", True)
    assert course.mark(REFERENCE).score == 2


def test_a_want_of_threads_is_not_graded(lab, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    work = submission("""raise RuntimeError("can't start new thread")""")
    assert lab("full").mark(work).score == 1
    monkeypatch.setattr(host.threading.Thread, "start", refuse)
    assert "128 threads" in lab("full").mark(work).reason


@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT", "SIGUSR1", "SIGSEGV", "SIGSTOP"])
def test_a_signal_from_outside_costs_nothing(lab, monkeypatch, name):
    course = lab("full", "seconds: 1")
    if name == "SIGSTOP":
        monkeypatch.setattr(process, "WAITING_GRACE", 1)
    work = submission(
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n" + dedent(waits_for_the_test())
    )
    with ThreadPoolExecutor(1) as thread:
        marking = thread.submit(course.mark, work)
        worker = waiting_worker(psutil.Process())
        worker.send_signal(getattr(signal, name))
        eventually(lambda: not alive(worker))
        while not marking.done():
            release_any_worker()
        assert marking.result().score == 2


def release_any_worker():
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError):
            if os.getsid(child.pid) == child.pid and "waiting" in os.listdir(child.cwd()):
                release(child)
