"""The processes that mark a class on this machine."""

import multiprocessing
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from concurrent.futures.process import ProcessPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import chain, repeat

from grader.checks.environment import environment
from grader.languages.base import Submission
from grader.marking.dispatch import mark_with
from grader.marking.pool_process import Job, mark_in_pool, start
from grader.results.model import SubmissionResult

_MOST_JOBS_ON_WINDOWS = 61
# Sending a small submission alone would add a twentieth to the cost of marking it.
_LARGEST_BATCH = 12


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalPool:
    def __init__(self, jobs: int) -> None:
        self._jobs = min(jobs, _MOST_JOBS_ON_WINDOWS) if sys.platform == "win32" else jobs
        spawning = multiprocessing.get_context("spawn")
        self._lifeline, self._held = spawning.Pipe(duplex=False)
        self._inbox: multiprocessing.Queue[Job] = spawning.Queue()
        self._inbox.cancel_join_thread()  # A process that never starts leaves its copy unread.
        # With a core to spare, the kernel is left to choose.
        arguments = self._inbox, self._lifeline, jobs == available_cores()
        self._executor = ProcessPoolExecutor(self._jobs, spawning, start, arguments)

    def start_early(self) -> None:
        """Has the processes load their code now, on the cores that planning leaves idle."""
        with _one_hash_seed():
            for _ in range(self._jobs):
                self._executor.submit(int)

    @contextmanager
    def working_on(self, job: Job) -> Iterator[Executor]:
        with closing(self), _one_hash_seed():
            for _ in range(self._jobs):
                self._inbox.put(job)
            yield self._executor

    def close(self) -> None:
        self._held.close()
        self._executor.shutdown(cancel_futures=True)
        self._inbox.close()
        self._lifeline.close()


def _one_hash_seed() -> AbstractContextManager[None]:
    """Staff tests must see sets in the same order in every process."""
    return environment(PYTHONHASHSEED="0")


def mark_class(
    job: Job, submissions: Iterable[Submission], jobs: int, early: LocalPool | None = None
) -> Generator[SubmissionResult]:
    """Results as they come. Closing the iterator ends every process that it used."""
    pools = chain([early] if early else [], map(LocalPool, repeat(jobs)))
    return mark_with(
        lambda: next(pools).working_on(job), mark_in_pool, submissions, jobs * 2, _LARGEST_BATCH
    )
