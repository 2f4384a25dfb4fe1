import os
import sys
import time
from concurrent.futures import BrokenExecutor
from dataclasses import replace

import msgspec
import pytest

from grader.languages.api import Submission
from grader.marking.executors.pool import LocalPool, available_cores
from grader.marking.executors.pool_process import Job
from grader.sandbox.isolation import probe
from pool_tasks import cores_when_all_have_come, die_while_answering

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cores and signals")


@pytest.fixture
def job(course):
    lab = course("def one(): return 1", "- {id: one, marks: 1, examples: [one()]}")
    return Job(lab.context.plan, lab.context.folder, (), probe())


@pytest.fixture
def large_job(job):
    return replace(job, plan=msgspec.structs.replace(job.plan, provided={"data": bytes(3_000_000)}))


def pool_for(job, jobs):
    pool = LocalPool(jobs)
    pool.warm_up()
    pool.job = job
    return pool


def cores_of_a_pool(jobs, job, folder):
    folder.mkdir()
    with pool_for(job, jobs) as pool:
        return sorted(pool.map(cores_when_all_have_come, [folder] * jobs, [jobs] * jobs))


def test_jobs_get_a_core_each_only_if_that_uses_every_core(job, tmp_path):
    cores = sorted(os.sched_getaffinity(0))
    few = cores[:2]
    os.sched_setaffinity(0, few)
    try:
        assert cores_of_a_pool(available_cores(), job, tmp_path / "a") == [[each] for each in few]
        assert cores_of_a_pool(3, job, tmp_path / "b") == [few] * 3
    finally:
        os.sched_setaffinity(0, cores)


def test_ctrl_c_does_not_reach_a_process(job):
    with pool_for(job, 1) as pool:
        assert pool.submit(os.getpgrp).result(60) != os.getpgrp()


def test_a_job_that_cannot_be_pickled_is_an_error(job):
    with pool_for(replace(job, private=(memoryview(b""),)), 1) as pool:
        popen = pool.processes[0].popen
        with pytest.raises(TypeError, match="pickle"):
            pool.submit(int).result(60)
    assert popen.returncode == 0


def test_a_large_job_is_not_left_waiting_for_a_dead_process(large_job):
    with pool_for(large_job, 1) as pool, pytest.raises(BrokenExecutor):
        pool.processes[0].popen.kill()
        pool.submit(time.sleep, 30).result(60)


def test_half_a_result_costs_one_task(large_job):
    with pool_for(large_job, 1) as pool:
        assert isinstance(pool.submit(die_while_answering).exception(60), BrokenExecutor)
        assert pool.submit(int, "7").result(60) == 7


def test_what_staff_code_prints_stays_off_the_pipe(job):
    with pool_for(job, 1) as pool:
        assert pool.submit(os.write, 1, b"noise").result(60) == 5


def test_work_that_dead_processes_lost_is_marked(job):
    work = [Submission(name, {"lab.py": b"def one(): return 1"}) for name in "ab"]
    with pool_for(job, 3) as pool:
        for process in pool.processes:
            process.popen.kill()
        assert {each.id: each.score for each in pool.mark(job, work)} == {"a": 1, "b": 1}
