"""Load does not decide a time limit that a course's own tests set."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from grader.sandbox.process import Process
from grader.sandbox.sandbox import Sandbox

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux says who waits for a core"),
]

WORK = """
import resource
def used():
    return sum(resource.getrusage(resource.RUSAGE_THREAD)[:2])
def double(x):
    end = used() + {seconds}
    while used() < end: pass
    return 2 * x
"""
QUICK, RIGHT, SLOW = (WORK.format(seconds=seconds) for seconds in (0, 0.08, 0.4))
TESTS = """
    import datetime, multiprocessing, pytest, signal, subprocess, sys, threading
    from concurrent.futures import ThreadPoolExecutor
    from time import sleep, time
    from lab import double

    LIMIT = 0.2

    @pytest.mark.timeout(LIMIT)
    def test_mark():
        double(1)

    def test_alarm():
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail("Too slow"))
        signal.setitimer(signal.ITIMER_REAL, LIMIT)
        double(1)
        signal.alarm(0)

    def test_clock():
        start = time()
        double(1)
        assert time() - start < LIMIT

    def test_date():
        start = datetime.datetime.now()
        double(1)
        assert (datetime.datetime.now() - start).total_seconds() < LIMIT

    def test_subprocess():
        subprocess.run([sys.executable, "-S", "-c", "import lab; lab.double(1)"], timeout=LIMIT)

    def test_future():
        with ThreadPoolExecutor() as pool:
            pool.submit(double, 1).result(LIMIT)

    @pytest.mark.parametrize("kind, wait", [
        (threading.Thread, lambda task: task.join(LIMIT)),
        (threading.Thread, lambda task: sleep(LIMIT)),
        (multiprocessing.Process, lambda task: task.join(LIMIT)),
    ], ids=["thread", "sleep", "process"])
    def test_task(kind, wait):
        task = kind(target=double, args=[1])
        task.start()
        wait(task)
        is_late = task.is_alive()
        task.join()
        assert not is_late
"""
SPINS = "import time\nend = time.time() + 60\nwhile time.time() < end: pass"


@pytest.fixture
def sandbox():
    """Keeps to one core, so that a few processes can starve its workers."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    try:
        with Sandbox() as sandbox:
            yield sandbox
    finally:
        os.sched_setaffinity(0, cores)


@contextmanager
def busy_core():
    command = [sys.executable, "-S", "-c", SPINS]
    # Linux may share a core out between sessions, whatever each has running.
    rivals = [subprocess.Popen(command, start_new_session=True) for _ in range(3)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def failed(check):
    return {test.id.rpartition(":")[2]: test.failure for test in check.tests if test.failure}


@pytest.mark.thorough
def test_right_work_meets_every_kind_of_limit_on_a_busy_machine(suite):
    lab = suite(TESTS, QUICK, "allow_hollow: true")
    with busy_core():
        assert failed(lab.check(RIGHT)) == {}
        assert len(failed(lab.check(SLOW))) == 9


def test_a_timeout_on_a_busy_machine_goes_by_the_works_own_time(suite):
    tests = """
        from lab import double

        def test_1(): assert double(1) == 2
        def test_2(): assert double(2) == 4
        def test_3(): assert double(3) == 6
    """
    lab = suite(tests, files={"pytest.ini": "[pytest]\ntimeout = 0.2"})
    hangs_or_sleeps = (
        "    while x == 2: pass\n    if x == 3: __import__('select').select([], [], [], 1)"
    )
    with busy_core():
        failures = failed(
            lab.check(RIGHT.replace("    return 2", f"{hangs_or_sleeps}\n    return 2"))
        )
    assert list(failures) == ["test_2", "test_3"]
    assert all("Timeout" in failure.raised for failure in failures.values())


def test_a_questions_timing_goes_by_the_works_own_time(course):
    code = (
        "import time; start = time.time(); assert double(1) == 2; assert time.time() < start + 0.2"
    )
    lab = course(QUICK, f"- {{id: q, marks: 1, run_as: cell, tests: [code: '{code}']}}")
    with busy_core():
        assert lab.check(RIGHT).score == 1


def test_a_wrong_answer_is_not_run_again(suite, monkeypatch):
    tests = "import lab\ndef test_it(): assert lab.double(1) == 2"
    lab = suite(tests, files={"pytest.ini": "[pytest]\ntimeout = 5"})
    monkeypatch.setattr(Process, "was_starved", lambda _: True)
    monkeypatch.delattr(Process, "share_own_time")
    assert lab.check("def double(x): return 3").failure.compared == ("3", "2")
