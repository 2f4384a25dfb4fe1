"""The processes that mark a class on this machine.

Each is trusted, holds the plan, and has a sandbox of its own.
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
import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from concurrent.futures.process import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from grader.checks.context import Context
from grader.checks.environment import environment
from grader.checks.plan import Plan
from grader.languages.base import Submission
from grader.marking.dispatch import mark_with
from grader.marking.marker import mark
from grader.results.model import SubmissionResult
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
# Sending a small submission alone would add a tenth to the cost of marking it.
_LARGEST_BATCH, _BATCH_SECONDS = 12, 0.25


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mark_class(
    job: Job, submissions: Iterable[Submission], jobs: int
) -> Generator[SubmissionResult]:
    """Results as they come. Closing the iterator ends every process that it started."""
    if sys.platform == "win32":
        jobs = min(jobs, _MOST_JOBS_ON_WINDOWS)
    opening = partial(local_pool, job, jobs)
    return mark_with(opening, mark_in_pool, submissions, jobs * 2, _LARGEST_BATCH)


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


def mark_in_pool(submissions: list[Submission]) -> list[SubmissionResult]:
    """Stops early if they are slow, so that results are saved and other processes can help."""
    results, deadline = [], time.monotonic() + _BATCH_SECONDS
    for submission in submissions:
        results.append(mark(submission, _context))
        if time.monotonic() > deadline:
            break
    # A result that the shutdown spoilt is never sent, so the submission is marked again.
    with _leaving:
        return results
