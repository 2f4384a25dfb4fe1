"""The processes that mark a class on this machine."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from concurrent.futures.process import ProcessPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import chain, repeat
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from grader.checks.environment import environment
from grader.languages.base import Submission
from grader.marking.dispatch import mark_with
from grader.marking.pool_process import STOP_SIGNALS, Job, mark_in_pool, start
from grader.results.model import SubmissionResult

_MOST_JOBS_ON_WINDOWS = 61
# Sending a small submission alone would add a twentieth to the cost of marking it.
_LARGEST_BATCH = 12


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalPool:
    """Its processes start together and end together, so nothing waits on one that has gone."""

    def __init__(self, jobs: int) -> None:
        self._jobs = min(jobs, _MOST_JOBS_ON_WINDOWS) if sys.platform == "win32" else jobs
        spawning = multiprocessing.get_context("spawn")
        lifeline, self._held = spawning.Pipe(duplex=False)
        inbox, self._outbox = spawning.Pipe(duplex=False)
        # With a core to spare, the kernel is left to choose.
        arguments = inbox, spawning.Lock(), lifeline, jobs == available_cores()
        # Its queues and processes are private, and there is no other way to reach them.
        executor: Any = ProcessPoolExecutor(self._jobs, spawning, start, arguments)
        self._executor = executor
        calls, results = executor._call_queue._reader, executor._result_queue._writer
        self._their_ends = lifeline, inbox, calls, results
        self._started, self._letting_go = False, threading.Lock()

    def start_early(self) -> None:
        """Has the processes load their code now, on the cores that planning leaves idle."""
        if self._started:
            return
        self._started = True
        # Staff tests must see sets in the same order in every process.
        with environment(PYTHONHASHSEED="0"), _signals_held_back():
            try:
                for _ in range(self._jobs):
                    self._executor.submit(int)
            except (BrokenExecutor, OSError):
                self._let_go()  # The next `submit` fails too, and its caller knows what to do.
            # While we hold these, half a message from a dead process is waited on for ever.
            self._close_their_ends()
            if processes := list(self._executor._processes.values()):
                threading.Thread(target=self._watch, args=[processes], daemon=True).start()

    def _watch(self, processes: list[BaseProcess]) -> None:
        """The executor does not notice a death while it is in the middle of a message."""
        wait([process.sentinel for process in processes])
        self._let_go()

    @contextmanager
    def working_on(self, job: Job) -> Iterator[Executor]:
        with closing(self):
            self.start_early()
            pickled = pickle.dumps(job)
            with suppress(OSError):  # They have died, which the executor reports.
                for _ in range(self._jobs):
                    self._outbox.send_bytes(pickled)
            yield self._executor

    def close(self) -> None:
        self._let_go()
        self._close_their_ends()
        self._executor.shutdown(cancel_futures=True)
        self._outbox.close()

    def _let_go(self) -> None:
        with self._letting_go:
            self._held.close()

    def _close_their_ends(self) -> None:
        for end in self._their_ends:
            end.close()


@contextmanager
def _signals_held_back() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C cannot end it with a traceback while it loads."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def mark_class(
    job: Job, submissions: Iterable[Submission], jobs: int, early: LocalPool | None = None
) -> Generator[SubmissionResult]:
    """Results as they come. Closing the iterator ends every process that it used."""
    pools = chain([early] if early else [], map(LocalPool, repeat(jobs)))
    return mark_with(
        lambda: next(pools).working_on(job),
        mark_in_pool,
        submissions,
        jobs * 2,
        _LARGEST_BATCH,
        # One process, in case it was the want of memory for many that broke the pool.
        open_for_retry=lambda: LocalPool(1).working_on(job),
    )
