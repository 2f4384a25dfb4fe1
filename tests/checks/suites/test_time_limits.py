"""Load does not decide a time limit that a course's own tests set."""

import os
import struct
import subprocess
import sys
from contextlib import contextmanager
from textwrap import dedent

import pytest

from grader.languages.python.worker.own_clock import _Clock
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
UTCNOW_WARNS = sys.version_info >= (3, 12)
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


def test_wrong_work_passes_nothing_on_the_second_run(suite, monkeypatch):
    tests = """
        import lab, pytest, signal
        from unittest import mock

        def test_mocked_clock():
            with mock.patch("time.time", return_value=5.0):
                assert lab.stamp() == 5

        def test_keyword(): lab.pause()
        def test_fraction(): lab.set_alarm()

        @pytest.mark.filterwarnings("error")
        def test_warning(): lab.today()

        def test_alarm_during_one_long_call():
            signal.signal(signal.SIGALRM, lambda *_: pytest.fail("Too slow"))
            signal.setitimer(signal.ITIMER_REAL, 0.03)
            lab.add_up()
            signal.alarm(0)

        @pytest.mark.parametrize("step", ["open", "overflow", "use"])
        def test_state(step):
            getattr(lab, step)()
    """
    right = """
        import datetime, signal, sys, time
        stamp = lambda: time.time()
        pause = set_alarm = today = add_up = overflow = lambda: None
        def open(): global account; account = 1
        def use(): return account
    """
    wrong = """
        stamp = lambda: datetime.datetime.now().timestamp()
        pause = lambda: time.sleep(seconds=0)
        set_alarm = lambda: (signal.alarm(9.5), signal.alarm(0))
        today = lambda: datetime.datetime.utcnow()
        add_up = lambda: sum(range(20_000_000))
        overflow = lambda: print("x" * 10**6, file=sys.__stdout__, flush=True)
    """
    lab = suite(tests, dedent(right), "allow_hollow: true, limits: {output_mb: 0.1}")
    monkeypatch.setattr(Process, "was_starved", lambda _: True)
    monkeypatch.setattr("grader.marking.chance._MAX_RERUNS", 0)
    check = lab.check(dedent(right + wrong))
    passed = {test.id.rpartition(":")[2] for test in check.tests} - set(failed(check))
    assert passed - {"test_state[open]"} == (set() if UTCNOW_WARNS else {"test_warning"})


def test_partial_credit_does_not_fall_on_the_second_run(suite, course, monkeypatch):
    tests = """
        import lab, time, unittest
        from gradescope_utils.autograder_utils.decorators import partial_credit

        class Lab(unittest.TestCase):
            @partial_credit(12)
            def test_it(self, set_score=None):
                set_score(lab.points(time.time))
    """
    right = "def points(clock): return 12"
    falls = "def points(clock): return 3 if hasattr(clock, '__func__') else 9"
    monkeypatch.setattr(Process, "was_starved", lambda _: True)
    assert suite(tests, right, "allow_hollow: true").check(falls).score == 9
    cells = "run_as: cell, tests: [{code: 'import time; points(time.time)', points: 12}]"
    lab = course(
        right,
        f"- {{id: q, marks: 12, partial: true, allow_hollow: true, {cells}}}",
    )
    assert lab.check(falls).score == 9


def test_short_waits_do_not_carry_the_clock_past_what_it_is_told(tmp_path):
    path = tmp_path / "clock"
    with path.open("wb", buffering=0) as file:
        file.write(struct.pack("d", 0))
        clock = _Clock(str(path))
        for _ in range(20):
            clock.wait(lambda _: False, 0.009)
        start = clock.now()
        os.pwrite(file.fileno(), struct.pack("d", 1), 0)
    assert clock.now() - start > 0.98
