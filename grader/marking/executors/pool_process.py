"""What runs in a process of the pool. It is trusted, holds the plan, and has its own sandbox."""

import gc
import importlib
import os
import pickle
import queue
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NoReturn

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.core.results.model import SubmissionResult
from grader.languages.api import Submission
from grader.marking.figures import with_figures
from grader.marking.marker import mark
from grader.sandbox.cpu_affinity import keep_to_one_core
from grader.sandbox.isolation import Isolation
from grader.sandbox.sandbox import Sandbox
from grader.scheme.staff_reads import Reads, from_folder, recording


@dataclass(frozen=True)
class Job:
    """All that a process needs in order to mark any submission."""

    plan: Plan
    folder: Path
    private: tuple[Path, ...]
    isolation: Isolation


_context: Context | None = None
_reads: Reads = {}
"""All that staff code has read here, since it may keep what it read for the next student."""
_leaving = threading.Lock()


def current_context() -> Context:
    assert _context, "only a process of the pool has one"
    return _context


def mark_in_pool(submission: Submission) -> SubmissionResult:
    context = current_context()
    with recording(_reads):
        result = with_figures(mark(submission, context), submission, context)
    return replace(result, staff_reads=from_folder(_reads, context.folder)) if _reads else result


def main(core: str) -> NoReturn:
    """Receives the job, and then runs tasks until its input closes."""
    global _context
    requests, replies = _take_standard_streams()
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests, inbox], daemon=True).start()
    if job := _await_job(inbox):
        _context = Context(job.plan, job.folder, Sandbox(job.private, job.isolation))
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    if core:
        keep_to_one_core(int(core))
    reply: tuple[Exception | None, object]
    while True:
        function, args, kwargs = pickle.loads(inbox.get())
        try:
            reply = None, function(*args, **kwargs)
        except Exception as error:
            reply = error, None
        # A result that the shutdown spoilt is never sent.
        with _leaving, suppress(OSError):
            replies.write(pickle.dumps(reply))
            replies.flush()


def _await_job(inbox: queue.SimpleQueue[bytes]) -> Job | None:
    """Waits for the first message. If planning goes on, it loads the code for shrinking."""
    try:
        message = inbox.get(timeout=0.01)
    except queue.Empty:
        importlib.import_module("grader.checks.cases.generate")
        message = inbox.get()
    job: Job | None = pickle.loads(message)
    return job


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Moves the pipes out of the way of staff code that reads or prints."""
    pipes = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[bytes]) -> NoReturn:
    """Passes messages on. The pipe closes when the command ends, even by `kill -9`."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    _leaving.acquire()
    try:
        if _context:
            _context.sandbox.shut_down()
    finally:
        os._exit(0)
