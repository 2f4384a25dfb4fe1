"""Whichever process is killed, no student gets a zero for it and nothing is left behind."""

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from textwrap import dedent

import psutil
import pytest

from grader.sandbox.sandbox import Sandbox
from helpers import GRADER, Course, results_in, write, write_scheme
from sandbox.rig import (
    CHECKS,
    REFERENCE,
    alive,
    eventually,
    isolation,
    release,
    submission,
    waiting_worker,
    waits_for_the_test,
)

pytestmark = pytest.mark.slow

WAITS = submission(waits_for_the_test())
WITH_A_CHILD = submission(
    "os.fork() or (time.sleep(60), os._exit(0))\n" + dedent(waits_for_the_test())
)
both_tiers = pytest.mark.parametrize("tier", ["full", "landlock", "portable"])


def scheme_in(folder, reference=REFERENCE):
    return write_scheme(folder / "staff", reference, CHECKS, "limits: {seconds: 60}")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize(
    ("tier", "victim"), [("full", "worker"), ("landlock", "keeper"), ("portable", "worker")]
)
def test_a_killed_process_is_not_graded(tmp_path, tier, victim, number):
    with ThreadPoolExecutor(1) as thread, Sandbox(isolation=isolation(tier)) as sandbox:
        course = Course(scheme_in(tmp_path), sandbox)
        marking = thread.submit(course.mark, WAITS)
        worker = waiting_worker(psutil.Process())
        (worker if victim == "worker" else worker.parent().parent()).send_signal(number)
        result = marking.result()
        assert (result.status, result.score) == ("not_graded", None)
        assert "killed" in result.reason
        eventually(lambda: not alive(worker))
        assert course.mark(REFERENCE).score == 2


@both_tiers
def test_an_emptied_temporary_folder_costs_nothing(tmp_path, monkeypatch, tier):
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temp))
    with Sandbox(isolation=isolation(tier)) as sandbox:
        course = Course(scheme_in(tmp_path), sandbox)
        shutil.rmtree(*temp.iterdir())
        assert course.mark(REFERENCE).score == 2
    assert not os.listdir(temp)


@contextmanager
def grading(folder, tier, reference=REFERENCE):
    """A real `grade`, once a worker is waiting. Afterwards, nothing of it may remain."""
    (temp := folder / "temp").mkdir()
    write(folder / "class", {"a.py": REFERENCE, "b.py": WITH_A_CHILD, "c.py": REFERENCE})
    places = scheme_in(folder, reference), folder / "class", "--out", folder / "out"
    command = psutil.Popen(
        [*GRADER, "grade", *places, "--jobs=2", "--allow-weak-isolation"],
        env=os.environ | {"GRADER_ISOLATION": isolation(tier).tier, "TMPDIR": str(temp)},
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        # A suite that is run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    family = [command]
    try:
        worker = waiting_worker(command)
        family += command.children(recursive=True)
        assert os.listdir(temp)
        yield command, worker
        eventually(lambda: not any(map(alive, family)))
        eventually(lambda: not os.listdir(temp))
    finally:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        command.wait()


@both_tiers
@pytest.mark.parametrize(
    ("send", "number", "status"),
    [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 130),
        (os.kill, signal.SIGKILL, -9),
    ],
    ids=["Ctrl-C", "SIGTERM", "kill -9"],
)
def test_an_interrupted_run_leaves_nothing(tmp_path, tier, send, number, status):
    with grading(tmp_path, tier) as (command, _):
        send(command.pid, number)
        assert command.wait(30) == status


@both_tiers
def test_a_run_killed_during_the_reference_leaves_nothing(tmp_path, tier):
    with grading(tmp_path, tier, reference=WAITS) as (command, _):
        command.kill()


@both_tiers
def test_a_pool_process_that_dies_costs_nobody_a_mark(tmp_path, tier):
    with grading(tmp_path, tier) as (command, worker):
        next(each for each in worker.parents() if each.ppid() == command.pid).kill()
        eventually(lambda: not alive(worker))
        release(waiting_worker(command))
        assert command.wait(30) == 0
    assert [each["score"] for each in results_in(tmp_path / "out").values()] == [2, 2, 2]
