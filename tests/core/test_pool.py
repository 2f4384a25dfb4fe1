import os
import sys
import time

import pytest

from grader.marking.pool import LocalPool, available_cores
from grader.marking.pool_process import Job
from grader.sandbox.isolation import probe

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="cores are chosen only on Linux")


def cores_when_all_have_come(folder, count):
    (folder / str(os.getpid())).touch()
    for _ in range(6000):
        if len(os.listdir(folder)) == count:
            break
        time.sleep(0.01)
    return sorted(os.sched_getaffinity(0))


def cores_of_a_pool(jobs, lab, folder):
    folder.mkdir()
    pool = LocalPool(jobs)
    pool.start_early()
    with pool.working_on(Job(lab.context.plan, lab.context.folder, (), probe())) as executor:
        return sorted(executor.map(cores_when_all_have_come, [folder] * jobs, [jobs] * jobs))


def test_jobs_get_a_core_each_only_if_that_uses_every_core(course, tmp_path):
    lab = course("def one(): return 1", "- {id: one, marks: 1, examples: [one()]}")
    cores = sorted(os.sched_getaffinity(0))
    few = cores[:2]
    os.sched_setaffinity(0, few)
    try:
        assert cores_of_a_pool(available_cores(), lab, tmp_path / "a") == [[each] for each in few]
        assert cores_of_a_pool(3, lab, tmp_path / "b") == [few] * 3
    finally:
        os.sched_setaffinity(0, cores)
