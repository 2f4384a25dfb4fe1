import multiprocessing
import os
import signal
import sys
import time
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from multiprocessing.connection import Connection

import msgspec
import pytest

from grader.languages.base import Submission
from grader.marking.pool import LocalPool, available_cores, mark_class
from grader.marking.pool_process import Job
from grader.sandbox.isolation import probe

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cores and signals")


@pytest.fixture
def job(course):
    lab = course("def one(): return 1", "- {id: one, marks: 1, examples: [one()]}")
    return Job(lab.context.plan, lab.context.folder, (), probe())


@pytest.fixture
def large_job(job):
    return replace(job, plan=msgspec.structs.replace(job.plan, provided={"data": bytes(3_000_000)}))


def cores_when_all_have_come(folder, count):
    (folder / str(os.getpid())).touch()
    for _ in range(6000):
        if len(os.listdir(folder)) == count:
            break
        time.sleep(0.01)
    return sorted(os.sched_getaffinity(0))


def cores_of_a_pool(jobs, job, folder):
    folder.mkdir()
    pool = LocalPool(jobs)
    pool.start_early()
    with pool.working_on(job) as executor:
        return sorted(executor.map(cores_when_all_have_come, [folder] * jobs, [jobs] * jobs))


def test_jobs_get_a_core_each_only_if_that_uses_every_core(job, tmp_path):
    cores = sorted(os.sched_getaffinity(0))
    few = cores[:2]
    os.sched_setaffinity(0, few)
    try:
        assert cores_of_a_pool(available_cores(), job, tmp_path / "a") == [[each] for each in few]
        assert cores_of_a_pool(3, job, tmp_path / "b") == [few] * 3
    finally:
        os.sched_setaffinity(0, cores)


def started_early(jobs):
    others, pool = set(multiprocessing.active_children()), LocalPool(jobs)
    pool.start_early()
    return pool, set(multiprocessing.active_children()) - others


def test_ctrl_c_does_not_reach_a_process_that_is_still_loading(job, capfd):
    pool, processes = started_early(2)
    for process in processes:
        os.kill(process.pid, signal.SIGINT)
    with pool.working_on(job) as executor:
        assert executor.submit(signal.pthread_sigmask, signal.SIG_BLOCK, []).result(60) == set()
    assert [process.exitcode for process in processes] == [0, 0]
    assert capfd.readouterr().err == ""


def test_a_job_that_cannot_be_pickled_is_an_error(job):
    pool, processes = started_early(1)
    unsendable = replace(job, private=(memoryview(b""),))
    with pytest.raises(TypeError, match="pickle"), pool.working_on(unsendable):
        pass
    assert not any(process.is_alive() for process in processes)


def test_a_large_job_is_not_left_waiting_for_a_dead_process(large_job):
    pool, processes = started_early(2)
    processes.pop().kill()
    with pool.working_on(large_job) as executor, pytest.raises(BrokenExecutor):
        executor.submit(time.sleep, 30).result(60)


def die_while_answering():
    def send_half(connection, data):
        os.write(connection.fileno(), data[: len(data) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    Connection._send = send_half


def test_half_a_result_breaks_the_pool_and_does_not_hang_it(large_job):
    with LocalPool(2).working_on(large_job) as executor:
        executor.submit(int)
        assert isinstance(executor.submit(die_while_answering).exception(60), BrokenExecutor)


def test_work_that_a_broken_pool_lost_is_marked_by_one_process(job):
    others, (pool, processes) = set(multiprocessing.active_children()), started_early(3)
    for process in processes:
        process.kill()
    work = [Submission(name, {"lab.py": b"def one(): return 1"}) for name in "ab"]
    seen = [
        (result.id, result.score, len(set(multiprocessing.active_children()) - others))
        for result in mark_class(job, work, 3, pool)
    ]
    # If the break is noticed before `b` is handed out, it waits for a new pool of three.
    assert sorted(seen) in ([("a", 1, 1), ("b", 1, 1)], [("a", 1, 1), ("b", 1, 3)])
