"""What runs in a process of the pool. It is trusted, holds the plan, and has its own sandbox."""

import _thread
import atexit
import gc
import importlib
import multiprocessing
import os
import pickle
import re
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.synchronize import Lock
from pathlib import Path
from typing import NoReturn

from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.languages.base import Submission
from grader.marking.marker import mark
from grader.results.model import SubmissionResult
from grader.sandbox.isolation import Isolation
from grader.sandbox.sandbox import Sandbox
from grader.sandbox.turns import keep_to_one_core

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
_BATCH_SECONDS = 0.25


@dataclass(frozen=True)
class Job:
    """All that a process needs in order to mark any submission."""

    plan: Plan
    folder: Path
    private: tuple[Path, ...]
    isolation: Isolation


_context: Context | None = None
_leaving = threading.Lock()


def current_context() -> Context:
    assert _context, "only a process of the pool has one"
    return _context


def start(inbox: Connection, reading: Lock, lifeline: Connection, one_core: bool) -> None:
    global _context
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # When one process exits, the executor terminates the rest, which must still tidy up.
    signal.signal(signal.SIGTERM, lambda *_: _thread.start_new_thread(_exit, ()))
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    # Not a daemon, so that an orderly exit waits for it.
    threading.Thread(target=_exit_when_closed, args=[lifeline]).start()
    gc.disable()  # Nothing that is loaded here becomes garbage.
    job = _receive_job(inbox, reading)
    _context = Context(job.plan, job.folder, Sandbox(job.private, job.isolation))
    gc.freeze()
    gc.enable()
    if one_core:
        # The processes of a pool are numbered in a row.
        keep_to_one_core(int(re.findall(r"\d+", multiprocessing.current_process().name)[-1]))


def _receive_job(inbox: Connection, reading: Lock) -> Job:
    try:
        if not inbox.poll():
            importlib.import_module("grader.checks.generate")  # For shrinking, while there is time.
        with reading:
            pickled = inbox.recv_bytes()
    except (EOFError, OSError):
        _exit()
    job: Job = pickle.loads(pickled)
    return job


def _exit_when_closed(lifeline: Connection) -> None:
    """The pipe closes when the command ends, even by `kill -9`."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    _exit()


def _exit() -> NoReturn:
    _leaving.acquire()
    try:
        if _context:
            _context.sandbox.shut_down()
        atexit._run_exitfuncs()
    finally:
        os._exit(0)


def mark_in_pool(submissions: list[Submission]) -> list[SubmissionResult]:
    """Stops early if they are slow, so that results are saved and other processes can help."""
    results, deadline = [], time.monotonic() + _BATCH_SECONDS
    for submission in submissions:
        results.append(mark(submission, current_context()))
        if time.monotonic() > deadline:
            break
    # A result that the shutdown spoilt is never sent, so the submission is marked again.
    with _leaving:
        return results
