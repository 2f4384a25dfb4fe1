"""Marks a class through a `concurrent.futures` executor.

Each process in the pool is trusted, holds the plan, and has a sandbox of its own.
"""

import _thread
import atexit
import gc
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from concurrent.futures.process import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from grader.checks.context import Context
from grader.checks.environment import environment
from grader.checks.plan import Plan
from grader.languages.base import Submission
from grader.marking.marker import mark
from grader.results.model import SubmissionResult, not_graded
from grader.sandbox.isolation import Isolation
from grader.sandbox.sandbox import Sandbox

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection


@dataclass(frozen=True)
class Job:
    """All that a process needs in order to mark any submission."""

    plan: Plan
    folder: Path
    private: tuple[Path, ...]
    isolation: Isolation


_context: Context
_leaving = threading.Lock()
_MOST_JOBS_ON_WINDOWS = 61
# Results are gathered for a moment, because handling several in a row takes half the time.
_GATHERING_SECONDS = 0.025
_IN_FLIGHT_PER_JOB = 12


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mark_class(
    job: Job, submissions: Iterable[Submission], jobs: int
) -> Generator[SubmissionResult]:
    """Results as they come. Closing the iterator ends every process that it started."""
    if sys.platform == "win32":
        jobs = min(jobs, _MOST_JOBS_ON_WINDOWS)
    in_flight = jobs * _IN_FLIGHT_PER_JOB
    return mark_with(lambda: local_pool(job, jobs), mark_in_pool, submissions, in_flight)


def mark_with(
    open_executor: Callable[[], AbstractContextManager[Executor]],
    task: Callable[[Submission], SubmissionResult],
    submissions: Iterable[Submission],
    in_flight: int,
) -> Generator[SubmissionResult]:
    """If the executor breaks, those in flight are tried again alone, so only the cause is lost."""
    waiting = iter(submissions)
    while True:
        lost: list[Submission] = []
        with open_executor() as executor:
            yield from _run(executor, task, waiting, in_flight, lost)
        if not lost:
            return
        for submission in lost:
            lost_again: list[Submission] = []
            with open_executor() as executor:
                yield from _run(executor, task, iter([submission]), 1, lost_again)
            if lost_again:
                yield not_graded(submission.id, "The process that was marking it died, twice.")


def _run(
    executor: Executor,
    task: Callable[[Submission], SubmissionResult],
    waiting: Iterator[Submission],
    in_flight: int,
    lost: list[Submission],
) -> Iterator[SubmissionResult]:
    running: dict[Future[SubmissionResult], Submission] = {}
    finished: list[SubmissionResult] = []
    while True:
        for submission in islice(waiting, 0 if lost else in_flight - len(running)):
            try:
                running[executor.submit(task, submission)] = submission
            except (BrokenExecutor, OSError):  # The second, if it breaks as it starts a process.
                lost.append(submission)
        yield from finished
        finished.clear()
        if not running:
            return
        wait(running, return_when=FIRST_COMPLETED)
        for future in wait(running, _GATHERING_SECONDS).done:
            submission = running.pop(future)
            if future.exception():
                lost.append(submission)
            else:
                finished.append(future.result())


@contextmanager
def local_pool(job: Job, jobs: int) -> Iterator[Executor]:
    spawning = multiprocessing.get_context("spawn")
    lifeline, held = spawning.Pipe(duplex=False)
    # Staff tests must see sets in the same order in every process.
    with environment(PYTHONHASHSEED="0"):
        pool = ProcessPoolExecutor(jobs, spawning, _start, (job, lifeline, jobs))
        try:
            yield pool
        finally:
            held.close()
            pool.shutdown(cancel_futures=True)
            lifeline.close()


def current_context() -> Context:
    """For a task that is running in a `local_pool`."""
    return _context


def _start(job: Job, lifeline: Connection, jobs: int) -> None:
    global _context
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if jobs == available_cores():
        _keep_to_one_core()
    gc.freeze()
    _context = Context(job.plan, job.folder, Sandbox(job.private, job.isolation))
    # When one process exits, the executor terminates the rest, which must still tidy up.
    signal.signal(signal.SIGTERM, lambda *_: _thread.start_new_thread(_exit, ()))
    # Not a daemon, so that an orderly exit waits for it.
    threading.Thread(target=_exit_when_closed, args=[lifeline]).start()


def _keep_to_one_core() -> None:
    """A process and its workers take turns, and lose a tenth of their speed if they wander."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        # The processes of a pool are numbered in a row.
        number = int(re.findall(r"\d+", multiprocessing.current_process().name)[-1])
        with suppress(OSError):
            os.sched_setaffinity(0, [cores[number % len(cores)]])


def _exit_when_closed(lifeline: Connection) -> None:
    """The pipe closes when the command ends, even by `kill -9`."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    _exit()


def _exit() -> None:
    _leaving.acquire()
    try:
        _context.sandbox.shut_down()
        atexit._run_exitfuncs()
    finally:
        os._exit(0)


def mark_in_pool(submission: Submission) -> SubmissionResult:
    result = mark(submission, _context)
    # A result that the shutdown spoilt is never sent, so the submission is marked again.
    with _leaving:
        return result
